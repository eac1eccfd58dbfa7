"""Writes a thread of a followed session from where the last read left it, unless a line has changed its past."""

from dataclasses import dataclass

from ctxscope_ingest.formats.claude_code.lines import Log, LogLine, Response
from ctxscope_ingest.formats.claude_code.writer import LogWriter
from ctxscope_ingest.reading.carryover import Carryover
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.growing import GrowingThread


@dataclass(frozen=True, slots=True)
class _Checkpoint:
    writer: LogWriter
    thread: GrowingThread
    lines: list[LogLine]
    responses: int
    """How many the writer has reached."""
    fingerprint: object
    calls: int


def write_what_is_new(log: Log, started: ThreadDraft, calls: list[Response], carryover: Carryover) -> ThreadDraft:
    """Returns the thread that has taken the place of `started`."""
    key, called = (log.file, started.thread.id), frozenset(calls)
    last = carryover.threads.pop(key, None)
    if isinstance(last, _Checkpoint) and _can_go_on(last, log, called):
        writer, thread = last.writer, last.thread
        thread.go_on(started)
        writer.grow(log, called, len(last.lines))
    else:
        thread = GrowingThread(started, carryover.id_ranges)
        writer = LogWriter(log, thread, called)
    # The newest response may get more lines. A fork's inherited lines are another log's, whose changes are not seen.
    if len(calls) > 1 and calls[-2].usage and writer.tree.is_linked and not log.inherited:
        writer.write(until=calls[-2])
        fork, reached = thread.fork(writer), list(log.responses.values()).index(calls[-2]) + 1
        assert isinstance(fork.thread, GrowingThread)
        carryover.threads[key] = _Checkpoint(
            fork, fork.thread, _without_added_reply(log.lines), reached, _fingerprint(log, called, reached), len(calls)
        )
    writer.write()
    return thread


def _can_go_on(last: _Checkpoint, log: Log, calls: frozenset[Response]) -> bool:
    has_same_lines = log.lines[: len(last.lines)] == last.lines
    # A call that another file turns out to have is no call here, so the place to stop may have moved back.
    return (
        last.thread.can_go_on
        and has_same_lines
        and _fingerprint(log, calls, last.responses) == last.fingerprint
        and len(calls) >= last.calls
    )


def _without_added_reply(lines: list[LogLine]) -> list[LogLine]:
    """A sub-agent's last reply may be taken from its parent's tool result, which each read does anew."""
    return lines if lines[-1].uuid else lines[:-1]


def _fingerprint(log: Log, calls: frozenset[Response], count: int) -> object:
    """It differs if anything about the first lines or responses does. A response's usage changes only with a line."""
    responses = list(log.responses.values())[:count]
    return log.amendments, [(len(each.lines), each.suffix, each in calls) for each in responses]
