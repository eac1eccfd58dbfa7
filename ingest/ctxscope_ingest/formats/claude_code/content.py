"""Splits a message's content into parts, and tells a person's words from what the harness sends in their name."""

import re
from collections.abc import Callable, Iterator

from ctxscope_ingest.formats.claude_code.lines import LinePart, Picture, TextPart, ToolCall, ToolResult
from ctxscope_ingest.model import Role, Visibility
from ctxscope_ingest.reading.fields import Json, as_flag, as_items, as_text, dig
from ctxscope_ingest.sizing.media import measure

Warn = Callable[[str], None]
Speaker = Callable[[str], TextPart]
"""A function that says who wrote a text in a user line: a person, a skill or the harness."""

NOTIFICATION = "Task notification"
LOCAL_COMMAND = "Local command"
FILLER = "Filler reply"

_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
_HARNESS_TEXT: tuple[tuple[tuple[str, ...], str, Visibility], ...] = (
    (("<command-name>", "<local-command-stdout>", "<local-command-stderr>"), LOCAL_COMMAND, "full"),
    (("<local-command-caveat>", "Caveat: The messages below"), LOCAL_COMMAND, "hidden"),
    (("<bash-input>", "<bash-stdout>", "<bash-stderr>"), "Shell command", "full"),
    (("<ide_opened_file>", "<ide_selection>", "<ide_diagnostics>"), "Editor context", "line"),
    (("[Request interrupted",), "Interruption", "line"),
    (("<teammate-message",), "Teammate message", "line"),
)
_SKILL_OPENING = "Base directory for this skill:"
_HOOK_TAGS = (
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
    "<post-tool-use-hook>",
    "Stop hook feedback:",
    "Operation stopped by hook:",
)
_NOTIFICATION_TAGS = ("<task-notification>", "<agent-notification>", "<bash-notification>")
_HOOK_REMINDER = re.compile(r"<system-reminder>\s*(\w+)\S* hook ")
_COMMAND = re.compile(r"<command-name>/?([^<]{1,200})</command-name>")
_TOKENS_PER_SIGNATURE_CHAR, _SIGNATURE_OVERHEAD = 0.203, 56


def injected(source: str, text: str | None, visibility: Visibility | None = None, tokens: int = 0) -> TextPart:
    return TextPart("injected", "harness", source, text, tokens=tokens, visibility=visibility)


def hook(event: str, text: str) -> TextPart:
    source = f"{event} hook" if event else "Hook"
    return TextPart("injected", "harness", source, text, "session_hook" if event == "SessionStart" else "hook")


def person(text: str) -> TextPart:
    return _harness_text(text) or TextPart("user", "user", "User", text)


def meta(text: str) -> TextPart:
    return _harness_text(text) or injected("Harness message", text)


def notification(text: str) -> TextPart:
    """A notification holds either a background agent's report or the news that a background command ended."""
    is_report = "<result>" in text or "<summary>Agent " in text
    return TextPart("subagent" if is_report else "injected", "harness", NOTIFICATION, text, visibility="line")


def summary(text: str) -> TextPart:
    return TextPart("summary", "harness", "Compaction summary", text, kind="summary")


def skill(name: str, text: str) -> TextPart:
    return TextPart("skills", "harness", name, text, kind="skill")


def command_name(text: str) -> str | None:
    """The name of a slash command that sends a prompt. A local command's echo opens with another tag."""
    found = text.startswith("<command-message>") and _COMMAND.search(text)
    return found[1] if found else None


def without_plan(arguments: object) -> object:
    """Claude Code copies the plan's file into the logged call, for the screen. The model neither wrote nor sees it."""
    if not isinstance(arguments, dict):
        return arguments
    return {key: value for key, value in arguments.items() if key not in ("plan", "planFilePath")}


def opens_turn(part: LinePart) -> bool:
    if isinstance(part, TextPart):
        return part.role == "user" or part.source == NOTIFICATION
    return isinstance(part, Picture) and part.role == "user"


def skill_or_meta(text: str) -> TextPart:
    if not text.startswith(_SKILL_OPENING):
        return meta(text)
    folder = text.partition("\n")[0].removeprefix(_SKILL_OPENING).strip().replace("\\", "/").rstrip("/")
    return skill(folder.rpartition("/")[2] or "Skill", text)


def speaker_of(record: Json) -> Speaker:
    if as_flag(record.get("isCompactSummary")):
        return summary
    if "origin" in record and dig(record, "origin", "kind") == "task-notification":
        return notification
    return skill_or_meta if as_flag(record.get("isMeta") or record.get("isSynthetic")) else person


def user_parts(content: object, speaker: Speaker, warn: Warn) -> Iterator[LinePart]:
    for block in _blocks(content):
        kind = block.get("type")
        if kind == "tool_result":
            yield from _result_parts(block, warn)
        elif kind in ("image", "document"):
            yield _media_part(block, "user" if speaker is person else "harness")
        elif "text" in block:
            yield from _around_reminders(as_text(block["text"]), speaker)
        else:
            _warn_of(block, warn)


def assistant_parts(content: object, warn: Warn) -> list[LinePart]:
    parts: list[LinePart] = []
    for block in _blocks(content):
        kind = as_text(block.get("type"))
        if kind in ("thinking", "redacted_thinking"):
            parts.append(_thinking(block))
        elif kind.endswith("tool_use"):
            name = as_text(block.get("name")) or "Unknown tool"
            parts.append(ToolCall(as_text(block.get("id")), name, block.get("input")))
        elif kind.endswith("tool_result"):
            # What a server-side tool returns is mostly encrypted, so only the next input tells its size.
            readable = dig(block, "content", "text")
            parts.append(ToolResult(as_text(block.get("tool_use_id")), as_text(readable) or None))
        elif "text" in block:
            if text := as_text(block["text"]):
                parts.append(TextPart("assistant", "assistant", "Assistant", text))
        elif kind != "fallback":
            _warn_of(block, warn)
    return parts


def _blocks(content: object) -> list[Json]:
    if type(content) is list and len(content) == 1 and type(content[0]) is dict:
        return content  # as on nearly every line
    return [block if isinstance(block, dict) else {"text": block} for block in as_items(content) if block is not None]


def _warn_of(block: Json, warn: Warn) -> None:
    warn(f"skipped a content block of unknown type {as_text(block.get('type'))[:40]!r}")


def _thinking(block: Json) -> TextPart:
    if text := as_text(block.get("thinking")):
        return TextPart("thinking", "assistant", "Thinking", text)
    signature = as_text(block.get("signature") or block.get("data"))
    tokens = max(round(_TOKENS_PER_SIGNATURE_CHAR * len(signature)) - _SIGNATURE_OVERHEAD, 0)
    return TextPart("thinking", "assistant", "Thinking", None, tokens=tokens)


def _result_parts(result: Json, warn: Warn) -> list[LinePart]:
    call_id, is_error = as_text(result.get("tool_use_id")), as_flag(result.get("is_error"))
    if type(text := result.get("content")) is str and _CLOSE not in text:
        return [ToolResult(call_id, text, is_error)]
    texts: list[str] = []
    others: list[LinePart] = []
    for block in _blocks(result.get("content")):
        kind = block.get("type")
        if kind in ("image", "document"):
            others.append(_media_part(block, "tool_result", call_id))
        elif kind == "tool_reference":
            others.append(TextPart("tools", "harness", as_text(block.get("tool_name")) or "Unknown tool", None))
        elif "text" in block:
            texts.append(as_text(block["text"]))
        else:
            _warn_of(block, warn)
    text, reminders = _without_trailing_reminders("\n".join(texts))
    return [ToolResult(call_id, text, is_error), *others, *reminders]


def _media_part(block: Json, role: Role, call_id: str | None = None) -> LinePart:
    data = dig(block, "source", "data")
    if dig(block, "source", "type") == "text":
        return TextPart("file", "harness", "Attached document", as_text(data))
    media_type = "application/pdf" if block["type"] == "document" else None
    return Picture(measure(data, media_type), role, call_id)


def _around_reminders(text: str, speaker: Speaker) -> Iterator[TextPart]:
    start = 0
    while text.startswith(_OPEN, start) and (end := text.find(_CLOSE, start)) >= 0:
        yield _reminder(text[start : end + len(_CLOSE)])
        start = end + len(_CLOSE)
        while text[start : start + 1].isspace():
            start += 1
    body, reminders = _without_trailing_reminders(text[start:])
    if body:
        yield speaker(body)
    yield from reminders


def _without_trailing_reminders(text: str) -> tuple[str, list[TextPart]]:
    """Splits off reminders at the end of the text only, since a file that was read may mention the tag elsewhere."""
    reminders: list[TextPart] = []
    end = len(text)
    while True:
        trimmed = end
        while trimmed and text[trimmed - 1].isspace():
            trimmed -= 1
        start = text.rfind(_OPEN, 0, trimmed) if text.endswith(_CLOSE, 0, trimmed) else -1
        if start < 0 or (start and text[start - 1] != "\n"):
            return (text[:trimmed] if reminders else text), reminders[::-1]
        reminders.append(_reminder(text[start:trimmed]))
        end = start


def _reminder(text: str) -> TextPart:
    if found := _HOOK_REMINDER.match(text):
        return hook(found[1], text)
    if text[len(_OPEN) :].lstrip().startswith(_NOTIFICATION_TAGS):
        return notification(text)
    return injected("System reminder", text)


def _harness_text(text: str) -> TextPart | None:
    opening = text[:200].lstrip()
    if opening.startswith(_NOTIFICATION_TAGS):
        return notification(text)
    if opening.startswith(_HOOK_TAGS):
        return hook("", text)
    return next(
        (injected(source, text, seen) for tags, source, seen in _HARNESS_TEXT if opening.startswith(tags)), None
    )
