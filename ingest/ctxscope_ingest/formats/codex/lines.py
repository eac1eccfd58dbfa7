"""The lines of a rollout that bear on the window, with each call's usage once."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.files.resuming import resume
from ctxscope_ingest.formats.codex.files import meta_of, thread_id
from ctxscope_ingest.model import Usage
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, as_text, dig
from ctxscope_ingest.reading.messages import Message, read_usage

_KINDS = {"response_item", "turn_context", "compacted", "token_usage_record", "inter_agent_communication"}
_EVENTS = {
    "token_count", "task_started", "turn_started", "thread_rolled_back", "thread_settings_applied",
    "collab_agent_spawn_end", "sub_agent_activity", "item_completed",
}  # fmt: skip
_NOT_SENT = {
    "session_meta", "event_msg", "ghost_snapshot", "world_state", "inter_agent_communication_metadata",
    "configuration_update", "retained_context", "security_risk_score", "realtime_item",
}  # fmt: skip
_AGENT_ITEMS = ("SubAgentActivity", "CollabAgentToolCall")
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")


@dataclass(slots=True)
class RolloutLine:
    kind: str
    """The type of the record or event. Both records of a call's usage become one line of the kind `call`."""
    payload: Json
    file: str
    number: int | None
    time: object = None
    ordinal: int = 0
    """Its place in the thread's history, which a revert or a fork refers to."""
    metadata: object = None
    inherited: bool = False
    """Whether a fork has it from the parent. Such a line is context, but its calls are not this thread's."""
    usage: Usage | None = None
    """That of a call, or of the request that wrote a compaction's summary."""
    response_id: str | None = None
    messages: dict[int, Message] | None = None
    """In a followed file, its item as it was sent, by the limit on output. Every copy of the line shares it."""
    call: RolloutLine | None = None
    """On a record of usage, the line of the kind `call` that takes its place."""


@dataclass(slots=True)
class _Parsed:
    place: int
    """The ordinal of the next record, unless it states its own."""
    lines: list[RolloutLine] = field(default_factory=list)


def read_lines(document: Document, draft: SessionDraft) -> list[RolloutLine]:
    meta = meta_of(document)
    first_ordinal = as_count(dig(meta, "history_base", "end_ordinal_exclusive"))
    parsed, records = resume(document, draft, lambda: _Parsed(first_ordinal))
    lines = parsed.lines
    for place, record in enumerate(records, parsed.place):
        parsed.place = place + 1
        kind, payload = _unwrapped(record)
        if kind == "item_completed" and dig(payload, "item", "type") not in _AGENT_ITEMS:
            continue
        if kind in _KINDS or kind in _EVENTS:
            time, ordinal = record.get("timestamp"), as_count(record.get("ordinal", place))
            lines.append(RolloutLine(kind, payload, document.name, draft.line, time, ordinal, record.get("metadata")))
            lines[-1].messages = {} if draft.carryover else None
            if kind in ("token_count", "token_usage_record"):
                lines[-1].call = _as_call(lines[-1])
        elif kind not in _NOT_SENT:
            draft.warn(f"skipped a record of the unknown type {kind[:40]!r}")
    # What follows changes copies of the lines, since the next read of a followed file needs them as they were parsed.
    end = _end_of_inherited(lines, thread_id(document), as_count(meta.get("subagent_history_start_ordinal")))
    lines = [*(replace(line, inherited=True) for line in lines[:end]), *lines[end:]]
    return _with_summary_usage(_with_calls(lines, continues_a_file=bool(first_ordinal)))


def is_reply(item: Json) -> bool:
    kind = as_text(item.get("type"))
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")


def _unwrapped(record: Json) -> tuple[str, Json]:
    kind, payload = as_text(record.get("type")), as_dict(record.get("payload"))
    if "payload" not in record:
        return ("response_item" if kind else "session_meta"), record
    inner = as_text(payload.get("type"))
    return (inner if inner in _EVENTS or inner in _NOT_SENT else kind), payload


def _end_of_inherited(lines: list[RolloutLine], own_id: str, own_from: int) -> int:
    """Newer files state where the thread's own lines begin. In older ones, it is at its own first turn."""
    if own_from and lines and own_from <= lines[-1].ordinal:
        return next(index for index, line in enumerate(lines) if line.ordinal >= own_from)
    has_older_turn = False
    for index, line in enumerate(lines):
        is_older = _is_older(as_text(line.payload["turn_id"]), own_id) if "turn_id" in line.payload else None
        if is_older is False:
            return index if has_older_turn else 0
        has_older_turn = has_older_turn or bool(is_older)
    return len(lines) if has_older_turn else 0


def _is_older(turn_id: str, own_id: str) -> bool | None:
    """A UUIDv7 begins with its time, and a turn older than its file was copied into it. None for other ids."""
    turn, own = _UUID7.match(turn_id), _UUID7.match(own_id)
    return turn[0] < own[0] if turn and own else None


def _with_calls(lines: list[RolloutLine], continues_a_file: bool) -> list[RolloutLine]:
    """Newer versions log a call's usage twice, as a `token_usage_record` and a `token_count`. The first one counts."""
    kept: list[RolloutLine] = []
    total: object = None
    response_ids: set[str] = set()
    unpaired: dict[tuple[str, int, int], int] = {}
    may_count = not continues_a_file  # until the first reply, a count only restates the earlier file's last
    for line in lines:
        if line.kind == "token_count":
            # The same count is written again, and after a compaction comes an estimate with no input.
            info = as_dict(line.payload.get("info"))
            before, total = total, info.get("total_token_usage") or info.get("last_token_usage") or total
            call = line.call if total != before and may_count else None
            twin_kind = "token_usage_record"
        elif line.kind == "token_usage_record":
            response_id = as_text(line.payload.get("response_id")) or None
            call = None if response_id in response_ids else line.call
            response_ids.add(response_id or "")
            twin_kind = "token_count"
        else:
            may_count = may_count or is_reply(line.payload)
            kept.append(line)
            continue
        if not (call and call.usage):
            continue
        sizes = call.usage.input, call.usage.output
        if (at := unpaired.pop((twin_kind, *sizes), None)) is not None:
            kept[at] = _joined(kept[at], call)
        else:
            unpaired = {(line.kind, *sizes): len(kept)}
            kept.append(replace(call, inherited=True) if line.inherited else call)
    return kept


def _as_call(line: RolloutLine) -> RolloutLine | None:
    """The call that a record of usage stands for, unless `_with_calls` finds that it repeats an earlier one."""
    payload = line.payload
    if line.kind == "token_count":
        usage, response_id = read_usage(dig(payload, "info", "last_token_usage")), None
    else:
        usage, response_id = read_usage(payload.get("usage")), as_text(payload.get("response_id")) or None
    return replace(line, kind="call", usage=usage, response_id=response_id) if usage else None


def _joined(first: RolloutLine, second: RolloutLine) -> RolloutLine:
    payload, response_id = first.payload | second.payload, first.response_id or second.response_id
    place = first.file, first.number, first.time, first.ordinal
    return RolloutLine("call", payload, *place, first.metadata, first.inherited, first.usage, response_id)


def _with_summary_usage(lines: list[RolloutLine]) -> list[RolloutLine]:
    """Moves the usage of each request that wrote a summary to the compaction that names it."""
    compactions = {}
    for at, line in enumerate(lines):
        if line.kind == "compacted" and (response_id := as_text(line.payload.get("compaction_response_id"))):
            lines[at] = compactions[response_id] = replace(line)
    if not compactions:
        return lines
    kept = []
    for line in lines:
        if line.kind == "call" and line.response_id and (compaction := compactions.get(line.response_id)):
            compaction.usage, compaction.response_id = line.usage, line.response_id
        else:
            kept.append(line)
    return kept
