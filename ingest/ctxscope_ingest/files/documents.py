"""A file as readers see it: a stream of JSON records."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ctxscope_ingest.errors import InputError
from ctxscope_ingest.files.kinds import START_BYTES
from ctxscope_ingest.files.records import RecordParser
from ctxscope_ingest.files.sources import Bundle
from ctxscope_ingest.files.streams import SourceFile
from ctxscope_ingest.reading.carryover import ParserState
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.fields import Json, as_time, decoded

HEAD_RECORDS = 50
_HEAD_BYTES = 4 << 20
_HEAD_FAULTS = 1_000
_CLOCK = re.compile(r"\d[:/.-]\d\d")
_TIME_KEYS = ("timestamp", "time", "ts", "created_at")


@dataclass(eq=False)
class Document:
    file: SourceFile
    bundle: Bundle = field(repr=False)
    _first_fault: tuple[int, str] | None = None

    @property
    def name(self) -> str:
        return self.file.name

    @cached_property
    def head(self) -> list[Json]:
        """The first records: enough to tell the format, without reading a long file."""
        head: list[Json] = []
        faults = size = 0

        def note(line: int, message: str) -> None:
            nonlocal faults
            faults += 1
            if self._first_fault is None or "skipped a record" not in self._first_fault[1]:
                self._first_fault = line, message

        def measured(line: bytes) -> bool:
            nonlocal size
            size += len(line)
            return faults < _HEAD_FAULTS

        for _, record in RecordParser(itertools.takewhile(measured, self.file.lines()), note):
            head.append(record)
            if len(head) == HEAD_RECORDS or (size > _HEAD_BYTES and len(head) > 4):
                break
        return head

    def release(self) -> None:
        """Frees `head`, which is read again if it is needed."""
        vars(self).pop("head", None)

    def parser(self, lines: Iterable[bytes], draft: SessionDraft, start: ParserState | None = None) -> RecordParser:
        """A parser of these lines of the file, which tells the draft how far it is and what it skips."""

        def warn(line: int, message: str) -> None:
            draft.at(self.name, line)
            draft.warn(message)

        return RecordParser(map(draft.note_read, lines) if draft.options.progress else lines, warn, start)

    def records(self, draft: SessionDraft, parser: RecordParser | None = None) -> Iterator[Json]:
        """Yields every record, or those that `parser` has left. It keeps the draft's file and line up to date."""
        parser = parser or self.parser(self.file.lines(), draft)
        name = self.name
        times_to_check = 0 if parser.clean_line else HEAD_RECORDS
        for line, record in parser:
            draft.file, draft.line = name, line
            if times_to_check:
                times_to_check -= 1
                if time := _unreadable_time(record):
                    draft.warn(f"times such as {time[:40]!r} are ambiguous and were left out; write them in ISO 8601")
                    times_to_check = 0
            yield record
        if parser.is_cut or self.file.is_cut:
            draft.lacks("end")
        if self.file.is_cut:
            draft.warn("the compressed file is cut off; what precedes the cut was read")

    def sibling(self, relative_name: str) -> Document | None:
        """A file named relative to this one's folder, if it is among what the user gave."""
        file = self.bundle.get(posixpath.join(posixpath.dirname(self.name), relative_name))
        return Document(file, self.bundle) if file else None

    def sibling_value(self, relative_name: str, draft: SessionDraft) -> object:
        """The one JSON value in a small file beside this one. None if there is no such file, or it is damaged."""
        if (other := self.sibling(relative_name)) is None:
            return None
        value = decoded(b"".join(other.file.lines()).decode("utf-8-sig", errors="replace"))
        if isinstance(value, str):
            draft.at(other.name, None)
            draft.warn("left out: it is not valid JSON")
            return None
        return value

    def no_records_error(self) -> InputError:
        """The error that explains why the file has no records."""
        if self._first_fault and "skipped a record" in self._first_fault[1]:
            line, message = self._first_fault
            return InputError(self.name, f"this is not a readable transcript: {message}.", line)
        start = self.file.start(START_BYTES)
        if not start.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe\0[]"):
            cause = "it is empty"
        elif b"{'" in start:
            cause = "it holds Python dictionaries rather than JSON, so write them with json.dumps"
        else:
            cause = "it holds no JSON records"
        return InputError(self.name, f"this is not a transcript: {cause}.")


def folder_of_calls(document: Document) -> str:
    """A session key for logs that keep each call in a file of its own: such files in one folder are one session."""
    return f"{posixpath.dirname(document.name)}/" if len(document.head) == 1 else document.name


def in_natural_order(documents: Iterable[Document]) -> list[Document]:
    """Sorts the numbers in names by value, so that call-2.json comes before call-10.json."""
    return sorted(documents, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), each.name))


def _unreadable_time(record: Json) -> str | None:
    written = (record.get(key) for key in _TIME_KEYS)
    return next((time for time in written if isinstance(time, str) and _CLOCK.search(time) and not as_time(time)), None)
