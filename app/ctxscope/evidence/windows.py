"""Where a line's copies are over time, in one thread of a recording or a replay."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ctxscope.evidence.facts import FactLine, Status
from ctxscope_ingest.model import Block, Event, Span, Thread

if TYPE_CHECKING:
    from ctxscope.evidence.index import Index

_FEW_HOLDERS = 16


@dataclass(slots=True)
class Stretch:
    """Calls `first` to `end - 1` of a thread, and the event that ended them."""

    first: int
    end: int
    ended_by: Event | None
    span: Span
    """The last block to hold the line, or the textless one that it went into."""


@dataclass(slots=True, frozen=True)
class Presence:
    """When a window has a copy of a line, and when it has a textless block that the line went into."""

    kept: list[Stretch]
    unknown: list[Stretch]

    def status(self, call: int) -> Status:
        if (copy := latest(self.kept, call)) and call < copy.end:
            return "kept"
        return "unknown" if (carrier := latest(self.unknown, call)) and call < carrier.end else "lost"


class ThreadWindow:
    """One thread's context. Its call numbers are the thread's own; `recorded` and `own` convert them."""

    def __init__(self, thread: Thread, index: Index, subagents: list[Thread], parent: ThreadWindow | None) -> None:
        self.thread, self.spans, self.index = thread, thread.spans, index
        self.subagents, self._parent = {child.id: child for child in subagents}, parent
        self._presences: dict[int, Presence] = {}
        self._lives: dict[Span, Stretch] = {}

    def status(self, line: FactLine, call: int) -> Status:
        """A line with many holders is likely to be asked about often, so its presence is worked out once."""
        if len(line.holders) > _FEW_HOLDERS:
            return self.presence(line).status(call)
        holders, spans = self.index.holders(line), self.spans
        for block in holders:
            if (span := spans.get(block)) and span.first <= call < span.end:
                return "kept"
        if self.index.textless and any(life.first <= call < life.end for life in self.unknown(holders)):
            return "unknown"
        return "lost"

    def presence(self, line: FactLine) -> Presence:
        if line.id not in self._presences:
            holders = self.index.holders(line)
            kept = [Stretch(span.first, span.end, span.removed_by, span) for span in self._spans_of(holders)]
            unknown = list(self.unknown(holders)) if self.index.textless else []
            self._presences[line.id] = Presence(_merged(kept), _merged(unknown))
        return self._presences[line.id]

    def copies(self, line: FactLine) -> list[Span]:
        """The lives of this thread's blocks that hold the line."""
        return self._spans_of(self.index.holders(line))

    def unknown(self, holders: Collection[int]) -> Iterator[Stretch]:
        """The lives of the textless blocks that these holders went into, each carried on by its own heirs."""
        for block in holders:
            if heir := self._inherited.get(block):
                yield self._life(heir)
        if self._parent and (brief := self._parent.textless_calls.get(self.thread.parent_tool_call_id)):
            # A textless brief may carry anything that the parent held.
            lives: list[Span | Stretch] = [*self._parent._spans_of(holders), *self._parent.unknown(holders)]
            if any(life.first <= (self.thread.parent_call or 0) < life.end for life in lives):
                yield Stretch(1, len(self.thread.calls) + 1, None, brief)

    def recorded(self, call: int) -> int:
        """The recorded number of a call. One that a strategy inserted takes that of the next recorded call."""
        return self._axis[call - 1] if call <= len(self._axis) else self._axis[-1] + 1

    def own(self, recorded_call: int) -> int:
        """The thread's latest call at or before a recorded one."""
        return max(bisect_right(self._axis, recorded_call), 1)

    def report_of(self, child: Thread) -> Span | None:
        """The block in which a sub-agent's answer came back."""
        return self._reports.get(child.parent_tool_call_id)

    @cached_property
    def in_subagents(self) -> dict[int, Thread]:
        """For the id of each block that a sub-agent of this thread held, that sub-agent."""
        return {block: child for child in self.subagents.values() for block in child.spans}

    @cached_property
    def events(self) -> dict[int, Event]:
        return {event.id: event for event in self.thread.events}

    @cached_property
    def compactions(self) -> list[int]:
        """The first call after each."""
        return [event.call for event in self.thread.events if event.kind == "compaction"]

    @cached_property
    def causes(self) -> dict[int, int]:
        """For a block's id, the id of the first event that put another in its place."""
        return {block.origin: block.cause for block in reversed(self.thread.blocks) if block.origin and block.cause}

    @cached_property
    def summaries(self) -> dict[int, list[Block]]:
        """For an event's id, the summaries that it brought in."""
        summaries: dict[int, list[Block]] = {}
        for block in self.thread.blocks:
            if block.kind == "summary" and block.cause:
                summaries.setdefault(block.cause, []).append(block)
        return summaries

    @cached_property
    def textless_calls(self) -> dict[str | None, Span]:
        return {span.block.tool_call_id: span for span in self._textless if span.block.role == "tool_call"}

    @cached_property
    def _axis(self) -> list[int]:
        moved: dict[int | None, int] = {}
        for child in self.subagents.values():
            numbers = (call.recorded_call or 0 for call in child.calls if call.recorded_thread == self.thread.id)
            moved[child.parent_call] = max(moved.get(child.parent_call, 0), max(numbers, default=0))
        axis, done = [], 0
        for call in self.thread.calls:
            axis.append(max(call.recorded_call or done + 1, done))
            done = max(done, call.recorded_call or 0, moved.get(call.number, 0))
        return axis

    @cached_property
    def _reports(self) -> dict[str | None, Span]:
        results = (
            span for span in self.spans.values() if span.block.category == "subagent" or span.block.kind == "report"
        )
        return {span.block.tool_call_id: span for span in results if span.block.tool_call_id}

    @cached_property
    def _textless(self) -> list[Span]:
        return sorted(self._spans_of(self.index.textless), key=lambda span: span.position)

    @cached_property
    def _inherited(self) -> dict[int, Span]:
        """For a block's id, the textless block that stands for it: a summary, a note, an excerpt or a report."""
        left_by = {span.block.cause: span for span in self._textless if span.block.kind in ("summary", "note")}
        heirs = {span.block.origin or 0: span for span in self._textless if span.block.kind == "excerpt"}
        for block, span in self.spans.items() if left_by else ():
            if span.removed_by and left_by.get(span.removed_by.id, span) is not span:
                heirs[block] = left_by[span.removed_by.id]
        for child in self.subagents.values():
            report = self.report_of(child)
            if report and report.block.id in self.index.textless:
                heirs |= {block: report for block in child.spans if block not in self.spans}
        return heirs

    def _spans_of(self, blocks: Collection[int]) -> list[Span]:
        return [self.spans[block] for block in blocks if block in self.spans]

    def _life(self, textless: Span) -> Stretch:
        """It lasts until the last of its own heirs leaves."""
        chain: list[Span] = []
        span: Span | None = textless
        while span and span not in self._lives:
            chain.append(span)
            span = self._inherited.get(span.block.id)
        if chain:
            last = (
                self._lives[span] if span else Stretch(chain[-1].first, chain[-1].end, chain[-1].removed_by, chain[-1])
            )
            self._lives |= {link: Stretch(link.first, last.end, last.ended_by, link) for link in chain}
        return self._lives[textless]


def _merged(stretches: list[Stretch]) -> list[Stretch]:
    merged: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda stretch: (stretch.first, stretch.end)):
        if not merged or stretch.first > merged[-1].end:
            merged.append(stretch)
        elif stretch.end > merged[-1].end:
            merged[-1] = Stretch(merged[-1].first, stretch.end, stretch.ended_by, stretch.span)
    return merged


def latest(stretches: list[Stretch], call: int) -> Stretch | None:
    """The last of them that began by this call."""
    place = bisect_right(stretches, call, key=lambda stretch: stretch.first)
    return stretches[place - 1] if place else None
