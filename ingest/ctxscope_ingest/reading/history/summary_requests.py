"""A request that wrote a summary, where the log has its usage but not its text."""

from ctxscope_ingest.model import Thread, ThreadKind
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.history.subagents import attach
from ctxscope_ingest.reading.messages import Message, MessageWriter


def log_summary_request(parent: ThreadDraft, reply: Message, *, of_branch: bool = False) -> Thread | None:
    """Gives the request a thread of its own, after the parent's latest call. Without usage there is nothing to log."""
    if reply.usage is None:
        return None
    # A replay that avoids a compaction drops its request, but a branch is summarised in any case.
    kind: ThreadKind = "subagent" if of_branch else "compaction"
    thread = parent.session.thread("summary", title="Branch summary" if of_branch else "Compaction summary", kind=kind)
    thread.add(thread.block("history", "harness", "Conversation to summarise", None, tokens=reply.usage.input))
    MessageWriter(thread).write(reply)
    attach(thread, parent, kind=kind)
    thread.thread.parent_call = len(parent.calls) or None
    thread.thread.logged_window = parent.thread.logged_window
    return thread.thread
