"""Puts each instruction to the summaries that replace it. One that quotes or paraphrases it then holds a copy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ctxscope.evidence.facts import Fact, FactLine, is_digest
from ctxscope.evidence.fates import WORST_FIRST
from ctxscope.evidence.restating import Restatement, SummaryPassages
from ctxscope.instructions import sentences_of
from ctxscope_ingest.model import Thread

if TYPE_CHECKING:
    from ctxscope.evidence.index import Index

Overrulings = Mapping[tuple[str, str], Restatement]
"""By an instruction's text and a summary's, the verdict to give in place of our own."""


class Judge:
    """It remembers its verdicts, since scenario after scenario asks about the same lines."""

    def __init__(self, overrulings: Overrulings) -> None:
        self.overrulings = overrulings
        self._passages = lru_cache(maxsize=32)(SummaryPassages)
        self._sentences = cache(sentences_of)
        self._verdicts: dict[tuple[str, int], Restatement] = {}

    def verdict(self, text: str, summary: str) -> Restatement:
        """A pin of several sentences takes the worst of their fates."""
        if overruling := self.overrulings.get((text, summary)):
            return overruling
        if (key := (text, hash(summary))) not in self._verdicts:
            sentences, passages = self._sentences(text), self._passages(summary)
            verdicts = map(passages.judge, sentences if len(sentences) > 1 else [text])
            self._verdicts[key] = min(verdicts, key=lambda verdict: WORST_FIRST.index(verdict.fate))
        return self._verdicts[key]


def judge_summaries(index: Index, thread: Thread, facts: Iterable[Fact], judge: Judge, first_id: int = 0) -> None:
    """Adds to the index what the thread's summaries and notes, from this id on, did to the sentences among the facts.

    A sentence that one summary dropped is put to a later one only if that has its very words: less would be chance.
    """
    digests = [block for block in thread.blocks if is_digest(block)]
    if not any(block.text and block.id >= first_id for block in digests):
        return
    lines = [fact.lines[0] for fact in facts if fact.is_sentence and fact.thread == thread.id]
    carried: dict[int, set[FactLine]] = defaultdict(set)
    for line in lines:
        for block in (*index.holders(line), *index.altering(line)):
            carried[block].add(line)
    removed: dict[int | None, list[int]] = defaultdict(list)
    for block, span in thread.spans.items():
        if span.removed_by:
            removed[span.removed_by.id].append(block)
    for digest in digests:
        if digest.text and digest.id < first_id:
            continue
        carried[digest.id] = carried[digest.id].union(*(carried[block] for block in removed[digest.cause]))
        for line in list(carried[digest.id]) if digest.text else ():
            verdict = judge.verdict(line.text, digest.text or "")
            index.record(line, digest.id, verdict)
            if verdict.fate == "gone":
                carried[digest.id].remove(line)
