"""The simulated context window of one thread: what strategies read and edit."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from ctxscope.replay.digests import Writer
from ctxscope.replay.recording import PreparedRecording
from ctxscope.replay.script import ScriptStep, ToolExchange
from ctxscope_ingest.builder import ThreadBuilder
from ctxscope_ingest.model import Add, Block, BlockKind, Call, Event, EventKind, Purpose, Remove, Thread

# Five times as quick as dataclasses.replace, which a replay would call tens of thousands of times.
_BLOCK_FIELDS = attrgetter(*(field.name for field in fields(Block)))
_EVENT_FIELDS = attrgetter(*(field.name for field in fields(Event)))


class Policy:
    """A strategy at work on one thread. It is told of things in order, and so cannot see the future.

    Hooks speak of a block as it first entered; `window.held(block)` is what stands in its place now.
    """

    def entered(self, block: Block) -> None:
        """A block has entered, and no call has seen it yet."""

    def left(self, block: Block) -> None:
        """A block has left, and nothing stands in its place."""

    def before_call(self, call: Call) -> None:
        """The window is about to be sent in place of this recorded call."""

    def intercept(self, step: ScriptStep) -> bool:
        """Offered each step before it is played; True takes it from this thread. Only one policy of a scenario may."""
        return False

    def finish(self) -> None:
        """The thread has ended."""


class ReplayState:
    """What the threads of one replay share."""

    def __init__(self, recorded: PreparedRecording, pins: tuple[str, ...] = (), writer: Writer | None = None) -> None:
        self.recorded, self.pins, self.writer = recorded, pins, writer
        self.written = 0
        """How many summaries, notes and reports the writer gave a text."""
        self.ids = itertools.count(recorded.session.unused_id)
        self.windows: list[ReplayWindow] = []
        self.acted: set[str] = set()
        """The names of the strategies that have changed something."""
        self.delayed: dict[int, int] = {}
        """For each recorded compaction that came late, by id, the recorded call that it then preceded."""
        self.remarks: list[str] = []
        """What the policies noticed on the way, for the reader of the results."""
        self.imminent: set[int] = set()
        """The ids of recorded compactions that were avoided only just, as the log ends."""

    def close(self) -> None:
        """Windows and their policies refer to each other. Emptying the windows frees them all at once."""
        for window in self.windows:
            vars(window).clear()


class ReplayWindow(ThreadBuilder):
    """A ThreadBuilder that tells the policies what enters and leaves, and knows what stands in for what."""

    def __init__(self, replay: ReplayState, source: Thread, thread: Thread) -> None:
        super().__init__(thread, replay.ids)
        self.replay, self.recorded = replay, replay.recorded
        self.source = source
        """The recorded thread. A policy must not read past the call that it was last told of."""
        self.script = self.recorded.script(source)
        self.changed = False
        """Whether the thread differs from its recording yet."""
        self.restarts = 0
        """How often a strategy has replaced the history with a summary or notes."""
        self.latest_compaction: Event | None = None
        """Recorded or simulated."""
        self.evicted: dict[int, Event] = {}
        """The strategy's event that removed each original block."""
        self._stand_ins: dict[int, Block] = {}
        self._originals: dict[int, Block] = {}
        self._events: dict[tuple[str, str], Event] = {}
        self._on_entry: list[Callable[[Block], None]] = []
        self._on_exit: list[Callable[[Block], None]] = []

    def watch(self, policies: Sequence[Policy]) -> None:
        self._on_entry, self._on_exit = hooks(policies, "entered"), hooks(policies, "left")

    def held(self, block: Block) -> Block | None:
        """The block itself or what has taken its place; None if the place is empty."""
        if block.id in self.window:
            return block
        stand_in = self._stand_ins.get(self._originals.get(block.id, block).id)
        return stand_in if stand_in is not None and stand_in.id in self.window else None

    def original(self, block: Block) -> Block:
        """The block that first entered in this one's place."""
        return self._originals.get(block.id, block)

    def alias(self, block: Block, held: Block) -> None:
        """Lets a block in the window answer for a recorded one that does not enter."""
        original = self._originals[block.id] = self.original(held)
        self._stand_ins[original.id] = held

    def exchange(self, block: Block) -> ToolExchange:
        """The exchange that a tool call or result belongs to. One that a strategy made stands alone."""
        return self.script.exchanges.get(block.id) or ToolExchange(None, [block])

    def add(self, block: Block, anchor: int | None = None) -> Block:
        self.enter(Add(block, anchor))
        return block

    def enter(self, entry: Add) -> None:
        block = entry.block
        self.thread.log.append(entry)
        self.window[block.id] = block
        self.sizes[block.id] = block.tokens
        self.size += block.tokens
        for hook in self._on_entry:
            hook(block)

    def remove(self, block: Block, event: Event) -> None:
        """Removes the block or its stand-in, if either is there."""
        held = self.held(block)
        if held is None:
            return
        self.thread.log.append(Remove(held, event))
        del self.window[held.id]
        self.size -= self.sizes.pop(held.id)
        original = self._originals.get(held.id, held)
        if event.strategy:
            self.evicted[original.id] = event
        for hook in self._on_exit:
            hook(original)

    def replace(self, old: Block, new: Block, event: Event) -> Block:
        """`old` must be in the window. Its place stays taken, so no hook is called."""
        self.thread.log += Remove(old, event), Add(new, old.id)
        del self.window[old.id]
        self.window[new.id], self.sizes[new.id] = new, new.tokens
        self.size += new.tokens - self.sizes.pop(old.id)
        original = self._originals[new.id] = self._originals.get(old.id, old)
        self._stand_ins[original.id] = new
        return new

    def repeat(self, recorded: Event) -> Event:
        """Logs this thread's own copy of a recorded event."""
        return self.append_event(Event(*_EVENT_FIELDS(recorded)))

    def append_event(self, event: Event) -> Event:
        if event.strategy:
            self.changed = True
            self.replay.acted.add(event.strategy)
            self.restarts += event.kind in ("compaction", "notes")
        if event.kind == "compaction":
            self.latest_compaction = event
        return super().append_event(event)

    def step_event(self, kind: EventKind, label: str, strategy: str) -> Event:
        """One event for all that a strategy does between two calls."""
        event = self._events.get((strategy, label))
        if event is None or event.call <= len(self.calls):
            event = self._events[strategy, label] = self.event(kind, label, strategy=strategy)
        return event

    def insert_call(self, purpose: Purpose, like: Call, output: Sequence[Block], repeats_last: bool = False) -> Call:
        """Sends the window as it stands in a call that the recording lacks. `output` is not added to the window.

        With `repeats_last` it sends the last call's window instead, unless history has been replaced since.
        """
        self.changed = True
        call = Call(0, basis="simulated", model=like.model, time=like.time, output=list(output), purpose=purpose)
        call.output_tokens = sum(block.tokens for block in output)
        call.terms = replace(like.terms, declined=None)
        self.append_call(call)
        if repeats_last and len(self.calls) > 1:
            self._move_after(self.calls[-2], call)
        return call

    def _move_after(self, last: Call, call: Call) -> None:
        log = self.thread.log
        since = list(itertools.takewhile(lambda entry: entry is not last, reversed(log)))
        events = [entry for entry in since if type(entry) is Event]
        if all(event.kind in ("user_turn", "resume", "select") for event in events):
            log[-len(since) :] = [call, *reversed(since[1:])]
            call.input = last.input
            for event in events:
                event.call += 1

    def tokens(self, text: str) -> int:
        """The size of a new text in this thread's model."""
        return round(self.recorded.count(text) * self.thread.scale)

    def stand_in(self, block: Block, kind: BlockKind, text: str | None, tokens: int, event: Event) -> Block:
        """A shorter form of a block, ready to `replace` it."""
        return Block(
            next(self.ids), block.category, block.role, block.source, text, tokens, "simulated",
            round(tokens / self.thread.scale), block.visibility, kind, block.tool, block.tool_kind, block.tool_call_id,
            block.path, block.is_error, block.file, block.line, self.original(block).id, event.id,
        )  # fmt: skip

    def placeholder(self, block: Block, source: str, text: str, event: Event) -> Block:
        new = self.stand_in(block, "placeholder", text, self.tokens(text), event)
        new.visibility, new.path = "hidden", None
        if block.role == "tool_result":
            new.category, new.source = "summary", source
        return new

    def copy(self, block: Block, event: Event, tokens: int | None = None) -> Block:
        """The same content as a new block, since a block enters only once."""
        new = Block(*_BLOCK_FIELDS(block))
        new.id, new.origin, new.cause = next(self.ids), self.original(block).id, event.id
        new.tokens = self.sizes.get(block.id, block.tokens) if tokens is None else tokens
        return new

    def digest(self, kind: BlockKind, source: str, covered: Iterable[Block], size: int, pattern: str | None) -> Block:
        """A summary, note or report: `size` tokens with no text, or the lines of `covered` that match `pattern`.

        The caller sets its `cause` to the event that removes what it covers.
        """
        text = None
        if pattern:
            text = self.recorded.matcher(pattern).extract(block.text for block in covered)
            size = self.tokens(text)
        counted = round(size / self.thread.scale)
        return Block(next(self.ids), "summary", "harness", source, text, size, "simulated", counted, kind=kind)

    def write(self, digest: Block, seen: Iterable[Block]) -> bool:
        """Asks the replay's writer for a digest's text, which then decides its size. True if it gave one.

        The writer may be paid for, so call this only for a digest that is sure to enter.
        """
        if self.replay.writer is None or digest.text is not None:
            return False
        text = self.replay.writer(digest, [block for block in seen if block.role != "startup"])
        if text is not None:
            digest.text, digest.counted, digest.tokens = text, self.recorded.count(text), self.tokens(text)
            self.replay.written += 1
        return text is not None


def hooks(policies: Sequence[Policy], name: str) -> list[Callable[..., Any]]:
    """The overrides of one hook. Most policies use few, and an empty method called for every block is felt."""
    return [getattr(policy, name) for policy in policies if getattr(type(policy), name) is not getattr(Policy, name)]
