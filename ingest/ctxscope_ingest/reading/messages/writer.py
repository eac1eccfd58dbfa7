"""Turns parts into a thread's blocks and calls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Block, Call, Event, Usage
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.messages.dialects import ROLES, mid_conversation
from ctxscope_ingest.reading.messages.parts import Message, Part
from ctxscope_ingest.reading.text_tools import is_result, reports_failure, text_call

_TITLE_LENGTH = 60
_CHARACTERS_PER_TOKEN = 4
# One block of code and a pasted output may be a person's doing. Two show a protocol.
_TEXT_CALLS_TO_EXPECT_MORE = 2


class MessageWriter(Forkable):
    """Writes one thread. `text_tools` says that its agent always calls tools in the text of its replies."""

    def __init__(self, thread: ThreadDraft, *, text_tools: bool = False, model: str | None = None) -> None:
        self.thread = thread
        self.model = model
        """The model that was named last. It is used for replies that name none, and for sizing images."""
        self._text_calls = _TEXT_CALLS_TO_EXPECT_MORE if text_tools else 0
        self._has_structured_calls = False
        self._open_text_call: str | None = None
        self._call_ids: dict[str, str] = {}
        self._unanswered: dict[str, str] = {}
        self._last_answered = ""
        self._number = 0
        self._in_prompt = False
        self._reply_before: Message | None = None

    def write(self, message: Message, following: Message | None = None) -> None:
        """An assistant message becomes a call and its output. `following` shows whether its code was run."""
        next_part = following.parts[0] if following and following.parts else None
        if message.role not in ROLES:
            self.thread.session.warn(f"a message with the unknown role {message.role[:30]!r} was read as injected text")
        if message.role != "assistant":
            self._reply_before = None
            self.add(message.parts, next_part)
            return
        if not message.continues(self._reply_before):
            self.call(message)
        self._reply_before = message
        self.output(message.parts, message.usage, next_part)

    def add(self, parts: Sequence[Part], following: Part | None = None) -> list[Block]:
        """Adds what the model did not write, marking user turns and compactions."""
        if self.thread.calls:
            parts = [mid_conversation(part) for part in parts]
        added = []
        for part, blocks in zip(parts, self.blocks(parts, following), strict=True):
            if part.kind == "summary" and part.name == "compaction" and self.thread.calls:
                self.compact(blocks)
            added += [self.enter(block) for block in blocks]
        return added

    def call(self, reply: Message) -> Call:
        self._in_prompt = False
        self.model = reply.model or self.model
        call = self.thread.call(reply.usage, model=self.model, time=reply.time, response_id=reply.response_id)
        call.terms = reply.terms
        return call

    def output(self, parts: Sequence[Part], usage: Usage | None = None, following: Part | None = None) -> list[Block]:
        """Adds what the latest call wrote, and the results of the tools that the provider ran for it."""
        added: list[Block] = []
        for part, blocks in zip(parts, self.blocks(sized_thinking(parts, usage), following), strict=True):
            if part.kind == "summary":
                self.compact(blocks)
            self.credit(blocks)
            added += map(self.thread.add, blocks)
        return added

    def credit(self, blocks: Iterable[Block]) -> None:
        """Lists a reply's blocks as the latest call's output, except the results of tools that the provider ran."""
        if self.thread.calls:
            self.thread.calls[-1].output += [block for block in blocks if block.role != "tool_result"]

    def compact(self, summary: Iterable[Block]) -> Event:
        event = self.thread.compact("auto")
        for block in summary:
            block.cause = event.id
        return event

    def enter(self, block: Block) -> Block:
        """Adds a block at the end. The first of a person's blocks since the last reply starts a turn."""
        if block.role == "user" and not self._in_prompt:
            self._in_prompt = True
            self.thread.event("user_turn", "User turn")
        if block.category == "user" and block.text and not self.thread.thread.title:
            self.thread.thread.title = title_of(block.text)
        return self.thread.add(block)

    def blocks(self, parts: Sequence[Part], following: Part | None = None) -> list[list[Block]]:
        """The blocks of each part, not yet added: one, or two for a reply that calls a tool in its text."""
        neighbours = zip([None, *parts], parts, [*parts[1:], following], strict=False)
        return [self._blocks(part, before, after) for before, part, after in neighbours]

    def _blocks(self, part: Part, before: Part | None, after: Part | None) -> list[Block]:
        thread, text = self.thread, part.text or ""
        match part.kind:
            case "assistant":
                return self._reply(text, after)
            case "tool_call":
                self._has_structured_calls = True
                name = part.name or "Unknown tool"
                block = thread.tool_call(name, self._new_call(part.call_id, name), text, count_as=f"{name} {text}")
            case "tool_result":
                call_id = self._answer(part)
                block = thread.tool_result(call_id, text, name=part.name, is_error=part.is_error, tokens=part.tokens)
            case "user" if self._open_text_call or (self._unanswered and is_result(text)):
                call_id = self._answer(Part("tool_result", call_id=self._open_text_call or ""))
                block = thread.tool_result(call_id, text, is_error=reports_failure(text))
            case "definition":
                block = thread.block("tools", "startup", part.name, text, count_as=_in_list(text, before, after))
                block.tool = block.source
            case "media":
                block = self._media(part, before)
            case _:
                block = self._plain(part)
        return [block]

    def _plain(self, part: Part) -> Block:
        thread, text = self.thread, part.text or ""
        match part.kind:
            case "system":
                return thread.system(text)
            case "memory":
                path = part.name if part.name.endswith(".md") else None
                return thread.block("memory", "startup", part.name, text, path=path)
            case "skills":
                return thread.block("skills", "startup", part.name, text, kind="skill_listing")
            case "file":
                return thread.block("file", "harness", part.name or "Attached file", text, path=part.name or None)
            case "injected":
                return thread.injected(part.name, text)
            case "summary":
                return thread.block("summary", "harness", "Compaction summary", part.text, kind="summary")
            case "thinking":
                return thread.thinking(part.text, part.tokens)
        return thread.user(text)

    def _media(self, part: Part, before: Part | None) -> Block:
        from_tool = bool(part.call_id) or (before is not None and before.kind == "tool_result" and not before.call_id)
        tokens = part.media.tokens(self.model, part.detail) if part.media else part.tokens
        if not from_tool:
            return self.thread.block("media", "user", part.name, None, tokens=tokens)
        block = self.thread.tool_result(self._last_answered, None, tokens=tokens)
        block.category = "media"
        return block

    def _reply(self, text: str, after: Part | None) -> list[Block]:
        call = None
        if not self._has_structured_calls and not (after and after.kind == "tool_call"):
            following = after.text if after and after.kind == "user" else None
            answered = after is not None and after.kind == "tool_result"
            call = text_call(text, following, expected=answered or self._text_calls >= _TEXT_CALLS_TO_EXPECT_MORE)
        if call is None:
            self._open_text_call = None
            return [self.thread.assistant(text)] if text else []
        self._text_calls += 1
        self._open_text_call = call_id = self._new_call("", call.name)
        prose = [self.thread.assistant(call.prose)] if call.prose else []
        return [*prose, self.thread.tool_call(call.name, call_id, call.arguments, count_as=call.markup)]

    def _new_call(self, logged_id: str, name: str) -> str:
        """Gives a tool call a unique id, since some logs have no ids and others use the same id twice."""
        call_id = logged_id
        while not call_id or call_id in self._call_ids:
            call_id = f"{logged_id or 'call'}-{self._next_number()}"
        self._call_ids[call_id] = self._call_ids[logged_id or call_id] = call_id
        if self._last_answered:
            self._unanswered.clear()
        self._last_answered = ""
        self._unanswered[call_id] = name
        return call_id

    def _next_number(self) -> int:
        self._number += 1
        return self._number

    def _answer(self, result: Part) -> str:
        """The id of a result's call: as logged, or else that of the oldest open call of its tool."""
        call_id = self._call_ids.get(result.call_id)
        if call_id is None:
            open_calls = (each for each, name in self._unanswered.items() if result.name in ("", name))
            call_id = next(open_calls, result.call_id or f"result-{self._next_number()}")
        self._unanswered.pop(call_id, None)
        self._open_text_call, self._last_answered = None, call_id
        return call_id


def sized_thinking(parts: Sequence[Part], usage: Usage | None) -> list[Part]:
    """Shares the recorded reasoning tokens among thinking that the log hides or only summarises."""
    thoughts = [part for part in parts if part.kind == "thinking"]
    shown = sum(len(part.text or "") for part in thoughts) // _CHARACTERS_PER_TOKEN
    recorded = (usage.reasoning or 0) if usage else 0
    if not thoughts or recorded <= 2 * shown:
        return list(parts)
    share = (recorded - shown) // len(thoughts)
    return [replace(part, tokens=share) if part.kind == "thinking" else part for part in parts]


def _in_list(definition: str, before: Part | None, after: Part | None) -> str:
    """This definition's part of the JSON list of tools. It is cut between tokens, so the parts' counts add up."""
    start = definition[2:] if before and before.kind == "definition" else f"[{definition}"
    return start + (',{"' if after and after.kind == "definition" else "]")


def title_of(prompt: str) -> str:
    words = " ".join(prompt[: 4 * _TITLE_LENGTH].split())
    return words if len(words) <= _TITLE_LENGTH else f"{words[: _TITLE_LENGTH - 1]}…"
