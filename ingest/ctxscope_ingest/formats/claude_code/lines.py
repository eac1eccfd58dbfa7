"""What is kept of a transcript's records: the text that reached the model, and how the lines hang together."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from ctxscope_ingest.formats.claude_code.statements import Statements
from ctxscope_ingest.model import ORDINARY_TERMS, BlockKind, Category, ExtraPass, Role, Terms, Usage, Visibility
from ctxscope_ingest.reading.history.live_branches import ROOT
from ctxscope_ingest.sizing.media import Media


@dataclass(slots=True)
class TextPart:
    """Content that is neither a tool call nor its result."""

    category: Category
    role: Role
    source: str
    text: str | None
    kind: BlockKind | None = None
    path: str | None = None
    tokens: int = 0
    """An estimate of what was sent beside the text, or in place of it."""
    visibility: Visibility | None = None
    """If this is None, the block gets the usual visibility for its role."""


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    arguments: object


@dataclass(slots=True)
class ToolResult:
    call_id: str
    text: str | None
    is_error: bool = False


@dataclass(slots=True)
class Picture:
    media: Media
    role: Role
    call_id: str | None = None


LinePart = TextPart | ToolCall | ToolResult | Picture


@dataclass(slots=True)
class CompactBoundary:
    trigger: Literal["auto", "manual"] | None
    tokens_before: int | None
    preserved: list[str]
    """The uuids of the tail that it keeps, or only the first and last of them if `is_range`."""
    is_range: bool = False


@dataclass(slots=True)
class MicrocompactBoundary:
    tokens_before: int | None
    tool_call_ids: list[str]
    attachment_uuids: list[str]


@dataclass(slots=True)
class PromptSnapshot:
    """The system prompt and, in the second of a pair, the tool definitions by name."""

    system: str
    tools: dict[str, str] | None


@dataclass(slots=True)
class ThinkingStripped:
    pass


Signal = CompactBoundary | MicrocompactBoundary | PromptSnapshot | ThinkingStripped


@dataclass(slots=True, eq=False)
class Response:
    """One model response, which is logged as a line for each content block."""

    name: str
    """Its id as logged."""
    position: int = 0
    """Among the responses of its log. `follows` is that of the response before it in the conversation."""
    follows: int = ROOT
    suffix: str = ""
    """What tells it apart from other responses of that name."""
    model: str | None = None
    usage: Usage | None = None
    extra_passes: tuple[ExtraPass, ...] = ()
    terms: Terms = ORDINARY_TERMS
    is_final: bool = False
    cache_miss_reason: str | None = None
    lines: list[LogLine] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.name + self.suffix


@dataclass(slots=True, eq=False)
class LogLine:
    number: int | None
    uuid: str
    parent: str
    is_root: bool = False
    """Whether the line states that it has no parent. Lines of stream-json never do."""
    time: datetime | None = None
    parts: tuple[LinePart, ...] = ()
    response: Response | None = None
    signal: Signal | None = None
    opens_turn: bool = False
    """A prompt or notification that starts a request, and so may start a branch."""
    starts: Literal["resume", "clear"] | None = None
    """It shows that the program was started again on this conversation, or that the user emptied it."""


@dataclass(slots=True, eq=False)
class Log:
    """The lines of one thread, in file order."""

    file: str
    agent: str | None = None
    """A sub-agent's id; None for a main conversation."""
    parent_tool_call_id: str | None = None
    title: str = ""
    stated: Statements = field(default_factory=Statements)
    is_echo: bool = False
    """It repeats, less fully, a thread that may have a file of its own: progress records and stream-json do."""
    forked_at: str | None = None
    """The uuid of the last line of its parent's that a fork began with."""
    inherited: dict[LogLine, str] = field(default_factory=dict)
    """The file of each line that was taken over from another thread."""
    amendments: int = 0
    """How many records of its file have changed an earlier line or response, other than by adding a line to it."""
    lines: list[LogLine] = field(default_factory=list)
    responses: dict[str, Response] = field(default_factory=dict)

    def copy(self, amendments: int) -> Log:
        """It shares the lines and responses themselves, which only the scanner may change."""
        return replace(self, amendments=amendments, lines=list(self.lines), responses=dict(self.responses))
