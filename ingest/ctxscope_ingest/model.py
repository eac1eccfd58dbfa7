"""The project's one vocabulary: a Session has threads, and a thread is an ordered log of blocks, events and calls.

Nothing is copied per call. Lifetimes and snapshots are derived from the log, and a replayed Session shares the
recording's Block objects, so a finished Session and everything in it must be treated as read-only.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, get_args

from ctxscope_ingest.errors import UsageError
from ctxscope_ingest.results import StoredResults

Category = Literal[
    "system", "tools", "memory", "skills", "startup", "history", "user", "assistant", "thinking",
    "tool_call", "file", "retrieved", "tool_result", "subagent", "injected", "summary", "media", "unexplained",
]  # fmt: skip
CATEGORIES: tuple[Category, ...] = get_args(Category)

Basis = Literal["recorded", "counted", "estimated", "simulated"]
Visibility = Literal["full", "line", "hidden"]
"""How much of a block the user saw in the terminal."""

Role = Literal["startup", "user", "assistant", "tool_call", "tool_result", "harness"]
"""Who put a block there. `startup` is the fixed prefix; `user` is a person (or a sub-agent's brief), never a tool."""

ToolKind = Literal["read", "search", "fetch", "edit", "shell", "delegate", "memory", "other"]
"""What a tool call does: `search` looks through local files, `fetch` retrieves from the web or an index."""

BlockKind = Literal[
    "skill_listing",  # the index of available skills
    "tool_listing",  # names of deferred tools, agents or MCP servers
    "skill",  # the body of an invoked skill
    "rule",  # a path rule or nested CLAUDE.md, loaded when a matching file is touched
    "hook",  # a hook's output
    "session_hook",  # a SessionStart hook's output
    "placeholder",  # stands in for `origin`: "[cleared]", or a pointer to a duplicate
    "excerpt",  # a part of `origin`: selected lines, or its head and tail
    "summary",
    "note",
    "report",  # what a simulated sub-agent returns
    "file_reference",  # a path re-injected in place of a large file
    "preserved",  # a copy of `origin` that a compaction or a branch switch carried over
]

EventKind = Literal[
    "user_turn",
    "resume",  # the harness was closed and the conversation opened again
    "compaction",
    "clear",  # tool results replaced by placeholders, microcompaction included
    "trim",  # old messages left with no summary
    "rewind",
    "thinking_drop",
    "drop",  # the recorded input fell and the log does not say why
    "update",  # content was replaced by a newer version, such as a changed system prompt
    "select",  # a strategy narrowed or held back a block as it entered, so no call saw the original
    "notes",
    "delegate",
]

Purpose = Literal["step", "summary", "note", "delegate"]
ThreadKind = Literal["conversation", "subagent", "compaction"]
"""`compaction` is the logged request that wrote a summary."""

CacheTtl = Literal["5m", "1h", "30m", "12h", "off"]
"""Anthropic offers the first two lifetimes, and OpenAI the next two."""

Gap = Literal[
    "subagents",  # the files of some sub-agents were not given
    "subagent_calls",  # a sub-agent is logged only in part
    "usage",  # some calls have no usage and are not counted
    "requests",  # billed requests are missing from the log
    "end",  # a file stops in the middle of a record
]
"""Something that a session's totals are known to leave out."""


@dataclass(slots=True, eq=False)
class Block:
    """One piece of context. It enters a thread at most once; text that comes back is a new block with an `origin`."""

    id: int
    """Unique in its session, and the same in every replay of it."""
    category: Category
    role: Role
    source: str
    """What a ranking groups it under: a path, URL, tool, MCP server or a label such as "System prompt"."""
    text: str | None = None
    """None when only the size is known. A tool call's text is its arguments as JSON."""
    tokens: int = 0
    """Its size on entering, in the model's own tokens."""
    basis: Basis = "counted"
    counted: int = 0
    """tiktoken's count of its text, before any scaling."""
    visibility: Visibility = "hidden"
    kind: BlockKind | None = None
    tool: str | None = None
    """The tool's name, on its definition, its calls and their results."""
    tool_kind: ToolKind | None = None
    tool_call_id: str | None = None
    """Pairs a tool call with its result, which may be several blocks (text and images)."""
    path: str | None = None
    """The file that it reads, edits or was loaded from."""
    is_error: bool = False
    file: str | None = None
    """The transcript file that logs it, and `line` the line there."""
    line: int | None = None
    origin: int | None = None
    """The id of the block that it was derived from."""
    cause: int | None = None
    """The id of the event that brought it in, such as the compaction behind a summary or a re-injected file."""


@dataclass(slots=True, frozen=True)
class Usage:
    """Billed tokens. The four input fields do not overlap, whatever the provider's own convention."""

    uncached: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    """Also the writes of a provider that has one lifetime only."""
    cache_write_1h: int = 0
    """Writes with the provider's longer lifetime, which at OpenAI is 12 hours."""
    output: int = 0
    reasoning: int | None = None
    """The part of `output` that was thinking, where recorded."""

    @property
    def input(self) -> int:
        return self.uncached + self.cache_read + self.cache_write_5m + self.cache_write_1h


UNNAMED_CATEGORY = "unnamed"


@dataclass(slots=True, frozen=True)
class Terms:
    """What changes a request's price besides its model and size, in the provider's words. None is the ordinary case."""

    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    declined: str | None = None
    """If the model declined before any output, the category of the refusal, or else `UNNAMED_CATEGORY`."""


@dataclass(slots=True, frozen=True)
class ExtraPass:
    """Usage billed with a call that is no part of its window: an advisor, a fallback, a server tool's passes."""

    model: str | None
    usage: Usage
    terms: Terms | None = None
    """None if they are the call's."""
    purpose: Literal["pass", "cache_warming", "side_request"] = "pass"
    """The last two are requests of their own that are no turn. They are listed with the call before them."""
    time: datetime | None = None
    """When a request of its own was made."""


ORDINARY_TERMS = Terms()
NO_TIME = datetime.min.replace(tzinfo=UTC)
"""Sorts what has no time before all that has one."""


@dataclass(slots=True, eq=False)
class Call:
    """One request to the model. Its window is every block added and not removed before it in the log."""

    number: int
    """From 1, within its thread."""
    input: int = 0
    """The whole window, cached or not: exactly the sum of its blocks."""
    basis: Basis = "counted"
    usage: Usage | None = None
    """As recorded. A replayed call keeps it only while nothing in its thread has changed yet."""
    extra_passes: tuple[ExtraPass, ...] = ()
    model: str | None = None
    time: datetime | None = None
    """Always in UTC."""
    output: list[Block] = field(default_factory=list)
    """What it wrote. Those blocks that are sent back are also added to the log after it."""
    output_tokens: int = 0
    """The best figure known: the recorded count if that is final, else at least the size of `output`."""
    output_is_final: bool = True
    """False where the logged output count is an early snapshot, and so a lower bound."""
    purpose: Purpose = "step"
    recorded_thread: str | None = None
    recorded_call: int | None = None
    """With `recorded_thread`, the call of the recording that this is or replays; None if a strategy inserted it."""
    response_id: str | None = None
    """The provider's id, by which history that a resume or fork copied is billed once."""
    cache_miss_reason: str | None = None
    file: str | None = None
    line: int | None = None
    terms: Terms = ORDINARY_TERMS

    @property
    def identity(self) -> str | None:
        """Private. It is the same in the copy that a resume or fork makes, and None where a copy cannot be told.

        The size keeps apart logs that merely number their replies, and the reply runs that were started together.
        """
        if self.usage and self.response_id:
            return f"{self.response_id} {self.usage.input}"
        if self.usage and self.time:
            return repr((self.time, self.usage, [block.text for block in self.output]))
        return None


@dataclass(slots=True, eq=False)
class Event:
    """Something that happened between two calls. Every removal and resize names one."""

    id: int
    """Unique in its session among events and blocks. A recorded event keeps its id in a replay."""
    kind: EventKind
    call: int
    """The first call after it, which is one past the last call if none followed."""
    label: str
    """A few words of our own, never transcript text."""
    trigger: Literal["auto", "manual"] | None = None
    tokens_before: int | None = None
    """The size that the harness logged as the reason for it."""
    strategy: str | None = None
    """The name of the strategy that caused it; None if it was recorded."""
    file: str | None = None
    line: int | None = None


@dataclass(slots=True, eq=False)
class Add:
    block: Block
    anchor: int | None = None
    """The id of the block whose place in the window it takes; None puts it at the end."""


@dataclass(slots=True, eq=False)
class Remove:
    block: Block
    event: Event


@dataclass(slots=True, eq=False)
class Resize:
    block: Block
    tokens: int
    event: Event


Entry = Add | Remove | Resize | Event | Call

_LEADING: dict[Category, int] = {"tools": 0, "system": 1, "startup": 2, "history": 3}
_CONVERSATION = len(_LEADING)


def window_rank(block: Block) -> int:
    """Providers put tool definitions and the system prompt first, wherever the log mentions them."""
    if block.role == "startup" or block.category == "history":
        return _LEADING.get(block.category, _CONVERSATION)
    return _CONVERSATION


@dataclass(slots=True, eq=False)
class Span:
    """A block's lifetime in one thread: calls `first` to `end - 1` hold it. None does if the two are equal."""

    block: Block
    position: int
    first: int
    end: int
    removed_by: Event | None = None
    resizes: tuple[tuple[int, int], ...] = ()
    """(first call at the new size, new size), in order."""

    @property
    def order(self) -> tuple[int, int]:
        """Sorts spans into window order."""
        return window_rank(self.block), self.position

    def tokens_at(self, call: int) -> int:
        for start, size in reversed(self.resizes):
            if start <= call:
                return size
        return self.block.tokens

    def segments(self) -> Iterator[tuple[int, int, int]]:
        """(first call, end call, size) for each run of calls at one size."""
        start, size = self.first, self.block.tokens
        for next_start, next_size in (*self.resizes, (self.end, 0)):
            if next_start > start:
                yield start, next_start, size
            start, size = next_start, next_size

    @property
    def carried(self) -> int:
        """Size × calls held."""
        if not self.resizes:
            return (self.end - self.first) * self.block.tokens
        return sum((end - start) * size for start, end, size in self.segments())


@dataclass(eq=False)
class Thread:
    """One context window over time: a conversation or a sub-agent."""

    id: str
    title: str = ""
    kind: ThreadKind = "conversation"
    parent: str | None = None
    parent_call: int | None = None
    """The parent's call that started it, and `parent_tool_call_id` the tool call there."""
    parent_tool_call_id: str | None = None
    logged_window: int | None = None
    """The window limit, where the log states it."""
    begins_midway: bool = False
    """The conversation began before the log does."""
    scale: float = 1.0
    """Model tokens per counted token."""
    log: list[Entry] = field(default_factory=list, repr=False)

    @cached_property
    def calls(self) -> list[Call]:
        return [entry for entry in self.log if type(entry) is Call]

    @cached_property
    def events(self) -> list[Event]:
        return [entry for entry in self.log if type(entry) is Event]

    @cached_property
    def blocks(self) -> list[Block]:
        return [entry.block for entry in self.log if type(entry) is Add]

    @cached_property
    def spans(self) -> dict[int, Span]:
        """Each block's lifetime by its id, in order of entry."""
        spans: dict[int, Span] = {}
        next_call, past_last = 1, len(self.calls) + 1
        for entry in self.log:
            if type(entry) is Add:
                anchor = None if entry.anchor is None else spans.get(entry.anchor)
                position = anchor.position if anchor else len(spans)
                spans[entry.block.id] = Span(entry.block, position, next_call, past_last)
            elif type(entry) is Call:
                next_call += 1
            elif type(entry) is Remove:
                span = spans[entry.block.id]
                span.end, span.removed_by = next_call, entry.event
            elif type(entry) is Resize:
                spans[entry.block.id].resizes += ((next_call, entry.tokens),)
        return spans

    @cached_property
    def category_totals(self) -> list[dict[Category, int]]:
        """For each call, the tokens in every category. They sum to its input."""
        totals = dict.fromkeys(CATEGORIES, 0)
        sizes: dict[int, int] = {}
        rows = []
        for entry in self.log:
            if type(entry) is Add:
                sizes[entry.block.id] = entry.block.tokens
                totals[entry.block.category] += entry.block.tokens
            elif type(entry) is Call:
                rows.append(totals.copy())
            elif type(entry) is Remove:
                totals[entry.block.category] -= sizes.pop(entry.block.id)
            elif type(entry) is Resize:
                totals[entry.block.category] += entry.tokens - sizes[entry.block.id]
                sizes[entry.block.id] = entry.tokens
        return rows

    def call(self, number: int) -> Call:
        if not 1 <= number <= len(self.calls):
            raise UsageError(f"There is no call {number}: thread {self.id} has calls 1 to {len(self.calls)}.")
        return self.calls[number - 1]

    def snapshot(self, number: int) -> list[Span]:
        """The blocks of one call in window order. `span.tokens_at(number)` is each one's size there."""
        self.call(number)
        held = (span for span in self.spans.values() if span.first <= number < span.end)
        return sorted(held, key=lambda span: span.order)

    @property
    def model(self) -> str | None:
        """The model of the latest call that names one."""
        return next((call.model for call in reversed(self.calls) if call.model), None)

    @property
    def peak(self) -> int:
        return max((call.input for call in self.calls), default=0)

    @property
    def cumulative(self) -> int:
        return sum(call.input for call in self.calls)


@dataclass(slots=True, frozen=True)
class ReadWarning:
    """Something in a file that was skipped, guessed or is missing."""

    file: str
    line: int | None
    message: str


@dataclass(slots=True, frozen=True)
class Overrides:
    """What the user supplied because the log does not say, or says otherwise."""

    model: str | None = None
    """Prices every call as this model; views label it as assumed."""
    window: int | None = None
    price_file: str | None = None


@dataclass(eq=False)
class Session:
    """A recorded run, or the replay of one under a scenario."""

    format: str
    name: str
    threads: list[Thread] = field(default_factory=list, repr=False)
    """The main conversation first. A parent comes before its sub-agents."""
    warnings: list[ReadWarning] = field(default_factory=list, repr=False)
    files: tuple[str, ...] = ()
    session_id: str | None = None
    title: str | None = None
    project: str | None = None
    agent_version: str | None = None
    tokenizer: str = "o200k_base"
    overrides: Overrides = Overrides()
    missing_subagents: tuple[str, ...] = ()
    """Sub-agents that the log names and whose own files were not given."""
    logged_gaps: tuple[Gap, ...] = ()
    """What else the reader found to be missing. `gaps` has the whole list."""
    scripted: bool = False
    """Written by a script, not by a real agent."""
    pins: tuple[str, ...] = field(default=(), repr=False)
    """Evidence that comes pinned with the session, as a sample's does."""
    dismissed: tuple[str, ...] = field(default=(), repr=False)
    """The keys of the facts and instructions that were set aside when the session was exported."""
    results: StoredResults | None = field(default=None, repr=False)
    """On a file without text, what was worked out from the text and the names before they were left out."""

    recording: Session | None = field(default=None, repr=False)
    """On a replay, the session that it replays."""
    scenario: tuple[str, ...] = ()
    """On a replay, its strategy specs."""
    cache_ttl: CacheTtl | None = None
    """On a replay, the cache lifetime that its scenario sets."""
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """On a replay, what its strategies have to say, such as why one could not act."""

    @property
    def main(self) -> Thread:
        return self.threads[0]

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """What the totals are known to leave out. If there is anything, they are lower bounds."""
        return ("subagents", *self.logged_gaps) if self.missing_subagents else self.logged_gaps

    @cached_property
    def threads_by_id(self) -> dict[str, Thread]:
        return {thread.id: thread for thread in self.threads}

    def thread(self, thread_id: str | None) -> Thread:
        """The thread with this id, or the main one for None."""
        if thread_id is None:
            return self.main
        threads = self.threads_by_id
        if thread_id not in threads:
            known = ", ".join(list(threads)[:20]) + (", …" if len(threads) > 20 else "")
            raise UsageError(f"There is no thread {thread_id!r}. The threads are: {known}.")
        return threads[thread_id]

    @property
    def cumulative_all(self) -> int:
        return sum(thread.cumulative for thread in self.threads)

    @cached_property
    def unused_id(self) -> int:
        """The lowest id above those of all its blocks and events."""
        ids = [block.id for thread in self.threads for block in thread.blocks]
        ids += [block.id for thread in self.threads for call in thread.calls for block in call.output]
        ids += [event.id for thread in self.threads for event in thread.events]
        return max(ids, default=0) + 1
