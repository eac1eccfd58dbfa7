"""Runs `carry` in Claude Code, which waits for the answer. It counts no tokens, and keeps only the user's words."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from ctxscope.instructions.carrying import holds_carried_text
from ctxscope.instructions.standing import StandingWords
from ctxscope.instructions.typed import QUESTION_TOOLS, typed_sentences
from ctxscope_ingest.errors import InputError
from ctxscope_ingest.files.records import RecordParser
from ctxscope_ingest.formats.claude_code import boundaries, content
from ctxscope_ingest.formats.claude_code.attachments import attachment_parts
from ctxscope_ingest.formats.claude_code.branches import BranchTree
from ctxscope_ingest.formats.claude_code.lines import LinePart, Log, LogLine, TextPart, ToolResult
from ctxscope_ingest.formats.claude_code.responses import ResponseIndex
from ctxscope_ingest.model import Block, Usage
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, as_flag, as_list, as_text, dicts, dig
from ctxscope_ingest.reading.tools import classify

# The summary request already holds the user's words, so this need not repeat them.
SUMMARY_REQUEST = (
    "Quote each rule of the user's that still holds word for word, and do not reword it. "
    "Say which of the user's requests are done, and which the user has withdrawn."
)

_BUFFER_BYTES = 1 << 20
_INPUT_FIELDS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_SOMETHING_SENT = (content.injected("", None),)


def text_to_carry(transcript: Path, pins: Sequence[str], chars: int) -> str:
    """The same text that a replay adds if the conversation is compacted at the end of this file."""
    outline, words = _read(transcript), StandingWords()
    for move in BranchTree(outline.log.lines).moves():
        for lines, note in ((move.leaving, words.rewind), (move.entering, words.add)):
            for line in lines:
                for block in outline.blocks.get(line, ()):
                    note(block)
    return words.text(words.now, pins, chars)


class _Outline:
    """How the main conversation's lines hang together, which tells what was rewound, and the user's blocks."""

    def __init__(self, name: str) -> None:
        self.log = Log(name)
        self.blocks: dict[LogLine, list[Block]] = {}
        self._ids = itertools.count(1)
        self._seen: set[str] = set()
        self._responses = ResponseIndex(self.log)
        self._tools: dict[str, str] = {}
        """The name of the tool behind each call's id."""
        self._billing: object = None
        self._usage = Usage()

    def read(self, number: int, record: Json) -> None:
        uuid, parent, kind = as_text(record.get("uuid")), as_text(record.get("parentUuid")), record.get("type")
        if not uuid or uuid in self._seen or as_flag(record.get("isSidechain")):
            return
        self._seen.add(uuid)
        line = LogLine(number, uuid, parent, is_root="parentUuid" in record and not parent)
        self.log.lines.append(line)
        if line.is_root and boundaries.hook_name(record) == boundaries.AFTER_CLEAR:
            line.starts = "clear"
        if kind == "assistant":
            self._read_reply(line, record)
        elif kind == "user":
            self._read_user(line, record)
        elif kind == "attachment":
            self._keep(line, attachment_parts(record, _ignore))
        elif record.get("subtype") == "compact_boundary":
            line.signal = boundaries.compaction(as_dict(record.get("compactMetadata")))
        elif record.get("subtype") in ("local_command", "microcompact_boundary"):
            line.parts = _SOMETHING_SENT

    def _read_reply(self, line: LogLine, record: Json) -> None:
        message = as_dict(record.get("message"))
        if message.get("model") == "<synthetic>":
            line.parts = () if as_flag(record.get("isApiErrorMessage")) else _SOMETHING_SENT
            return
        if message.get("usage") != self._billing:
            self._billing, self._usage = message.get("usage"), _input_usage(message)
        name = as_text(message.get("id") or record.get("requestId")) or line.uuid
        response = self._responses.add(line, name, self._usage.input, [])
        response.usage = self._usage if self._usage.input else response.usage
        for block in dicts(message.get("content")):
            if block.get("type") == "tool_use":
                self._tools[as_text(block.get("id"))] = as_text(block.get("name"))

    def _read_user(self, line: LogLine, record: Json) -> None:
        sent = dig(record, "message", "content")
        if isinstance(sent, list) and sent and all(map(self._is_a_tools_own_output, sent)):
            line.parts = _SOMETHING_SENT
        else:
            parts = list(content.user_parts(sent, content.speaker_of(record), _ignore))
            has_result = any(isinstance(part, ToolResult) for part in parts)
            line.opens_turn = not has_result and any(map(content.opens_turn, parts))
            self._keep(line, parts)
        self._responses.note_user_line(line)

    def _is_a_tools_own_output(self, block: object) -> bool:
        """Most of a transcript is. Only an answer to a question, or a refusal, can hold the user's words."""
        if not isinstance(block, dict) or block.get("type") != "tool_result" or block.get("is_error"):
            return False
        return self._tools.get(as_text(block.get("tool_use_id")), "").lower() not in QUESTION_TOOLS

    def _keep(self, line: LogLine, parts: Sequence[LinePart]) -> None:
        """A prompt stays whole, since the tree asks who wrote it. Of other lines it needs only that they were sent."""
        line.parts = tuple(parts) if line.opens_turn or not parts else _SOMETHING_SENT
        blocks = filter(None, map(self._block, parts))
        if kept := [
            each for each in blocks if each.role == "user" or holds_carried_text(each) or typed_sentences(each)
        ]:
            self.blocks[line] = kept

    def _block(self, part: LinePart) -> Block | None:
        if isinstance(part, TextPart):
            return Block(next(self._ids), part.category, part.role, part.source, part.text, kind=part.kind)
        if not isinstance(part, ToolResult):
            return None
        tool = self._tools.get(part.call_id, "")
        block = Block(next(self._ids), "tool_result", "tool_result", tool, part.text, tool=tool, is_error=part.is_error)
        block.tool_kind = classify(tool, None, {}).kind if part.is_error else None
        return block


def _input_usage(message: Json) -> Usage:
    """The tree tells branches apart by their sizes. Reading every field of the usage would take a fifth of the time."""
    usage = as_dict(message.get("usage"))
    if len(as_list(usage.get("iterations"))) > 1:
        from ctxscope_ingest.formats.claude_code.usage import passes_of  # it is slow to import, and seldom needed

        return passes_of(message)[0].usage
    return Usage(*(as_count(usage.get(key)) for key in _INPUT_FIELDS))


def _read(transcript: Path) -> _Outline:
    """Claude Code may be in the middle of writing the last line, and the whole lines before it still count."""
    outline = _Outline(transcript.name)
    with transcript.open("rb", _BUFFER_BYTES) as lines:
        for number, record in RecordParser(lines, _ignore):
            outline.read(number, record)
    if not outline.log.lines:
        raise InputError(transcript.name, "it holds no conversation.")
    return outline


def _ignore(*warning: object) -> None:
    pass
