"""Streams one file's records into a log for each thread in it. No record is kept."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.formats.claude_code import bookkeeping, boundaries, content
from ctxscope_ingest.formats.claude_code.attachments import attachment_parts, snapshot_of
from ctxscope_ingest.formats.claude_code.layout import is_agent_file, stem
from ctxscope_ingest.formats.claude_code.lines import (
    LinePart,
    Log,
    LogLine,
    PromptSnapshot,
    TextPart,
    ThinkingStripped,
    ToolCall,
    ToolResult,
)
from ctxscope_ingest.formats.claude_code.responses import ResponseIndex
from ctxscope_ingest.formats.claude_code.usage import name_refusal, note_usage, passes_of
from ctxscope_ingest.model import ExtraPass
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.fields import (
    Json,
    as_count,
    as_dict,
    as_flag,
    as_role,
    as_text,
    as_time,
    dicts,
    dig,
)

_VERSIONS_THAT_SEND_PLANS = ("1.", "2.0.")
_EXIT = "<command-name>/exit<"


@dataclass(slots=True)
class ScannedFile:
    """What one file holds."""

    logs: list[Log]
    """The file's own thread first."""
    launches: dict[str, str] = field(default_factory=dict)
    """The id of the tool call that started each sub-agent, by the agent's id."""
    reports: dict[str, Json] = field(default_factory=dict)
    """The reply that ended each sub-agent's work, as its parent logs it, by the id of the tool call."""
    progress: list[Log] = field(default_factory=list)
    """The sub-agents that its progress records show."""
    title: str = ""
    session_id: str = ""
    folder: str = ""
    version: str = ""


class FileScanner:
    def __init__(self, document: Document, draft: SessionDraft) -> None:
        self._document, self._draft = document, draft
        agent = stem(document).removeprefix("agent-") if is_agent_file(document) else None
        self._own = Log(document.name, agent)
        self._scan = ScannedFile([self._own])
        self._logs_by_uuid: dict[str, Log] = {}
        self._inline: dict[str, Log] = {}
        self._responses: dict[Log, ResponseIndex] = {self._own: ResponseIndex(self._own)}
        self._results: dict[str, ToolResult] = {}
        self._progress: FileScanner | None = None
        """Reads the records that progress records wrap."""
        self._refusals: dict[Log, object] = {}
        """The category of a refusal notice that came before its response."""
        self._passes: list[ExtraPass] = []
        self._billing: tuple[object, ...] = ()
        """What the latest assistant line said of its usage, which the next one mostly repeats."""
        self._amendments = 0
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        """Version 1's titles, by the last line that each covers, which may be in another session."""
        self._skills: dict[str, str] = {}
        """The skill that each Skill call names, by the call's id."""
        self._commands: dict[Log, str] = {}
        """The slash command or skill whose body may be a thread's next line."""
        self._lacking_tools: dict[Log, tuple[LogLine, int]] = {}
        """A thread's latest snapshot if it has no tools, and the number of responses before it."""

    def scan(self, records: Iterable[Json], draft: SessionDraft) -> ScannedFile:
        """Takes more records, and returns all that the file holds so far, in logs that the caller may change."""
        self._draft = draft
        if self._progress:
            self._progress._draft = draft
        for record in records:
            self._read(record)
        own = [summary for leaf, summary in self._summaries.items() if leaf in self._logs_by_uuid]
        title = self._titles.get("custom-title") or self._titles.get("ai-title") or (own[-1] if own else "")
        amendments = self._amendments + (self._progress._amendments if self._progress else 0)
        logs, progress = ([log.copy(amendments) for log in logs] for logs in (self._scan.logs, self._scan.progress))
        return replace(self._scan, logs=logs, progress=progress, title=title)

    def _read(self, record: Json) -> None:
        uuid = as_text(record.get("uuid"))
        if uuid in self._logs_by_uuid:
            return
        kind = as_role(record.get("type"))
        parent = as_text(record.get("parentUuid"))
        line = LogLine(self._draft.line, uuid, parent, not parent and "parentUuid" in record)
        reader = _READERS.get(kind)
        if reader is None:
            self._read_aside(kind, record)
            if not uuid:
                return
        log = self._log_of(record, line)
        log.lines.append(line)
        self._note_start(record, line)
        if uuid:
            self._logs_by_uuid[uuid] = log
        if reader:
            line.time = as_time(record.get("timestamp") or record.get("_audit_timestamp"))
            if "parent_tool_use_id" in record and "parentUuid" not in record:
                log.is_echo = True
            self._describe(record)
            reader(self, record, line, log)
        self._responses[log].place(line)

    def _note_start(self, record: Json, line: LogLine) -> None:
        """A resume has no record of its own, but a SessionStart hook names it, and only a restart changes version."""
        hook = boundaries.hook_name(record)
        version = record.get("version") if record.get("type") in ("user", "attachment") else None
        if hook == boundaries.AFTER_CLEAR:
            line.starts = "clear"
        elif hook == "SessionStart:resume" or (version and self._scan.version not in ("", version)):
            line.starts = "resume"

    def _log_of(self, record: Json, line: LogLine) -> Log:
        if self._own.agent:
            return self._own
        if "parent_tool_use_id" in record and (launch := as_text(record["parent_tool_use_id"])):
            return self._inline_log(launch, launch)
        if (is_aside := record.get("isSidechain")) is False or not as_flag(is_aside):
            return self._own
        if agent := as_text(record.get("agentId")):
            return self._inline_log(agent)
        # Version 1 names no agent: a chain of parents is all that ties its lines together.
        log = self._logs_by_uuid.get(line.parent or as_text(record.get("logicalParentUuid")))
        if log is None and not line.is_root:
            log = self._scan.logs[-1]
        return log if log and log.agent else self._inline_log(str(len(self._scan.logs)))

    def _inline_log(self, agent: str, launch: str | None = None) -> Log:
        if agent not in self._inline:
            self._inline[agent] = Log(self._document.name, agent, launch)
            self._scan.logs.append(self._inline[agent])
            self._responses[self._inline[agent]] = ResponseIndex(self._inline[agent])
        return self._inline[agent]

    def _describe(self, record: Json) -> None:
        scan = self._scan
        if record.get("sessionId") != scan.session_id or record.get("version") != scan.version or not scan.version:
            scan.session_id = as_text(record.get("sessionId") or record.get("session_id")) or scan.session_id
            scan.version = as_text(record.get("version") or record.get("claude_code_version")) or scan.version
        scan.folder = scan.folder or as_text(record.get("cwd"))

    def _read_aside(self, kind: str, record: Json) -> None:
        if kind == "progress":
            if "agentId" in (data := as_dict(record.get("data"))) or "message" in data:
                self._read_progress(data, as_text(record.get("parentToolUseID")))
        elif kind in ("custom-title", "ai-title"):
            self._titles[kind] = as_text(record.get("customTitle") or record.get("aiTitle"))
        elif kind == "summary":
            self._summaries[as_text(record.get("leafUuid"))] = as_text(record.get("summary"))
        elif kind == "result":
            models = as_dict(record.get("modelUsage"))
            own = next((each.model for each in reversed(self._own.responses.values())), None)
            stated = dig(models, own or "", "contextWindow") or dig(models, f"{own}[1m]", "contextWindow")
            self._own.stated.window = as_count(stated) or self._own.stated.window
        elif kind == "fork-context-ref":
            self._own.forked_at = as_text(record.get("parentLastUuid"))
        elif kind == "content-replacement":
            self._replace_results(dicts(record.get("replacements")))
        elif not bookkeeping.is_record(kind):
            self._draft.warn(f"skipped a record of unknown type {kind[:40]!r}")

    def _read_progress(self, data: Json, launch: str) -> None:
        self._note_launch(data.get("agentId"), launch)
        agent, wrapped = as_text(data.get("agentId")) or launch, as_dict(data.get("message"))
        if agent and wrapped.get("type") in ("user", "assistant"):
            self._read_wrapped(wrapped, agent, launch)

    def _read_wrapped(self, record: Json, agent: str, launch: str) -> None:
        if self._progress is None:
            self._progress = FileScanner(self._document, self._draft)
            self._progress._own.agent = None
        if agent not in self._progress._inline:
            self._scan.progress.append(self._progress._inline_log(agent, launch or None))
            self._scan.progress[-1].is_echo = True
        self._progress._read(record | {"isSidechain": True, "agentId": agent})

    def _replace_results(self, replacements: list[Json]) -> None:
        """Results that together pass a size limit are logged whole, and sent as previews."""
        for each in replacements:
            if (result := self._results.get(as_text(each.get("toolUseId")))) and each.get("replacement"):
                result.text = as_text(each["replacement"])
                self._amendments += 1

    def _note_launch(self, agent: object, tool_call_id: object) -> None:
        if agent and tool_call_id:
            self._scan.launches.setdefault(as_text(agent), as_text(tool_call_id))

    def _read_assistant(self, record: Json, line: LogLine, log: Log) -> None:
        message = self._message(record)
        parts = content.assistant_parts(message.get("content"), self._draft.warn)
        if message.get("model") == "<synthetic>":
            if not as_flag(record.get("isApiErrorMessage")):
                texts = (part.text for part in parts if isinstance(part, TextPart))
                line.parts = tuple(content.injected(content.FILLER, text) for text in texts)
                _note_outputs(line, log)
            return
        name = as_text(message.get("id") or record.get("requestId")) or line.uuid or f"line {len(log.lines)}"
        billing = name, message.get("usage"), message.get("stop_reason"), message.get("diagnostics")
        if is_other_usage := billing != self._billing:
            self._billing, self._passes = billing, passes_of(message)
        for part in parts:
            if type(part) is ToolCall:
                self._note_tool_call(part)
        response = self._responses[log].add(line, name, self._passes[0].usage.input, parts)
        if is_other_usage or len(response.lines) == 1:
            known = response.usage
            note_usage(response, message, self._passes)
            if log in self._refusals and name_refusal(response, self._refusals[log]) and response.is_final:
                del self._refusals[log]
            if known and response.usage and known.input != response.usage.input:
                self._draft.warn("lines with one response id record different inputs; they were read as one call")

    def _note_tool_call(self, call: ToolCall) -> None:
        if call.name == "Skill":
            self._skills[call.id] = as_text(dig(call.arguments, "skill") or dig(call.arguments, "command"))
        elif call.name == "ExitPlanMode" and not self._scan.version.startswith(_VERSIONS_THAT_SEND_PLANS):
            call.arguments = content.without_plan(call.arguments)

    def _read_user(self, record: Json, line: LogLine, log: Log) -> None:
        speaker = self._speaker(record, self._commands.pop(log, None))
        line.parts = self._kept(*content.user_parts(self._message(record).get("content"), speaker, self._draft.warn))
        results = [part for part in line.parts if isinstance(part, ToolResult)]
        line.opens_turn = not results and any(content.opens_turn(part) for part in line.parts)
        self._responses[log].note_user_line(line)
        if results:
            self._results |= {result.call_id: result for result in results}
            details = as_dict(record.get("toolUseResult") or record.get("tool_use_result"))
            self._note_launch(details.get("agentId"), results[0].call_id)
            if details.get("usage") and details.get("totalTokens"):
                self._scan.reports[results[0].call_id] = {key: details.get(key) for key in ("usage", "content")}
            return
        _note_outputs(line, log)
        for part in line.parts:
            if isinstance(part, TextPart) and (command := content.command_name(part.text or "")):
                self._commands[log] = command
            if isinstance(part, TextPart) and (part.text or "").startswith(_EXIT):
                line.starts = "resume"  # if any call follows

    def _speaker(self, record: Json, command: str | None) -> content.Speaker:
        speaker = content.speaker_of(record)
        name = self._skills.get(as_text(record.get("sourceToolUseID"))) or command
        return partial(content.skill, name) if name and speaker is content.skill_or_meta else speaker

    def _read_attachment(self, record: Json, line: LogLine, log: Log) -> None:
        attachment = as_dict(record.get("attachment"))
        if attachment.get("type") == "prompt_snapshot":
            self._note_snapshot(snapshot_of(attachment), line, log)
        elif attachment.get("type") == "thinking_stripped":
            line.signal = ThinkingStripped()
        else:
            if attachment.get("type") == "model":
                log.stated.note_model(as_text(dig(attachment, "identity", "modelId")))
            line.parts = self._kept(*attachment_parts(record, self._draft.warn))

    def _note_snapshot(self, snapshot: PromptSnapshot, line: LogLine, log: Log) -> None:
        """Moves tool definitions to the earlier snapshot, since they are logged only after a response saw them."""
        line.signal = snapshot
        if snapshot.tools is None:
            self._lacking_tools[log] = line, len(log.responses)
        elif log in self._lacking_tools:
            earlier, responses = self._lacking_tools.pop(log)
            if len(log.responses) - responses <= 1:
                earlier.signal = snapshot
                self._amendments += 1

    def _read_system(self, record: Json, line: LogLine, log: Log) -> None:
        subtype = as_text(record.get("subtype"))
        if subtype == "compact_boundary":
            self._lacking_tools.pop(log, None)
            line.signal = boundaries.compaction(
                as_dict(record.get("compactMetadata") or record.get("compact_metadata"))
            )
        elif subtype == "microcompact_boundary":
            line.signal = boundaries.microcompaction(as_dict(record.get("microcompactMetadata")))
        elif subtype == "local_command":
            line.parts = (content.injected(content.LOCAL_COMMAND, as_text(record.get("content")), "full"),)
            _note_outputs(line, log)
        elif subtype in ("model_refusal_fallback", "model_refusal_no_fallback"):
            category = record.get("apiRefusalCategory") or record.get("api_refusal_category")
            latest = next(reversed(log.responses.values()), None)
            self._amendments += 1
            if not (latest and name_refusal(latest, category)):
                self._refusals[log] = category
        elif subtype == "init":
            log.stated.note_model(as_text(record.get("model")))
        elif subtype not in bookkeeping.NOTICES:
            self._draft.warn(f"skipped a system record of unknown subtype {subtype[:40]!r}")

    def _message(self, record: Json) -> Json:
        message = record.get("message")
        if isinstance(message, dict):
            return message
        if isinstance(message, str):
            return {"content": message}
        self._draft.warn("this line has no message")
        return {}

    def _kept(self, *parts: LinePart) -> tuple[LinePart, ...]:
        """Keeps one copy of each text, however often a file was read, and starts counting its tokens."""
        for part in parts:
            if isinstance(part, (TextPart, ToolResult)) and part.text:
                part.text = self._draft.kept(part.text, is_result=isinstance(part, ToolResult))
        return parts


_READERS = {
    "user": FileScanner._read_user,
    "assistant": FileScanner._read_assistant,
    "attachment": FileScanner._read_attachment,
    "system": FileScanner._read_system,
}


def _note_outputs(line: LogLine, log: Log) -> None:
    for part in line.parts:
        if isinstance(part, TextPart) and part.role == "harness" and part.text:
            log.stated.note_output(part.text)
