"""Rewrites one thread's log step by step, so that each recorded call holds exactly its recorded input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from ctxscope_ingest.builder import ThreadBuilder
from ctxscope_ingest.forking import Forkable, forked
from ctxscope_ingest.model import Add, Basis, Block, Call, Category, Event, EventKind, Remove, Resize, Role, Thread
from ctxscope_ingest.sizing.families import family_of
from ctxscope_ingest.sizing.reconciling.arrivals import SLACK, NewBlocks, empty_unsent, size_output
from ctxscope_ingest.sizing.reconciling.drops import DropOrder
from ctxscope_ingest.sizing.reconciling.estimators import SizeEstimator, recorded_output
from ctxscope_ingest.sizing.reconciling.hints import SizeHints
from ctxscope_ingest.sizing.reconciling.shares import apportion, spread, total
from ctxscope_ingest.sizing.reconciling.startup import StartupItem, fitted, unlogged_items
from ctxscope_ingest.sizing.reconciling.steps import UsageStep, keep_cached_reasoning, keep_reasoning

_SOURCES: dict[Category, str] = {
    "startup": "Start-up content not in the log",
    "history": "Conversation before the log begins",
    "unexplained": "Growth not in the log",
}
_RECOUNT_ERROR = 0.15
_MAX_RECOUNTS = 20
"""A recount touches the whole window, so a thread that keeps switching tokenizers gets only so many."""


class UsageReconciler(Forkable):
    def __init__(self, ids: Iterator[int]) -> None:
        self._builder = ThreadBuilder(Thread(""), ids)
        self._drop_order = DropOrder(self._builder)
        self._estimators: Mapping[str | None, SizeEstimator] = {}
        self._hints, self._begins_midway = SizeHints(), False
        self._by_text: dict[Block, int] = {}
        self._sized: dict[int, Block] = {}
        self._unlogged: list[Block] = []
        """Blocks to remove at the next compaction, because the reader never saw them or thinks that they are gone."""
        self._unexplained_after: dict[Block, Block] = {}
        """Maps a step's last logged block to the unexplained block after it. A rewind or trim removes both."""
        self._recounts = 0
        self._is_fork = False

    def run(
        self,
        thread: Thread,
        steps: list[UsageStep],
        estimators: Mapping[str | None, SizeEstimator],
        hints: SizeHints,
        fork_at: int | None = None,
    ) -> UsageReconciler | None:
        """Gives the thread its sized log. Returns a fork that can be run on a later log which begins at that call."""
        hints.is_startup_named = self._hints.is_startup_named
        self._estimators, self._hints, self._begins_midway = estimators, hints, thread.begins_midway
        calls, sized_before, fork = [entry for entry in thread.log if type(entry) is Call], len(self._sized), None
        for call in calls:
            self._by_text |= size_output(call, self._estimator(call))
            for block in call.output:
                self._sized[block.id] = block
        for step in steps:
            if step.previous or not self._is_fork:
                self._size(step, self._estimator(step.call or step.previous or calls[-1]))
            if step.call:
                if step.call.number == fork_at:
                    fork = self._fork(calls[calls.index(step.call) :])
                self._builder.append_call(step.call)
        thread.log, thread.scale = self._builder.thread.log, self._estimator(calls[-1]).scale
        _label_bases(islice(self._sized.values(), sized_before, None), calls, thread.scale)
        return fork

    def _fork(self, later_calls: list[Call]) -> UsageReconciler:
        fork = forked(self)
        fork._is_fork = True
        for block in (block for call in later_calls for block in call.output):  # the next read makes them anew
            fork._sized.pop(block.id, None)
            fork._by_text.pop(block, None)
        return fork

    def began_alike(self, thread: Thread, hints: SizeHints) -> bool:
        """A later line can tell more about the first call, as a `/context` table does."""
        return (thread.begins_midway, hints.startup) == (self._begins_midway, self._hints.startup)

    def _size(self, step: UsageStep, estimator: SizeEstimator) -> None:
        self._estimate(step, estimator)
        if step.call and step.call.usage:
            self._reconcile(step, step.call, step.call.usage.input, estimator)
        else:
            self._write(step)

    def _estimator(self, call: Call) -> SizeEstimator:
        """A model with no recorded usage gets unscaled counts, plus the message framing of its family."""
        return self._estimators.get(call.model) or SizeEstimator(family_of(call.model), 1.0)

    def _estimate(self, step: UsageStep, estimator: SizeEstimator) -> None:
        for block in step.added:
            if block.kind == "preserved" and block.origin in self._sized:
                block.tokens = self._sized[block.origin].tokens
            elif block.id not in self._sized:
                block.tokens = estimator.estimate(block)
            self._sized[block.id] = block

    def _reconcile(self, step: UsageStep, call: Call, recorded: int, estimator: SizeEstimator) -> None:
        kept = []
        if step.removals:
            kept = keep_cached_reasoning(step, self._builder.sizes) + self._keep_reasoning(step, recorded, estimator)
        leaving = self._leaving(step)
        arriving = [block for block in step.added if block not in leaving]
        if step.previous is None:
            self._open(step, arriving, recorded, estimator)
            self._write(step)
        else:
            if step.previous.model != call.model:
                self._recount(step.previous, call, leaving, recorded - total(arriving))
            carried = self._carried(leaving)
            gap = self._fit_arrivals(step, arriving, recorded - carried, estimator)
            # A drop can take no more than was carried over.
            spread(arriving, min(gap + carried, 0))
            self._write(step)
            if gap > 0:
                self._add_unexplained(step, gap, arriving)
            elif self._builder.size > recorded:
                self._drop(step, call, self._builder.size - recorded, arriving)
        for block in arriving:
            self._drop_order.add(block)
        for block in kept:
            self._unlogged.append(block)
            self._drop_order.overdue.add(block)

    def _fit_arrivals(self, step: UsageStep, arriving: list[Block], growth: int, estimator: SizeEstimator) -> int:
        """Fits the new blocks to the recorded growth as far as is plausible, and returns the gap that is left."""
        if self._hints.maybe_unsent and growth >= 0 and not step.last_event("compaction"):
            empty_unsent([block for block in arriving if block in self._hints.maybe_unsent], total(arriving) - growth)
        unsent = self._hints.maybe_unsent
        sent = [block for block in arriving if block.text is not None or block not in unsent] if unsent else arriving
        new = NewBlocks(sent, self._by_text, estimator.tolerance)
        gap = new.absorb(growth - total(sent))
        if gap < 0 <= growth and step.kept_prefix and not step.last_event("compaction"):
            new.squeeze(-gap)
            return 0
        return gap

    def _keep_reasoning(self, step: UsageStep, recorded: int, estimator: SizeEstimator) -> list[Block]:
        if step.previous is None or not step.last_event("thinking_drop") or step.last_event("compaction"):
            return []
        leaving = self._leaving(step)
        arriving = total([block for block in step.added if block not in leaving])
        surplus = recorded - self._carried(leaving) - arriving
        is_noise = surplus <= SLACK + estimator.tolerance * arriving
        return [] if is_noise else keep_reasoning(step, surplus, self._builder.sizes)

    def _carried(self, leaving: set[Block]) -> int:
        builder = self._builder
        return builder.size - sum(builder.sizes.get(block.id, 0) for block in leaving) if leaving else builder.size

    def _leaving(self, step: UsageStep) -> set[Block]:
        removals = step.removals
        if not (removals or step.latest_events):
            return set()
        leaving = {removal.block for removal in removals}
        followed = (removal for removal in removals if removal.block in self._unexplained_after)
        leaving.update(unexplained for removal in followed for unexplained in self._unexplained_with(removal))
        return leaving.union(self._unlogged) if step.last_event("compaction") else leaving

    def _unexplained_with(self, removal: Remove) -> list[Block]:
        unexplained = self._unexplained_after.get(removal.block)
        return [unexplained] if unexplained and removal.event.kind in ("rewind", "trim") else []

    def _open(self, step: UsageStep, arriving: list[Block], recorded: int, estimator: SizeEstimator) -> None:
        """Puts the first call's unlogged input down to start-up content, and to history if the log begins midway."""
        remainder = recorded - total(arriving)
        logged_startup = [block for block in arriving if block.role == "startup"]
        is_whole = any(block.category in ("system", "tools") for block in logged_startup)
        if remainder <= 0 or (is_whole and remainder <= estimator.tolerance * total(arriving) / 2):
            spread(arriving, remainder)
            return
        history, items = 0, unlogged_items(self._hints.startup, logged_startup)
        if self._begins_midway and not step.last_event("compaction"):
            usual = 0 if is_whole else max(estimator.family.startup - total(logged_startup), 0)
            history = max(remainder - (sum(item.tokens for item in items) or usual), 0)
        for item in fitted(items, remainder - history):
            remainder -= self._add_named(item, step).tokens
        if remainder > history:
            self._add_unlogged("startup", remainder - history, step)
        if history:
            self._unlogged.append(self._add_unlogged("history", history, step))

    def _recount(self, previous: Call, call: Call, leaving: set[Block], room: int) -> None:
        """Rescales the window after a switch to a model with another tokenizer, if the recorded input supports it."""
        after, carried = self._estimator(call), self._carried(leaving)
        expected = round(carried * after.family.scale / self._estimator(previous).family.scale)
        if abs(room - expected) >= abs(room - carried) or self._recounts == _MAX_RECOUNTS:
            return
        self._recounts += 1
        staying = [block for block in self._builder.window.values() if block not in leaving]
        size = room if abs(room - expected) <= _RECOUNT_ERROR * expected else expected
        event = self._event("update", "Recounted for another model", call)
        sizes = apportion(size, [self._builder.sizes[block.id] for block in staying])
        for block, tokens in zip(staying, sizes, strict=True):
            self._builder.resize(block, tokens, event)

    def _write(self, step: UsageStep) -> None:
        builder = self._builder
        for entry in step.entries:
            if type(entry) is Add:
                builder.add(entry.block, entry.anchor)
            elif type(entry) is Remove:
                builder.remove(entry.block, entry.event)
                if entry.block in self._unexplained_after:
                    builder.remove_all(self._unexplained_with(entry), entry.event)
            elif type(entry) is Event:
                builder.append_event(entry)
                while entry.kind == "compaction" and self._unlogged:
                    builder.remove(self._unlogged.pop(), entry)
            elif type(entry) is Call:
                builder.append_call(entry)
            elif type(entry) is Resize:
                raise TypeError("A draft's blocks have no size to change yet.")

    def _add_unexplained(self, step: UsageStep, tokens: int, arriving: list[Block]) -> None:
        block = self._add_unlogged("unexplained", tokens, step)
        self._unlogged.append(block)
        if compaction := step.last_event("compaction"):
            block.cause = compaction.id
        if arriving:
            self._unexplained_after[arriving[-1]] = block

    def _add_named(self, item: StartupItem, step: UsageStep) -> Block:
        block = Block(next(self._builder.ids), item.category, "startup", item.source, None, item.tokens, "estimated")
        block.path, block.tool = item.path, item.tool
        self._hints.is_startup_named = True
        return self._add_at_call(block, step)

    def _add_unlogged(self, category: Category, tokens: int, step: UsageStep) -> Block:
        role: Role = "startup" if category == "startup" else "harness"
        block = Block(next(self._builder.ids), category, role, _SOURCES[category], None, tokens, "estimated")
        return self._add_at_call(block, step)

    def _add_at_call(self, block: Block, step: UsageStep) -> Block:
        if step.call:
            block.file, block.line = step.call.file, step.call.line
        self._builder.add(block)
        self._drop_order.add(block)
        return block

    def _drop(self, step: UsageStep, call: Call, amount: int, arriving: list[Block]) -> None:
        """Takes tokens out of the window. The step's events explain what they can, and the rest is a `drop` event."""
        late_startup = total([block for block in arriving if block.role == "startup"])
        if compaction := step.last_event("compaction"):
            # A compaction also removes start-up messages, such as the skill listing, that older logs omit.
            amount = self._drop_order.take_unlogged_startup(amount, compaction)
        elif clear := step.last_event("clear") or step.last_event("trim"):
            amount = self._drop_order.history.take(amount, clear)
        elif late_startup > SLACK and (self._drop_order.unlogged_startup or self._drop_order.named_startup):
            # A prompt first logged in mid-session was in the window all along.
            event = step.last_event("update") or self._event("update", "Start-up content now logged", call)
            moved = min(amount, late_startup)
            amount += self._drop_order.take_unlogged_startup(moved, event) - moved
        if turn := step.last_event("thinking_drop") or step.last_event("rewind"):
            amount = self._drop_order.overdue.take(amount, turn)
        if amount:
            self._drop_order.take(amount, self._event("drop", "Unlogged drop", call))

    def _event(self, kind: EventKind, label: str, call: Call) -> Event:
        event = self._builder.event(kind, label)
        event.file, event.line = call.file, call.line
        return event


def _label_bases(blocks: Iterable[Block], calls: list[Call], scale: float) -> None:
    is_plain = scale == 1 and not any(call.usage for call in calls)
    for block in blocks:
        if not is_plain and block.tokens != block.counted:
            block.basis = "estimated"
    unrecorded: Basis = "counted" if is_plain else "estimated"
    for call in calls:
        call.basis = "recorded" if call.usage else unrecorded
        logged = call.usage.output if call.usage else 0
        recorded = recorded_output(call)
        call.output_tokens = logged if recorded else max(logged, total(call.output))
        if len(call.output) == 1 and call.output[0].tokens == recorded:
            call.output[0].basis = "recorded"
