"""Tells which response an assistant line is part of. Its id usually says, but a gateway may give all replies one id."""

from collections import Counter
from operator import attrgetter

from ctxscope_ingest.formats.claude_code.lines import LinePart, Log, LogLine, Response
from ctxscope_ingest.reading.history.live_branches import ROOT

_REWRITE_REACH = 100


class ResponseIndex:
    """The responses of one log."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._latest: dict[str, Response] = {}
        self._by_input: dict[tuple[str, int], Response] = {}
        self._last_seen: dict[Response, int] = {}
        self._last_user_line = self._last_prompt = -1
        self._above: dict[str, int] = {}
        """The position of the response that each line belongs to or follows."""
        self._above_latest = ROOT

    def place(self, line: LogLine) -> None:
        """Takes each line once it is read. One whose parent is missing continues the line before."""
        above = ROOT if line.is_root and line.opens_turn else self._above.get(line.parent, self._above_latest)
        if response := line.response:
            if line is response.lines[0]:
                response.follows = above
            above = response.position
        self._above_latest = above
        if line.uuid:
            self._above[line.uuid] = above

    def note_user_line(self, line: LogLine) -> None:
        self._last_user_line = len(self._log.lines)
        if line.opens_turn:
            self._last_prompt = self._last_user_line

    def add(self, line: LogLine, name: str, size: int, parts: list[LinePart]) -> Response:
        """Puts the line in its response, which may be new. `size` is the input that the line records, or 0."""
        response = self._latest.get(name)
        if response and self._has_ended(response, size, parts):
            earlier = self._by_input.get((name, size))
            response = earlier if earlier and not _new_parts(earlier, parts) else None
        if response is None:
            response = self._latest[name] = Response(name, len(self._log.responses))
            self._log.responses[f"{len(self._log.responses)} {name}"] = response
        line.response, line.parts = response, _new_parts(response, parts)
        response.lines.append(line)
        self._by_input[name, size], self._last_seen[response] = response, len(self._log.lines)
        return response

    def _has_ended(self, response: Response, size: int, parts: list[LinePart]) -> bool:
        """Tool results can fall between the lines of one response, but those lines all record the same input."""
        seen = self._last_seen[response]
        if self._last_user_line < seen:
            return bool(response.is_final and response.usage and size and size != response.usage.input)
        is_new_answer = self._last_prompt > seen and bool(_new_parts(response, parts))
        if response.usage and (size or response.is_final):
            return size != response.usage.input or (is_new_answer and response.is_final)
        return is_new_answer


def _new_parts(response: Response, parts: list[LinePart]) -> tuple[LinePart, ...]:
    """Some clients write a response again under new uuids."""
    for line in response.lines[-_REWRITE_REACH:]:
        for earlier in line.parts:
            if earlier in parts:
                parts = [part for part in parts if part != earlier]
    return tuple(parts)


def rename_shared_ids(logs: list[Log]) -> None:
    """Adds its first line's uuid to an id that names several responses, so that none is taken for a copy of another."""
    shared: set[str] = set()
    for log in logs:
        names = Counter(map(attrgetter("name"), log.responses.values()))
        if len(names) < len(log.responses):
            shared.update(name for name, count in names.items() if count > 1)
    for log in logs:
        for response in log.responses.values():
            if response.name in shared:
                response.suffix = f" {response.lines[0].uuid or response.lines[0].number}"
            else:
                response.suffix = ""
