"""The chance that a summary with no text loses an instruction, from how often real summaries lost one like it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ctxscope.evidence.facts import Fact, is_digest
from ctxscope.evidence.windows import ThreadWindow, latest

if TYPE_CHECKING:
    from ctxscope.evidence.evidence import Evidence

KEPT_FIRST = {1: 0.88, 3: 0.65, 6: 0.61}
"""From this many sentences in its message on, the share that came through their first compaction.

A summary quotes a short message and shortens a long one. `tests/benchmarks/instruction_odds.py` fits these.
"""
KEPT_LATER = 0.33
"""The share of those that came through each later one."""


def size_class(sentences: int) -> int:
    return max(size for size in KEPT_FIRST if size <= sentences)


def size_classes(facts: Iterable[Fact]) -> dict[int | None, int]:
    """For the id of each message, its key in `KEPT_FIRST`."""
    sentences = Counter(fact.source for fact in facts if fact.is_sentence)
    return {source: size_class(count) for source, count in sentences.items()}


def chance_lost(size_class: int, is_summarised: bool, compactions: int) -> float:
    """For a sentence that has this many compactions before it, and may be held only by an earlier summary."""
    return 1 - (KEPT_LATER if is_summarised else KEPT_FIRST[size_class]) * KEPT_LATER ** (compactions - 1)


def loss_odds(evidence: Evidence, unknown: dict[Fact, int]) -> dict[str, float]:
    """By id, the chance that each sentence is lost by that call of its thread. Only compactions have odds."""
    sizes, odds = size_classes(evidence.instructions if unknown else ()), {}
    for fact, call in unknown.items():
        window = evidence.windows[fact.thread]
        copy = latest(window.presence(fact.lines[0]).kept, call) if fact.is_sentence else None
        if copy and (ahead := _compactions_between(window, copy.end, call)):
            odds[fact.id] = chance_lost(sizes[fact.source], is_digest(copy.span.block), ahead)
    return odds


def _compactions_between(window: ThreadWindow, first: int, last: int) -> int:
    return bisect_right(window.compactions, last) - bisect_left(window.compactions, first)
