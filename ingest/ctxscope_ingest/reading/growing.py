"""A thread of a followed session, whose start is written and sized once and then shared by every later read.

A reader forks its writer just before one of the last calls. All that lies before that call is then final, unless a
later line changes it. The next read goes on with the fork, and so writes only what is new.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from ctxscope_ingest.forking import forked
from ctxscope_ingest.model import Add, Basis, Block, Event
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.sizing.reconciling import SizedStart, Unsized

T = TypeVar("T")

_IDS_A_THREAD = 10**8


class GrowingThread(ThreadDraft):
    """Takes the place of a thread that was just started.

    Its ids come from a range of its own, so that they stay when another thread grows. Within the thread they are in
    the same order as in a fresh read.
    """

    def __init__(self, started: ThreadDraft, ranges: Iterator[int]) -> None:
        super().__init__(started.session, started.thread)
        first = next(ranges) * _IDS_A_THREAD
        self.ids, self._sizing_ids = itertools.count(first), itertools.count(first + _IDS_A_THREAD // 2)
        self._as_written: dict[int, tuple[str | None, int, Basis]] = {}
        """What sizing has since changed in each block of the shared start."""
        self._earlier: SizedStart | None = None
        self._to_keep: SizedStart | None = None
        self.session.threads[self.thread.id] = self

    def fork(self, writer: T) -> T:
        """Call it just before a call with recorded usage is logged. `writer` is the `Forkable` that holds this."""
        for entry in self.thread.log:
            if type(entry) is Add:
                self._as_written[entry.block.id] = entry.block.text, entry.block.tokens, entry.block.basis
        self._to_keep = SizedStart(len(self.calls) + 1)
        return forked(writer)

    @property
    def can_go_on(self) -> bool:
        """Whether this fork's start has been sized."""
        return bool(self._to_keep and self._to_keep.reconciler)

    def go_on(self, started: ThreadDraft) -> None:
        """Makes this fork take the place of the thread that a later read has just started."""
        self.session, self.thread = started.session, started.thread
        self._earlier, self._to_keep = self._to_keep, None
        self.session.threads[self.thread.id] = self

    def unsized(self) -> Unsized:
        return Unsized(self.thread, self.hints, self._sizing_ids, self._earlier, self._to_keep)

    def copy(self, original: Block, cause: Event) -> Block:
        if original.id in self._as_written:
            text, tokens, basis = self._as_written[original.id]
            original = replace(original, text=text, tokens=tokens, basis=basis, counted=0)
        return super().copy(original, cause)
