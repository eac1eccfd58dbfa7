"""Writes a thread of a followed session from where the last read left it, unless a line has changed its past."""

from dataclasses import dataclass

from ctxscope_ingest.formats.codex.lines import RolloutLine
from ctxscope_ingest.formats.codex.rollout import Rollout, header_parts
from ctxscope_ingest.limits import LISTED_WARNINGS
from ctxscope_ingest.model import Gap, ReadWarning
from ctxscope_ingest.reading.carryover import Carryover
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.fields import Json
from ctxscope_ingest.reading.growing import GrowingThread
from ctxscope_ingest.reading.history.summary_requests import log_summary_request


@dataclass(frozen=True, slots=True)
class _Checkpoint:
    rollout: Rollout
    lines: list[RolloutLine]
    """The last is the call that it stopped before."""
    header: object
    warnings: list[ReadWarning]
    gaps: list[Gap]


def replay_what_is_new(
    started: ThreadDraft, file: str, meta: Json, lines: list[RolloutLine], carryover: Carryover
) -> Rollout:
    """The rollout's thread takes the place of `started`."""
    session, header = started.session.session, (file, meta, header_parts(meta, lines))
    key, first_warning, others_gaps = (file, started.thread.id), len(session.warnings), session.logged_gaps
    last = carryover.threads.pop(key, None)
    if isinstance(last, _Checkpoint) and _can_go_on(last, header, lines):
        rollout, done = _go_on(last, started), len(last.lines) - 1
    else:
        rollout, done = Rollout(GrowingThread(started, carryover.id_ranges), meta), 0
        rollout.begin(file, lines)
    # The newest call's usage may be logged a second time, with more in it.
    calls = [at for at in range(done, len(lines)) if lines[at].kind == "call" and not lines[at].inherited]
    if len(calls) > 1:
        rollout.read_until_call(lines[done : calls[-2] + 1])
        done = calls[-2]
        if len(session.warnings) < LISTED_WARNINGS:
            gaps = [gap for gap in session.logged_gaps if gap not in others_gaps]
            fork = _thread(rollout).fork(rollout)
            carryover.threads[key] = _Checkpoint(
                fork, lines[: done + 1], header, session.warnings[first_warning:], gaps
            )
    rollout.finish(lines[done:])
    return rollout


def _can_go_on(last: _Checkpoint, header: object, lines: list[RolloutLine]) -> bool:
    return _thread(last.rollout).can_go_on and header == last.header and lines[: len(last.lines)] == last.lines


def _thread(rollout: Rollout) -> GrowingThread:
    assert isinstance(rollout.thread, GrowingThread)
    return rollout.thread


def _go_on(last: _Checkpoint, started: ThreadDraft) -> Rollout:
    """Gives the new session all that the lines before the checkpoint gave the old one, beside the thread's log."""
    draft, thread = started.session, _thread(last.rollout)
    started.thread.title, started.thread.logged_window = thread.thread.title, thread.thread.logged_window
    thread.go_on(started)
    for warning in last.warnings:
        draft.at(warning.file, warning.line)
        draft.warn(warning.message)
    for gap in last.gaps:
        draft.lacks(gap)
    for line, reply, was in last.rollout.summary_requests:
        draft.at(line.file, line.number)
        if request := log_summary_request(thread, reply):
            request.parent, request.parent_call, request.logged_window = was.parent, was.parent_call, was.logged_window
    return last.rollout
