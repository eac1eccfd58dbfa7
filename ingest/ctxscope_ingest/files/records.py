"""Finds the JSON records in lines of text: one a line, pretty-printed, concatenated, in an array or after a prefix."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from pydantic_core import from_json

from ctxscope_ingest.limits import MAX_DEPTH
from ctxscope_ingest.reading.carryover import ParserState
from ctxscope_ingest.reading.fields import Json, decoded, dicts, is_too_deep

Record = tuple[int, Json]
"""A record with the line on which it starts."""

_OPENING = re.compile(r'\{\s*(?:["}]|\Z)|\[\s*(?:[\[{]|\Z)')
_SEPARATORS = " \t\r\n,[]\ufeff\x1e\x00\x1a"
_ESCAPES = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_UNFINISHED_WORD = re.compile(r"[\w.+\\-]{0,6}\s*")
_MAX_BLANK_LINES = 1_000_000
"""Further blank lines in a row count as faults, so that we give up on a file that holds nothing else."""
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_CUT_OFF = "is cut off"
_decode = json.JSONDecoder().raw_decode


class _Broken(Exception):  # noqa: N818
    """A record cannot be decoded; the argument says why."""


class RecordParser:
    """Parses clean lines with pydantic's fast parser. A line that it refuses goes to the standard `json` module."""

    def __init__(
        self, lines: Iterable[bytes], warn: Callable[[int, str], None], start: ParserState | None = None
    ) -> None:
        start = start or ParserState()
        self._lines = enumerate(lines, start.line + 1)
        self._unread: deque[tuple[int, bytes]] = deque()
        self._warn = warn
        self._once = start.warned
        self._in_array = start.in_array
        self._found_any = start.line > 0
        self.clean_line = start.line
        """The latest line that held one whole record and nothing else."""
        self.is_cut = False
        """Whether the lines end in the middle of a record. It is known once they have all been read."""

    @property
    def state(self) -> ParserState:
        return ParserState(self.clean_line, self._once, self._in_array)

    def __iter__(self) -> Iterator[Record]:
        last_written = self.clean_line
        while numbered := self._unread.popleft() if self._unread else next(self._lines, None):
            number, line = numbered
            if line.isspace():
                if number - last_written > _MAX_BLANK_LINES:
                    self._warn(number, "skipped one of very many blank lines")
                continue
            last_written, self.is_cut = number, False
            try:
                value = from_json(line, cache_strings="keys")
            except ValueError:
                yield from self._untidy(number, line)
                continue
            if type(value) is dict:
                self._found_any, self.clean_line = True, number
                yield number, value
            else:
                yield from self._records_in(number, value)

    def _next_line(self) -> tuple[int, bytes] | None:
        return self._unread.popleft() if self._unread else next(self._lines, None)

    def _warn_once(self, number: int, message: str) -> None:
        if message not in self._once:
            self._once |= {message}
            self._warn(number, message)

    def _text(self, number: int, line: bytes) -> str:
        try:
            text = line.decode()
        except UnicodeDecodeError:
            self._warn_once(number, "bytes that are not UTF-8 were replaced, here and on any later line")
            text = line.decode(errors="replace")
        if "\\ud" in text or "\\uD" in text:
            return _ESCAPES.sub(lambda escape: "\\ufffd" if escape[1] else escape[0], text)
        return text

    def _records_in(self, number: int, value: object) -> Iterator[Record]:
        if not isinstance(value := decoded(value), list | dict):
            self._warn(number, "skipped a value that is not a JSON object")
        elif isinstance(value, dict):
            self._found_any = True
            yield number, value
        elif self._is_one_of_many_conversations(value):
            yield from self._records_in(number, {"messages": value})
        else:
            for item in value:
                yield from self._records_in(number, {"messages": item} if isinstance(item, list) else item)

    def _is_one_of_many_conversations(self, items: list[object]) -> bool:
        if self._in_array:
            return True
        if not any("role" in item or "type" in item for item in dicts(items)):
            return False
        while (following := self._next_line()) and not following[1].strip():
            pass
        if following:
            self._unread.appendleft(following)
        return self._found_any or bool(following and following[1].lstrip().startswith(b"["))

    def _untidy(self, number: int, line: bytes) -> Iterator[Record]:
        text, position = self._text(number, line), 0
        while opening := _OPENING.search(text, position):
            start = opening.start()
            prefix = text[position:start].strip(_SEPARATORS)
            self._in_array &= bool(prefix) or "]" not in text[position:start]
            if text[start] == "[" and not self._in_array and not self._found_any and not _is_whole(text, start):
                # Stepping into a file's outer array gives each element its own line, and saves those before a cut.
                self._in_array, position = True, start + 1
                self._note_prefix(number, prefix)
                continue
            first_line = number
            try:
                value, number, text, position = self._value(number, text, start)
            except _Broken as broken:
                self.is_cut = broken.args == (_CUT_OFF,)
                others = ", and the rest of its line" if position and not self.is_cut else ""
                self._warn(first_line, f"skipped a record that {broken}{others}")
                return
            if prefix and not _OPENING.match(rest := text[position:].lstrip()) and rest.strip(_SEPARATORS):
                self._warn(first_line, "skipped a line that is not valid JSON")
                return
            self._note_prefix(first_line, prefix)
            yield from self._records_in(first_line, value)
        rest = text[position:]
        self._in_array &= "]" not in rest
        if rest.strip(_SEPARATORS):
            self._warn(number, "skipped text that is not JSON")

    def _note_prefix(self, number: int, prefix: str) -> None:
        if prefix:
            self._warn_once(number, "ignored the text before the JSON, here and on any later line")

    def _value(self, number: int, text: str, start: int) -> tuple[object, int, str, int]:
        """Returns the value at `start`, the number and text of the line where it ends, and the position of its end."""
        taken: list[tuple[int, bytes]] = []
        first, inside = text, 0
        while True:
            try:
                value, end = _decode(text, start)
                break
            except json.JSONDecodeError as error:
                is_unfinished = error.pos >= len(text.rstrip())
                if taken and _is_open_too_deep(text[start : error.pos]):
                    # From Python 3.12 on, the parser itself goes thousands of levels down before it gives up.
                    passed = len(taken) if is_unfinished else max(text.count("\n", start, error.pos) - 1, 0)
                    self._skip_rest_of_record(first, taken[passed:])
                    raise _Broken(_TOO_DEEP) from error
                if is_unfinished and (more := self._take(len(text) - start)):
                    inside = len(taken)
                    taken += more
                    text += "".join(self._text(*numbered) for numbered in more)
                    continue
                if (salvaged := self._salvage(number, text, start, error)) is not None:
                    return salvaged, number, "", 0
                self._skip_rest_of_record(first, taken)
                raise _Broken(_fault(error, number, is_unfinished)) from error
            except (RecursionError, ValueError) as error:
                # Reading again the lines that are known to lie inside it would take quadratic time.
                self._skip_rest_of_record(first, taken[inside:])
                raise _Broken(_TOO_DEEP if isinstance(error, RecursionError) else "has an overlong number") from error
        used = text.count("\n", start, end) if taken else 0
        self._unread.extendleft(reversed(taken[used:]))
        if is_too_deep(value):
            raise _Broken(_TOO_DEEP)
        if not taken:
            return value, number, text, end
        return value, number + used, text[end : text.find("\n", end) + 1 or None], 0

    def _take(self, size: int) -> list[tuple[int, bytes]]:
        """Reads on for at least this many bytes. Doubling the text at each try keeps the total work linear."""
        lines = []
        while size > 0 and (numbered := self._next_line()):
            lines.append(numbered)
            size -= len(numbered[1])
        return lines

    def _salvage(self, number: int, text: str, start: int, error: json.JSONDecodeError) -> object | None:
        """Reads what it can of a file that holds a single JSON document and was cut off while being written."""
        if self._found_any or self._in_array or "\n" in text[error.pos :].rstrip():
            return None
        if following := self._next_line():
            self._unread.appendleft(following)
            return None
        try:
            value: object = from_json(text[start:].rstrip(), allow_partial=True)
        except ValueError:
            return None
        if not _is_cut_short(error):
            return None
        self._warn(number + error.lineno - 1, "the file is cut off here; what precedes the cut was read")
        self.is_cut = True
        return value

    def _skip_rest_of_record(self, first: str, taken: list[tuple[int, bytes]]) -> None:
        """Skips the remaining lines of a broken pretty-printed record, so that they are not mistaken for records."""
        self._unread.extendleft(reversed(taken))
        if not taken:
            return
        indent = len(first) - len(first.lstrip())
        while numbered := self._next_line():
            body = numbered[1].lstrip()
            if body and len(numbered[1]) - len(body) <= indent and not body.startswith((b"}", b"]", b'"')):
                self._unread.appendleft(numbered)
                return


def _is_whole(text: str, start: int) -> bool:
    """Whether the value at `start` ends on this line. One nested too deeply does, so that all of it is refused."""
    try:
        _decode(text, start)
    except json.JSONDecodeError:
        return False
    except (RecursionError, ValueError):
        pass
    return True


def _is_open_too_deep(text: str) -> bool:
    """Whether unfinished JSON is open past the depth limit. Removing its strings is slow, so that is done last."""

    def depth(part: str) -> int:
        return sum(map(part.count, "[{")) - sum(map(part.count, "]}"))

    return depth(text) > MAX_DEPTH and depth(_STRING.sub("", text)) > MAX_DEPTH


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or bool(_UNFINISHED_WORD.fullmatch(error.doc, error.pos))


def _fault(error: json.JSONDecodeError, number: int, is_unfinished: bool) -> str:
    if is_unfinished or _is_cut_short(error):
        return _CUT_OFF
    place = f"column {error.colno}" if error.lineno == 1 else f"line {number + error.lineno - 1}"
    return f"is not valid JSON ({error.msg.removesuffix(' at').lower()} at {place})"
