"""A reader writes to a draft, whose blocks have text but no size. `SessionDraft.finish` gives them their sizes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Literal

from ctxscope_ingest.builder import ThreadBuilder
from ctxscope_ingest.errors import LimitError
from ctxscope_ingest.limits import LISTED_WARNINGS, MAX_WARNINGS
from ctxscope_ingest.model import (
    Basis,
    Block,
    BlockKind,
    Call,
    Category,
    Event,
    Gap,
    ReadWarning,
    Role,
    Session,
    Thread,
    ThreadKind,
    Usage,
    Visibility,
)
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.reading.carryover import Carryover
from ctxscope_ingest.reading.context_table import parse_context_table
from ctxscope_ingest.reading.fields import as_json, decoded
from ctxscope_ingest.reading.tools import ToolUse, classify
from ctxscope_ingest.sizing.counter import TokenCounter
from ctxscope_ingest.sizing.reconciling import SizeHints, Unsized, reconcile

PLACEHOLDER = "[cleared]"

_READING_SHARE = 0.5
_REPORT_EVERY = 2 << 20
_LONG_RESULT = 1_000
_OVERSHOOT = 1.1
"""A harness that compacts at its limit may pass it by one step."""

_VISIBILITY: dict[Role, Visibility] = {"user": "full", "assistant": "full", "tool_call": "line", "tool_result": "line"}


class SessionDraft:
    """A session being read. Readers set its descriptive fields on `session` directly."""

    def __init__(
        self,
        format_name: str,
        name: str,
        options: ReadOptions,
        carryover: Carryover | None = None,
        expected_bytes: int = 0,
    ) -> None:
        self.options = options
        self.carryover = carryover
        """What the last read of these files left, if they are being followed. This read adds to it."""
        self.session = Session(format_name, name, tokenizer=options.tokenizer, overrides=options.overrides)
        self.threads: dict[str, ThreadDraft] = {}
        self.ids = itertools.count(1)
        self.file: str = name
        self.line: int | None = None
        """`file` and `line` locate the record being read. New blocks, calls, events and warnings get this place."""
        self.billed: set[tuple[str, int]] = set()
        """The response id and input of each call so far, for a format whose sessions copy each other's history."""
        self._expected_bytes = expected_bytes
        self._bytes_read = self._next_report = self._unlisted = 0
        self.counter = TokenCounter(options.tokenizer, expected_bytes, carryover.counts if carryover else None)
        self._texts = carryover.texts if carryover else {}
        self.tool_uses = carryover.tool_uses if carryover else {}
        self._uncounted: list[tuple[Block, str]] = []

    def at(self, file: str, line: int | None) -> None:
        self.file, self.line = file, line

    def note_read(self, line: bytes) -> bytes:
        self._bytes_read += len(line)
        if self._bytes_read >= self._next_report:
            self._next_report = self._bytes_read + _REPORT_EVERY
            self._report(_READING_SHARE * min(self._bytes_read / max(self._expected_bytes, 1), 1), "Reading")
        return line

    def _report(self, share: float, activity: str) -> None:
        if self.options.progress:
            self.options.progress(share, activity)

    def warn(self, message: str) -> None:
        """Adds a warning. After the first thousand, warnings about single lines are counted but not listed."""
        if self.line is None or len(self.session.warnings) < LISTED_WARNINGS:
            self.session.warnings.append(ReadWarning(self.file, self.line, message))
            return
        self._unlisted += 1
        if LISTED_WARNINGS + self._unlisted > MAX_WARNINGS:
            cause = f"more than the limit of {MAX_WARNINGS:,} lines cannot be read (here: {message}); filter them out."
            raise LimitError(self.file, cause, self.line)

    def lacks(self, gap: Gap) -> None:
        """Notes that the totals are known to leave something out, so that they are shown as "at least"."""
        if gap not in self.session.logged_gaps:
            self.session.logged_gaps += (gap,)

    def thread(
        self, thread_id: str | None = None, *, title: str = "", kind: ThreadKind = "conversation"
    ) -> ThreadDraft:
        """Starts a thread. The first is `main` unless named, and an id that is taken gets a number."""
        wanted = thread_id or ("conversation" if self.threads else "main")
        numbered = (f"{wanted}-{n}" for n in itertools.count(len(self.threads) + 1))
        free = next(name for name in itertools.chain([wanted], numbered) if name not in self.threads)
        self.threads[free] = ThreadDraft(self, Thread(free, title, kind))
        return self.threads[free]

    def shared(self, text: str) -> str:
        """Returns one shared copy of the text. Lone surrogates are replaced, since pandas and JSON reject them."""
        if (known := self._texts.get(text)) is not None:
            return known
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return self._texts.setdefault(text, text)

    def kept(self, text: str, *, is_result: bool) -> str:
        """Starts counting a text whose block is made later, and returns what to hold until then."""
        if is_result and not self.options.keeps_results and len(text) > _LONG_RESULT:
            stand_in = f"[{len(text)} characters with the hash {hash(text)}]"
            self.counter.add(text, stand_in)
            return stand_in
        text = self.shared(text)
        self.counter.add(text)
        return text

    def count_later(self, block: Block, text: str) -> None:
        self._uncounted.append((block, text))
        self.counter.add(text)

    def finish(self) -> Session:
        """Counts every text and fits the sizes to the recorded usage. A thread without a call is left out."""
        counts = self.counter.finish(
            lambda share: self._report(_READING_SHARE + share * (1 - _READING_SHARE), "Counting tokens")
        )
        for block, text in self._uncounted:
            block.counted += counts[text]
        drafts = [draft for draft in self.threads.values() if draft.calls]
        takers = self._apply_given_table(drafts)
        reconcile([draft.unsized() for draft in drafts])
        self.session.threads += [draft.thread for draft in drafts]
        if self.options.context and not any(draft.hints.is_startup_named for draft in takers):
            self.at(self.session.name, None)
            self.warn("the given /context table was not used: the log has its own, or no unnamed start-up content")
        if self._unlisted:
            self.at(self.session.name, None)
            self.warn(f"{self._unlisted:,} more warnings are not listed")
        self._report(1, "Done")
        return self.session

    def _apply_given_table(self, drafts: list[ThreadDraft]) -> list[ThreadDraft]:
        """Gives the user's table to each conversation whose own names less, and returns those conversations."""
        table = parse_context_table(self.options.context or "")
        if table is None:
            return []
        conversations = (draft for draft in drafts if draft.thread.kind == "conversation")
        takers = [draft for draft in conversations if len(draft.hints.startup) < len(table.items)]
        for draft in takers:
            draft.hints.startup = table.items
            if not draft.thread.logged_window and (table.model or "") in (draft.calls[-1].model or ""):
                draft.state_window(table.window)
        return takers


class ThreadDraft(ThreadBuilder):
    """The methods named after a kind of block make one and return it; `add` or `output` puts it in the window."""

    def __init__(self, session: SessionDraft, thread: Thread) -> None:
        super().__init__(thread, session.ids)
        self.session = session
        self.hints = SizeHints()
        self._tool_calls: dict[str, tuple[str, ToolUse]] = {}

    def unsized(self) -> Unsized:
        return Unsized(self.thread, self.hints, self.ids)

    def state_window(self, window: int | None) -> None:
        """Takes a window limit that was stated at one moment, unless the calls so far show a larger one."""
        if window and all(call.usage.input <= window * _OVERSHOOT for call in self.calls if call.usage):
            self.thread.logged_window = window

    def block(
        self,
        category: Category,
        role: Role,
        source: str,
        text: str | None,
        *,
        kind: BlockKind | None = None,
        path: str | None = None,
        tokens: int = 0,
        count_as: str | None = None,
    ) -> Block:
        """`tokens` is an estimate, in the model's tokens, of what has no text: an image, or hidden thinking.

        `count_as` is counted in place of the text, where the model saw another form of it.
        """
        session = self.session
        text = text and session.shared(text)
        basis: Basis = "estimated" if tokens or text is None else "counted"
        visibility = "hidden" if category == "thinking" else _VISIBILITY.get(role, "hidden")
        block = Block(next(self.ids), category, role, session.shared(source), text, tokens, basis, 0, visibility, kind)
        block.path = path and session.shared(path)
        block.file, block.line = session.file, session.line
        if counted := count_as or text:
            session.count_later(block, counted)
        return block

    def system(self, text: str) -> Block:
        return self.block("system", "startup", "System prompt", text)

    def user(self, text: str) -> Block:
        return self.block("user", "user", "User", text)

    def assistant(self, text: str) -> Block:
        return self.block("assistant", "assistant", "Assistant", text)

    def thinking(self, text: str | None, tokens: int = 0) -> Block:
        return self.block("thinking", "assistant", "Thinking", text or None, tokens=tokens)

    def injected(self, source: str, text: str, kind: BlockKind | None = None) -> Block:
        return self.block("injected", "harness", source, text, kind=kind)

    def summary(self, text: str | None, compaction: Event, tokens: int = 0) -> Block:
        block = self.block("summary", "harness", "Compaction summary", text, kind="summary", tokens=tokens)
        block.cause = compaction.id
        return block

    def tool_call(self, name: str, call_id: str, arguments: object, count_as: str | None = None) -> Block:
        """`arguments` may be an object or, as OpenAI sends them, a string."""
        name = self.session.shared(name)
        text = arguments if isinstance(arguments, str) else as_json(arguments)
        text, known = self.session.shared(text), self.session.tool_uses
        if (use := known.get((name, text))) is None:
            use = known[name, text] = classify(name, decoded(arguments), self.session.options.tool_kinds)
        self._tool_calls[call_id] = name, use
        block = self.block("tool_call", "tool_call", name, text, path=use.path, count_as=count_as)
        block.tool, block.tool_kind, block.tool_call_id = name, use.kind, call_id
        return block

    def tool_result(
        self, call_id: str, text: str | None, *, name: str | None = None, is_error: bool = False, tokens: int = 0
    ) -> Block:
        """The result takes its category and source from its tool call, or from `name` if the log lacks that call."""
        if call_id in self._tool_calls:
            name, use = self._tool_calls[call_id]
        else:
            name = self.session.shared(name or "Unknown tool")
            use = classify(name, None, self.session.options.tool_kinds)
        category = "tool_result" if is_error else use.result_category
        block = self.block(category, "tool_result", use.source, text, path=use.path, tokens=tokens)
        block.tool, block.tool_kind, block.tool_call_id, block.is_error = name, use.kind, call_id, is_error
        return block

    def copy(self, original: Block, cause: Event) -> Block:
        """Copies a block that has left the window, so that it can be added again."""
        block = replace(original, id=next(self.ids), origin=original.id, cause=cause.id, kind="preserved")
        if block.text:
            self.session.count_later(block, block.text)
        return block

    def prompt(self, text: str) -> Block:
        """Adds a person's message and marks the turn."""
        self.event("user_turn", "User turn")
        return self.add(self.user(text))

    def call(
        self,
        usage: Usage | None = None,
        *,
        model: str | None = None,
        time: datetime | None = None,
        response_id: str | None = None,
    ) -> Call:
        """Logs a request with the window as it stands. Usage with no input is taken as not recorded."""
        call = Call(0, usage=usage if usage and usage.input else None, time=time, response_id=response_id)
        call.model = model and self.session.shared(model)
        call.file, call.line = self.session.file, self.session.line
        self.append_call(call)
        call.recorded_thread, call.recorded_call = self.thread.id, call.number
        return call

    def output(self, block: Block) -> Block:
        """Adds a block that the latest call wrote."""
        if self.calls:
            self.calls[-1].output.append(block)
        return self.add(block)

    def append_event(self, event: Event) -> Event:
        event.file, event.line = self.session.file, self.session.line
        return super().append_event(event)

    def clear(self, result: Block, event: Event, text: str = PLACEHOLDER) -> Block:
        """Puts a placeholder in a tool result's place."""
        block = self.block("summary", result.role, "Cleared results", text, kind="placeholder")
        block.tool, block.tool_kind, block.tool_call_id = result.tool, result.tool_kind, result.tool_call_id
        block.origin, block.cause, block.visibility = result.id, event.id, "hidden"
        return self.replace(result, block, event)

    def compact(
        self,
        trigger: Literal["auto", "manual"] | None,
        tokens_before: int | None = None,
        keep: Iterable[Block] = (),
    ) -> Event:
        """Logs a compaction and removes all but start-up content and `keep`. The reader adds the summary."""
        label = f"{trigger.capitalize()} compaction" if trigger else "Compaction"
        event = self.event("compaction", label, trigger=trigger, tokens_before=tokens_before)
        kept = {block.id for block in keep}
        for block in list(self.window.values()):
            if block.role != "startup" and block.id not in kept:
                self.remove(block, event)
        return event
