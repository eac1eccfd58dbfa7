"""How hard a text is to guess, in rough bits.

A byte-pair vocabulary is ordered by frequency, so it serves as a table of how common a word is: `return` costs next to
nothing, `checkpoint` a few bits, and a hash a few bits for each of its many pieces.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from ctxscope.evidence.common import COMMON_NUMBERS, COMMON_WORDS
from ctxscope.evidence.words import Words, is_unspaced
from ctxscope_ingest.sizing.tokens import DEFAULT_TOKENIZER, encoding

_FREE_BITS = 7.0
"""The commonest pieces cost next to nothing."""
_LATER_PIECE_BITS = 4.0
_BITS_PER_DIGIT = math.log2(10)
_UNSPACED_WEIGHT = 0.7
"""A character is only part of a word, and its neighbours give it away."""
_HIRAGANA_WEIGHT = 0.2
"""Hiragana mostly spell grammar."""
_LONGEST_WORD = 64
_YEAR = re.compile(r"(?:19|20)\d\d")
_DIGITS = re.compile(r"\d+")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_ORDINARY_BITS = 36.0


class Habits:
    """The words that the model has written so far. It can put a short name or line together from them unaided."""

    def __init__(self, lines: Iterable[tuple[int, Words]]) -> None:
        """Takes each line of output with its call, in order."""
        self._first_call: dict[str, int] = {}
        seen: set[str] = set()
        for call, words in lines:
            for word in set(words) - seen:
                seen.add(word)
                for part in name_parts(word):
                    self._first_call.setdefault(part, call)

    def could_produce(self, words: Words, call: int) -> bool:
        parts = (part for word in words if word_bits(word) for part in name_parts(word) if part not in COMMON_WORDS)
        return is_ordinary(words) and all(self._first_call.get(part, call) < call for part in parts)


def is_ordinary(words: Words) -> bool:
    """A short name or line with no figure or code in it."""
    is_plain = all(word.isascii() and not _DIGITS.search(word) for word in words if word_bits(word))
    return is_plain and bits(words) < _ORDINARY_BITS


def name_parts(name: str) -> list[str]:
    """`parseHTTPHeader` and `parse_http_header` have the same parts."""
    return [part.lower() for part in _NAME_PART.findall(name)]


def bits(words: Words) -> float:
    """A repeated word counts once. The sum is exact, or the set's order would decide between facts that tie."""
    return math.fsum(map(word_bits, set(words)))


@lru_cache(maxsize=1 << 16)
def word_bits(word: str) -> float:
    if word in COMMON_WORDS or is_common_number(word):
        return 0.0
    if word.isupper() and word.isalpha() and word != word.lower():
        return word_bits(word.lower())
    word = word[:_LONGEST_WORD]
    digits = sum(len(run.rstrip("0")) for run in _DIGITS.findall(word))
    letters = _DIGITS.sub(" ", word).strip("_ ")
    spelled = f" {letters}" if letters.isascii() else letters
    ranks = encoding(DEFAULT_TOKENIZER).encode_ordinary(spelled) if letters else []
    weight = _HIRAGANA_WEIGHT if "ぁ" <= word <= "ゟ" else _UNSPACED_WEIGHT if is_unspaced(word) else 1.0
    # A word that falls into many common pieces is a random one, so each piece after the first has a least cost.
    pieces = (max(math.log2(rank + 1) - _FREE_BITS, _LATER_PIECE_BITS if at else 0.5) for at, rank in enumerate(ranks))
    return digits * _BITS_PER_DIGIT + weight * sum(pieces)


def is_common_number(number: str) -> bool:
    return number in COMMON_NUMBERS or _YEAR.fullmatch(number) is not None
