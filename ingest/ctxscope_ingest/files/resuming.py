"""Reads a growing file from where the last read of it stopped, with the result of reading it from the start."""

import os
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, cast

from ctxscope_ingest.files.documents import HEAD_RECORDS, Document
from ctxscope_ingest.files.streams import SourceFile
from ctxscope_ingest.files.text import utf8_lines
from ctxscope_ingest.limits import LISTED_WARNINGS
from ctxscope_ingest.reading.carryover import Bookmark
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.fields import Json

T = TypeVar("T")

_CHECKED_BYTES = 2 << 20
"""A check of all the old bytes would take longer than everything else that one new call needs."""


def resume(document: Document, draft: SessionDraft, start: Callable[[], T]) -> tuple[T, Iterator[Json]]:
    """Returns what a reader has made of the file so far, and the records that it has yet to add to that.

    `start` makes the empty one. It is used again by the next read, so only these records may change it.
    """
    file = document.file
    if draft.carryover is None or (status := _status_if_plain(file)) is None:
        return start(), document.records(draft)
    bookmarks, key = draft.carryover.bookmarks, (draft.session.format, document.name)
    bookmark = _checked(bookmarks.pop(key, None), file, status) or Bookmark(start())

    def records(bookmark: Bookmark) -> Iterator[Json]:
        if later := (yield from _records_after(bookmark, document, draft)):
            is_same = later is bookmark and later.status and stamp_of(later.status) == stamp_of(status)
            bookmarks[key] = later if is_same else replace(later, checksum=_checksum(file, later.size), status=status)

    return cast("T", bookmark.made), records(bookmark)


def _status_if_plain(file: SourceFile) -> os.stat_result | None:
    """None unless it is UTF-8 on disk. Only then do the lengths of its lines add up to a place in it."""
    with file.open() as stream, suppress(OSError):
        if file.path and not file.is_compressed and utf8_lines(stream) is stream:
            return file.path.stat()
    return None


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    """Figures that change whenever the file does."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(file: SourceFile, end: int) -> int:
    with file.open(max(end - _CHECKED_BYTES, 0)) as stream:
        return zlib.crc32(stream.read(min(end, _CHECKED_BYTES)))


def _checked(bookmark: Bookmark | None, file: SourceFile, status: os.stat_result) -> Bookmark | None:
    """None unless the file has only grown. A bookmark at the end of a record moves to the end of its line."""
    # A reader goes by a file's first records, so those must all have been there.
    if not (bookmark and bookmark.status) or (bookmark.records < HEAD_RECORDS and status.st_size != bookmark.size):
        return None
    if stamp_of(bookmark.status) != stamp_of(status):
        has_grown = status.st_ino == bookmark.status.st_ino and status.st_size > bookmark.status.st_size
        if not has_grown or _checksum(file, bookmark.size) != bookmark.checksum:
            return None
    if not bookmark.lacks_newline:
        return bookmark
    with file.open(bookmark.size) as stream:
        rest = stream.readline()
    if rest.strip(b" \t\r\n"):
        return None
    return (
        replace(bookmark, size=bookmark.size + len(rest), lacks_newline=False, status=None)
        if rest.endswith(b"\n")
        else bookmark
    )


def _records_after(start: Bookmark, document: Document, draft: SessionDraft) -> Generator[Json, None, Bookmark | None]:
    """Returns the bookmark after the last record. There is none if more bytes could change how that record reads."""
    session = draft.session
    first_warning = len(session.warnings)
    others_gaps, session.logged_gaps = session.logged_gaps, start.gaps  # so that this file's own can be told
    for warning in start.warnings:
        draft.at(warning.file, warning.line)
        draft.warn(warning.message)
    lines = _Lines(document.file, start)
    parser = document.parser(lines, draft, start.parser)
    later: Bookmark | None = start
    for count, record in enumerate(document.records(draft, parser), start.records + 1):
        yield record
        later = None
        if not lines.has_ended and parser.clean_line == lines.number and len(session.warnings) < LISTED_WARNINGS:
            noted = tuple(session.warnings[first_warning:]), session.logged_gaps
            later = Bookmark(start.made, lines.size, lines.lacks_newline, count, parser.state, *noted)
    session.logged_gaps = tuple(dict.fromkeys(others_gaps + session.logged_gaps))
    return later


class _Lines:
    """The lines after a bookmark, and how far they have been read."""

    def __init__(self, file: SourceFile, start: Bookmark) -> None:
        self._file = file
        self.size, self.number = start.size, start.parser.line
        self.lacks_newline, self.has_ended = start.lacks_newline, False

    def __iter__(self) -> Iterator[bytes]:
        """Stops at a line that is still being written, even if more of it arrives meanwhile."""
        with self._file.open(self.size) as stream:
            while not self.lacks_newline and (line := stream.readline()):
                self.size, self.number = self.size + len(line), self.number + 1
                self.lacks_newline = not line.endswith(b"\n")
                yield line
        self.has_ended = True
