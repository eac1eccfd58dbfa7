"""A part of a session as a session of its own: one thread, or the first calls."""

from dataclasses import replace

from ctxscope_ingest.model import Add, Call, Session


def focus(session: Session, thread_id: str | None) -> Session:
    """A session with only this thread, first, and the sub-agents that it started. None keeps every thread."""
    if thread_id is None:
        return session
    root = session.thread(thread_id)
    threads = {root.id: replace(root, parent=None, parent_call=None, parent_tool_call_id=None)}
    for thread in session.threads:
        if thread.parent in threads:
            threads[thread.id] = thread
    if len(threads) == len(session.threads):
        return session
    recording = session.recording
    if recording and any(thread.id == root.id for thread in recording.threads):
        recording = focus(recording, root.id)
    return replace(session, threads=list(threads.values()), recording=recording)


def beginning(recording: Session, characters: int) -> Session:
    """The first thread as it stood at the call by which this much text had entered it, without its sub-agents."""
    log, left = [], characters
    for entry in recording.main.log:
        log.append(entry)
        if type(entry) is Add:
            left -= len(entry.block.text or "")
        elif type(entry) is Call and left <= 0:
            break
    return replace(recording, threads=[replace(recording.main, log=log)])
