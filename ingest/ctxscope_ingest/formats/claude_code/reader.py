"""Reads the files of one session into threads, and ties each sub-agent to the call that started it."""

from bisect import bisect_right
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from pathlib import PureWindowsPath

from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.files.resuming import resume
from ctxscope_ingest.formats.base import Format
from ctxscope_ingest.formats.claude_code.following import write_what_is_new
from ctxscope_ingest.formats.claude_code.forks import inherit, split_live_branches
from ctxscope_ingest.formats.claude_code.layout import companions, detect, session_key, stem
from ctxscope_ingest.formats.claude_code.lines import Log, Response, TextPart, ToolCall
from ctxscope_ingest.formats.claude_code.progress import progress_logs
from ctxscope_ingest.formats.claude_code.responses import rename_shared_ids
from ctxscope_ingest.formats.claude_code.scanner import FileScanner, ScannedFile
from ctxscope_ingest.formats.claude_code.writer import LogWriter
from ctxscope_ingest.model import ThreadKind
from ctxscope_ingest.reading.draft import SessionDraft, ThreadDraft
from ctxscope_ingest.reading.fields import as_text, dig
from ctxscope_ingest.reading.history.live_branches import switching_warning
from ctxscope_ingest.reading.history.subagents import report_missing

_COMPACTION_AGENT = "acompact"


@dataclass(frozen=True, slots=True)
class _Launch:
    """A tool call that may have started a sub-agent."""

    log: Log
    response: Response
    call: ToolCall


def read(documents: list[Document], draft: SessionDraft) -> None:
    scans = [_scan(document, draft) for document in documents]
    scans.sort(key=lambda scan: (scan.logs[0].agent is not None or not scan.logs[0].responses, scan.logs[0].is_echo))
    rename_shared_ids([log for scan in scans for log in (*scan.logs, *scan.progress)])
    logs = [branch for scan in scans for log in scan.logs if log.responses for branch in _branches(log, draft)]
    partial = progress_logs(scans, logs, draft.warn)
    logs += partial
    launched = {agent: call_id for scan in reversed(scans) for agent, call_id in scan.launches.items()}
    launches = _match_launches(logs, launched)
    threads = _Threads(draft, has_usage=any(each.usage for log in logs for each in log.responses.values()))
    for log in _parents_first(logs, launches):
        threads.write(log, launches.get(log))
    _report_partial(partial, draft)
    _describe(scans[0], draft)
    found = {name for log in logs for name in (log.agent, log.parent_tool_call_id)}
    found.update(scan.logs[0].agent for scan in scans)
    missing = [agent for agent, call in launched.items() if not found & {agent, call}]
    report_missing(draft, scans[0].logs[0].file, missing)


def _scan(document: Document, draft: SessionDraft) -> ScannedFile:
    scanner, records = resume(document, draft, lambda: FileScanner(document, draft))
    scan = scanner.scan(records, draft)
    own = scan.logs[0]
    own.title = scan.title
    if own.agent and (meta := document.sibling(f"{stem(document)}.meta.json")) and meta.head:
        own.parent_tool_call_id = as_text(meta.head[0].get("toolUseId")) or None
        own.title = _agent_title(meta.head[0].get("agentType"), meta.head[0].get("description"))
    return scan


def _branches(log: Log, draft: SessionDraft) -> list[Log]:
    branches = split_live_branches(log)
    if len(branches) > 1:
        draft.at(log.file, None)
        draft.warn(switching_warning(len(branches)))
    return branches


def _report_partial(logs: list[Log], draft: SessionDraft) -> None:
    if logs:
        draft.lacks("subagent_calls")
        draft.at(logs[0].file, None)
        count = "1 sub-agent was" if len(logs) == 1 else f"{len(logs)} sub-agents were"
        draft.warn(f"{count} read from progress records, which may omit calls; the subagents folder has them all")


def _agent_title(agent_type: object, description: object) -> str:
    return ": ".join(filter(None, (as_text(agent_type), as_text(description))))


def _brief(log: Log) -> str | None:
    parts = (part for line in log.lines for part in line.parts if isinstance(part, TextPart))
    return next((part.text for part in parts if part.role == "user"), None)


def _match_launches(logs: list[Log], launched: dict[str, str]) -> dict[Log, _Launch]:
    """Matches sub-agents to tool calls by id, or else by their prompt, which is all that version 1 logs."""
    by_id: dict[str, _Launch] = {}
    by_prompt: dict[str | None, deque[_Launch]] = defaultdict(deque)
    named = {log: log.parent_tool_call_id or launched.get(log.agent, log.agent) for log in logs if log.agent}
    for launch in _possible_launches(logs, set(named.values())) if named else ():
        first = by_id.setdefault(launch.call.id, launch)
        if prompt := as_text(dig(launch.call.arguments, "prompt")):
            by_prompt[prompt].append(first)
    matches = {}
    for log, call_id in named.items():
        alike = by_prompt[_brief(log)]
        if found := by_id.get(call_id) or (alike.popleft() if alike else None):
            matches[log], log.parent_tool_call_id = found, found.call.id
    return matches


def _possible_launches(logs: list[Log], ids: set[str]) -> list[_Launch]:
    return [
        _Launch(log, response, part)
        for log in logs
        for response in log.responses.values()
        for line in response.lines
        for part in line.parts
        if type(part) is ToolCall and (part.id in ids or (type(part.arguments) is dict and "prompt" in part.arguments))
    ]


def _parents_first(logs: list[Log], launches: dict[Log, _Launch]) -> list[Log]:
    """Puts conversations first, then sub-agents by depth and starting time. An echo comes after its original."""

    def order(log: Log) -> tuple[int, bool, float]:
        ancestors = {log}
        eldest = log
        while eldest in launches and launches[eldest].log not in ancestors:
            eldest = launches[eldest].log
            ancestors.add(eldest)
        depth = len(ancestors) - (eldest.agent is None)
        start = next((line.time.timestamp() for line in log.lines if line.time), 0.0)
        return depth, log.is_echo, start

    return sorted(logs, key=order)


class _Threads:
    def __init__(self, draft: SessionDraft, *, has_usage: bool) -> None:
        self._draft, self._has_usage = draft, has_usage
        self._written: dict[Log, ThreadDraft] = {}
        self._call_numbers: dict[Response, int] = {}
        self._main: ThreadDraft | None = None
        self._main_times: list[tuple[datetime, int]] = []

    def write(self, log: Log, launch: _Launch | None) -> None:
        calls = [response for response in log.responses.values() if self._is_new_call(log, response)]
        if not calls:
            return
        self._call_numbers |= {response: number for number, response in enumerate(calls, 1)}
        kind = self._kind(log)
        name = f"agent-{log.agent}" if log.agent and self._draft.threads else None
        thread = self._draft.thread(name, title=self._title(log, launch), kind=kind)
        self._inherit(log, launch, thread)
        if carryover := self._draft.carryover:
            thread = write_what_is_new(log, thread, calls, carryover)
        else:
            LogWriter(log, thread, frozenset(calls)).write()
        self._written[log] = thread
        thread.state_window(log.stated.window)
        if log.stated.tables:
            thread.hints.startup = max((table.items for table in log.stated.tables), key=len)
        if kind != "conversation":
            self._link(thread, launch)
        elif self._main is None and log.agent is None:
            self._main = thread
            self._main_times = sorted((call.time, call.number) for call in thread.calls if call.time)

    def _inherit(self, log: Log, launch: _Launch | None, thread: ThreadDraft) -> None:
        """A fork's file only points at the conversation that its first call began with."""
        if log.forked_at is not None:
            parents = [launch.log] if launch else [each for each in self._written if each.agent is None]
            thread.thread.begins_midway = not any(inherit(log, parent, log.forked_at) for parent in parents)

    def _is_new_call(self, log: Log, response: Response) -> bool:
        """A response that a resume or a fork copied is history here; it was billed where it first appeared."""
        if response.usage is None:
            if self._has_usage:
                self._draft.at(log.file, response.lines[0].number)
                self._draft.warn("this response records no input, so it is kept as content but not counted as a call")
                self._draft.lacks("usage")
            return not self._has_usage
        key = response.id, response.usage.input
        is_new = key not in self._draft.billed
        self._draft.billed.add(key)
        return is_new

    def _kind(self, log: Log) -> ThreadKind:
        if log.agent is None or self._main is None:
            return "conversation"
        return "compaction" if log.agent.startswith(_COMPACTION_AGENT) else "subagent"

    def _title(self, log: Log, launch: _Launch | None) -> str:
        if log.title or log.agent is None:
            return self._draft.shared(log.title)
        if launch:
            arguments = launch.call.arguments
            return self._draft.shared(_agent_title(dig(arguments, "subagent_type"), dig(arguments, "description")))
        if log.agent.startswith(_COMPACTION_AGENT):
            return "Compaction request"
        return "Warm-up" if _brief(log) == "Warmup" else ""

    def _link(self, child: ThreadDraft, launch: _Launch | None) -> None:
        thread = child.thread
        if launch and (parent := self._written.get(launch.log)) and parent is not child:
            thread.parent, thread.parent_tool_call_id = parent.thread.id, launch.call.id
            thread.parent_call = self._call_numbers.get(launch.response)
        elif self._main:
            thread.parent = self._main.thread.id
            start = child.calls[0].time
            if start and (earlier := bisect_right(self._main_times, start, key=itemgetter(0))):
                thread.parent_call = self._main_times[earlier - 1][1]


def _describe(scan: ScannedFile, draft: SessionDraft) -> None:
    session = draft.session
    if session.session_id is None:
        session.session_id = draft.shared(scan.session_id) or None
        session.title = draft.shared(scan.title) or None
        session.project = draft.shared(PureWindowsPath(scan.folder).name) or None
        session.agent_version = draft.shared(scan.version) or None


FORMAT = Format("claude-code", detect, read, session_key, companions)
