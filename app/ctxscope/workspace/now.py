"""The use case behind `ctxscope now`: from a path, or the current project, to the advice."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from ctxscope.analysis.now import Now
from ctxscope.workspace.open_session import OpenSession
from ctxscope.workspace.opening import SAMPLE_PREFIX, reader_of
from ctxscope_ingest.errors import InputError
from ctxscope_ingest.files.projects import newest_in_project
from ctxscope_ingest.latest import load_latest
from ctxscope_ingest.model import NO_TIME, Session
from ctxscope_ingest.options import ReadOptions


def find_session(given: str | None) -> str:
    """With no path, or with a folder that an agent has worked in, it is that project's newest session."""
    folder = Path(given or ".").expanduser()
    if folder.is_dir() and (found := newest_in_project(folder, is_exact=given is not None)):
        return str(found)
    if given is None:
        cause = "no agent has saved a session for this project. Run this where the agent works, or give a transcript."
        raise InputError(str(folder.resolve()), cause)
    return given


def open_now(path: str, options: ReadOptions, thread: str | None = None) -> Now:
    """A sub-agent's thread needs the whole session."""
    reader = reader_of(path) if thread or path.startswith(SAMPLE_PREFIX) else partial(load_latest, path)
    opened = OpenSession.open(reader, options, thread)
    opened.thread = thread or _latest_conversation(opened.recording.session)
    return Now(opened.recording, datetime.now(UTC))


def _latest_conversation(session: Session) -> str | None:
    """A recorder's log can hold many. One of a single call is more often a side request, such as for a title."""
    others = (each for each in session.threads[1:] if each.kind == "conversation" and len(each.calls) > 1)
    latest = max((session.main, *others), key=lambda each: (each.calls[-1].time or NO_TIME, each.calls[-1].line or 0))
    return None if latest is session.main else latest.id
