"""Codex CLI rollouts. A sub-agent has a file of its own, and so has what follows a revert."""

from collections import defaultdict
from dataclasses import replace

from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.formats.base import Format
from ctxscope_ingest.formats.codex import files
from ctxscope_ingest.formats.codex.following import replay_what_is_new
from ctxscope_ingest.formats.codex.lines import RolloutLine, read_lines
from ctxscope_ingest.formats.codex.rollout import Rollout
from ctxscope_ingest.reading.draft import SessionDraft, ThreadDraft
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, as_text, dig
from ctxscope_ingest.reading.history.subagents import attach, report_missing

_LINE_TYPES = ("session_meta", "response_item", "turn_context", "event_msg", "compacted")


def detect(document: Document) -> bool:
    head = document.head
    is_early_layout = {"id", "timestamp", "instructions"} <= head[0].keys() or head[0].get("record_type") == "state"
    return is_early_layout or any(line.get("type") in _LINE_TYPES and "payload" in line for line in head[:5])


def read(documents: list[Document], draft: SessionDraft) -> None:
    rollouts: dict[str, Rollout] = {}
    threads = _by_thread(documents)
    for own_id, own_files in threads:
        meta, parent = files.meta_of(own_files[0]), rollouts.get(files.parent_id(own_files[0]))
        thread = draft.thread(own_id if parent else None, title=_title(meta))
        file, lines = own_files[0].name, _lines(own_files, thread)
        if draft.carryover:
            rollouts[own_id] = replay_what_is_new(thread, file, meta, lines, draft.carryover)
        else:
            rollouts[own_id] = Rollout(thread, meta)
            rollouts[own_id].replay(file, lines)
        if parent:
            attach(rollouts[own_id].thread, parent.thread, parent.spawned.get(own_id, ""))
        elif draft.session.session_id is None:
            draft.session.session_id = own_id
            draft.session.project = as_text(meta.get("cwd")) or None
            draft.session.agent_version = as_text(meta.get("cli_version")) or None
    missing = [child for each in rollouts.values() for child in each.spawned if child not in rollouts]
    report_missing(draft, threads[0][1][0].name, missing)


def _by_thread(documents: list[Document]) -> list[tuple[str, list[Document]]]:
    """Each thread's files in the order in which they were begun. A parent comes before its sub-agents."""
    threads: dict[str, list[Document]] = defaultdict(list)
    for document in sorted(documents, key=lambda each: (_continues(each), as_text(each.head[0].get("timestamp")))):
        own_id = files.thread_id(document)
        # Any other second file of a thread repeats its history, and so cannot be read as its continuation.
        threads[own_id if own_id not in threads or _continues(document) else document.name].append(document)

    def depth(own_id: str) -> int:
        for level in range(files.MAX_DEPTH):
            if own_id not in threads or not (own_id := files.parent_id(threads[own_id][0])):
                return level
        return files.MAX_DEPTH

    return sorted(threads.items(), key=lambda thread: depth(thread[0]))


def _lines(own_files: list[Document], thread: ThreadDraft) -> list[RolloutLine]:
    lines = _earlier_history(own_files[0], thread, files.MAX_DEPTH)
    for index, document in enumerate(own_files):
        if index:
            lines.append(RolloutLine("revert", _base(document), document.name, 1))
        lines += read_lines(document, thread.session)
    return lines


def _earlier_history(document: Document, thread: ThreadDraft, depth_left: int) -> list[RolloutLine]:
    """A fork may point at its parent's file in place of copying it. Those lines are context, and no calls."""
    base, draft = _base(document), thread.session
    wanted, end = as_text(base.get("thread_id")), as_count(base.get("end_ordinal_exclusive"))
    if not wanted or not end:
        return []
    # A file's own id is the last in its name. What follows a revert has its thread's id before that.
    sources = [each for each in files.named_after(document, wanted) if f"{wanted}_" not in each.name]
    if not sources or not depth_left:
        thread.thread.begins_midway = True
        draft.at(document.name, 1)
        draft.warn("it continues a file that was not given, so the text of the earlier conversation is missing")
        return []
    lines = [*_earlier_history(sources[0], thread, depth_left - 1), *read_lines(sources[0], draft)]
    return [replace(line, inherited=True) for line in lines if line.ordinal < end]


def _base(document: Document) -> Json:
    return as_dict(files.meta_of(document).get("history_base"))


def _continues(document: Document) -> bool:
    """A revert to the very start has no history to point at, and shows only in the file's name."""
    return bool(_base(document)) or f"{files.thread_id(document)}_" in document.name


def _title(meta: Json) -> str:
    if meta.get("thread_source") == "guardian_review" or dig(meta, "source", "subagent", "other") == "guardian":
        return "Guardian review"
    return as_text(meta.get("agent_nickname") or dig(meta, "source", "subagent", "thread_spawn", "agent_path"))


FORMAT = Format("codex", detect, read, files.root_id, files.companions)
