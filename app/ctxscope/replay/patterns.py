"""Users' regular expressions, run under a time limit so that a runaway one ends with a clear error."""

import math
import time
from collections.abc import Iterable

import regex

from ctxscope.harnesses.common.tools import LINE_NUMBER
from ctxscope_ingest.errors import UsageError

_GRACE_SECONDS = 2.0
_SECONDS_PER_CHARACTER = 1e-6
_SECONDS_PER_LINE = 1e-5
# The library unrolls counted repeats as it compiles, where no timeout applies.
_MOST_REPEATS = 1_000_000
_COUNTED_REPEAT = regex.compile(r"\{(\d{1,20})(?:,\d*)?\}")
_WORD_LIST = regex.compile(r"[^(*+?{]*(?:\([^(*+?{]*)?")
"""A pattern with no repeat and at most one group."""


def compile_pattern(source: str) -> regex.Pattern[str]:
    """Raises ValueError with the reason if the pattern cannot be used."""
    if math.prod(max(1, int(times)) for times in _COUNTED_REPEAT.findall(source)) > _MOST_REPEATS:
        raise ValueError("its repeat counts are too large")
    try:
        return regex.compile(source)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a regular expression ({error})") from None


class LineMatcher:
    """Matches a pattern line by line, as grep does, and remembers the answer for each text."""

    def __init__(self, source: str, texts_kept: int) -> None:
        self._source, self._texts_kept = source, texts_kept
        self._search = compile_pattern(source).search
        # Watching the clock takes three times as long as matching a line, and a list of words cannot run away.
        self._line_seconds = None if _WORD_LIST.fullmatch(source) else _GRACE_SECONDS
        self._is_anchored = "^" in source
        self._hits: dict[str, tuple[int, ...]] = {}
        self._seconds_left = _GRACE_SECONDS

    def hits(self, text: str) -> tuple[int, ...]:
        """The indices in `text.splitlines()` of the lines that match."""
        if text not in self._hits:
            if len(self._hits) >= self._texts_kept:
                self._hits.clear()
            self._hits[text] = self._scan(text)
        return self._hits[text]

    def extract(self, texts: Iterable[str | None]) -> str:
        """Each distinct matching line once: the text of a summary, note or report that is made by a pattern."""
        found: dict[str, None] = {}
        for text in texts:
            if text and (hits := self.hits(text)):
                lines = text.splitlines()
                found.update(dict.fromkeys(lines[index].strip() for index in hits))
        return "\n".join(found)

    def _matches_after_number(self, line: str) -> bool:
        number = LINE_NUMBER.match(line)
        return bool(number and self._search(line[number.end() :], timeout=self._line_seconds))

    def _scan(self, text: str) -> tuple[int, ...]:
        lines = text.splitlines()
        earned = len(text) * _SECONDS_PER_CHARACTER + len(lines) * _SECONDS_PER_LINE
        # One allowance for all texts: a pattern that is merely slow on each of thousands must end too.
        allowance = min(self._seconds_left, _GRACE_SECONDS) + earned
        soonest, deadline = time.monotonic() + allowance, time.thread_time() + allowance
        hits = []
        try:
            for index, line in enumerate(lines):
                if self._search(line, timeout=self._line_seconds) or (
                    self._is_anchored and self._matches_after_number(line)
                ):
                    hits.append(index)
                # Reading the thread's clock costs more than matching a line, and it cannot outrun the wall's.
                if time.monotonic() > soonest and time.thread_time() > deadline:
                    raise TimeoutError
        except (TimeoutError, MemoryError):
            raise UsageError(
                f"The pattern {self._source!r} takes too long to match. Simplify it: nested repeats such as (a+)+ "
                "are the usual cause."
            ) from None
        self._seconds_left = deadline - time.thread_time()
        return tuple(hits)
