"""Token counts from the packaged vocabularies. Nothing is downloaded."""

from __future__ import annotations

import gzip
import itertools
import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctxscope_ingest.errors import UsageError

if TYPE_CHECKING:
    import tiktoken

TOKENIZERS = ("o200k_base", "cl100k_base")
DEFAULT_TOKENIZER = TOKENIZERS[0]

_FOLDER = Path(__file__).with_name("vocab")
# tiktoken's regex overflows its stack on a long run of spaces. A cut costs about one token.
_SLICE = 100_000
_BETWEEN = b"\xfe\xff"
_LOOKING_AHEAD = r"|\s+(?!\S)"


def count(text: str, tokenizer: str = DEFAULT_TOKENIZER) -> int:
    """Special-token text such as `<|endoftext|>` counts as ordinary text."""
    encode = encoding(tokenizer).encode_ordinary
    if len(text) <= _SLICE:
        return len(encode(text))
    return sum(len(encode(text[start : start + _SLICE])) for start in range(0, len(text), _SLICE))


@cache
def encoding(name: str = DEFAULT_TOKENIZER) -> tiktoken.Encoding:
    # In brackets, the plain alternatives match the same text, and are tried in one pass instead of one after another.
    plain, ahead, rest = published_pattern(name).partition(_LOOKING_AHEAD)
    made = with_pattern(name, f"(?:{plain}){ahead}{rest}")
    vars(made)["itself"] = made  # in a cycle, it is not freed token by token while a command is trying to exit
    return made


def published_pattern(name: str) -> str:
    """The regular expression with which tiktoken splits a text into words."""
    if name not in TOKENIZERS:
        raise UsageError(f"There is no tokenizer {name!r}. Choose {' or '.join(TOKENIZERS)}.")
    return str(json.loads((_FOLDER / "patterns.json").read_bytes())[name])


def with_pattern(name: str, pattern: str) -> tiktoken.Encoding:
    import tiktoken

    ranks = dict(zip(gzip.decompress((_FOLDER / f"{name}.tokens.gz").read_bytes()).split(_BETWEEN), itertools.count()))
    made = tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # tiktoken counts with its own copy, and would keep these 25 MiB only to pickle them
    return made
