"""What one read of a growing session leaves for the next, so that no line is parsed and no text is counted twice."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from ctxscope_ingest.model import Gap, ReadWarning
from ctxscope_ingest.reading.tools import ToolUse


@dataclass(frozen=True, slots=True)
class ParserState:
    """What a parser knows after a clean line, which is enough for another to go on from there."""

    line: int = 0
    warned: frozenset[str] = frozenset()
    in_array: bool = False


@dataclass(frozen=True, slots=True)
class Bookmark:
    """A place between two lines of a file, and all that came of reading up to it."""

    made: object
    """What the format's reader has made of the records."""
    size: int = 0
    lacks_newline: bool = False
    """The record before it is whole, but its line has not been ended yet."""
    records: int = 0
    parser: ParserState = field(default_factory=ParserState)
    warnings: tuple[ReadWarning, ...] = ()
    gaps: tuple[Gap, ...] = ()
    checksum: int = 0
    """Of the last few megabytes before it. If they differ now, the file was rewritten."""
    status: os.stat_result | None = None
    """The file's, just before it was read."""


@dataclass(slots=True)
class Carryover:
    bookmarks: dict[tuple[str, str], Bookmark] = field(default_factory=dict)
    """By format and file."""
    threads: dict[object, object] = field(default_factory=dict)
    """Where a reader can go on writing each thread, if it keeps that."""
    id_ranges: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    """Numbers the ranges of ids that such threads take."""
    texts: dict[str, str] = field(default_factory=dict)
    """The one shared copy of each text."""
    counts: dict[str, int] = field(default_factory=dict)
    """The tokens in each text."""
    tool_uses: dict[tuple[str, str], ToolUse] = field(default_factory=dict)
    """What each tool call does, by its tool and arguments. A shell command is slow to take apart."""
