"""Writes one thread's lines to its draft, request by request."""

from collections.abc import Collection
from dataclasses import replace
from operator import attrgetter

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.formats.claude_code.branches import BranchTree, WindowMove
from ctxscope_ingest.formats.claude_code.content import FILLER, LOCAL_COMMAND
from ctxscope_ingest.formats.claude_code.lines import (
    CompactBoundary,
    LinePart,
    Log,
    LogLine,
    MicrocompactBoundary,
    Picture,
    PromptSnapshot,
    Response,
    TextPart,
    ThinkingStripped,
    ToolCall,
    ToolResult,
)
from ctxscope_ingest.formats.claude_code.preamble import Preamble
from ctxscope_ingest.model import Block, Event
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.history.thinking import drops_thinking

_CLEARED = "[Old tool result content cleared]"
_ROLE = attrgetter("role")


class LogWriter(Forkable):
    def __init__(self, log: Log, thread: ThreadDraft, calls: Collection[Response]) -> None:
        self._log, self._thread, self._calls = log, thread, calls
        self.tree = BranchTree([])
        self._preamble = Preamble(thread)
        self._blocks: dict[LogLine, list[Block]] = {}
        """The current blocks of each line that has been written, without those that were removed for good."""
        self._results: dict[str, LogLine] = {}
        self._thinking: list[tuple[LogLine, Block]] = []
        self._schemas: dict[str, Block] = {}
        self._compaction: Event | None = None
        """The compaction that no response has followed yet. `_tail` holds the lines that it has yet to put back."""
        self._tail: list[LogLine] = []
        self._is_starting = True
        self._resumes: list[LogLine] = []
        """Those that no call has followed yet, the first last."""
        self._model: str | None = None
        self._stopped_at: tuple[Response, WindowMove] | None = None
        self.grow(log, calls, 0)

    @property
    def thread(self) -> ThreadDraft:
        return self._thread

    def grow(self, log: Log, calls: Collection[Response], known: int) -> None:
        """Takes the log as it is now. Its first `known` lines are those that the writer had."""
        self._log, self._calls = log, calls
        self.tree.grow(log.lines, known)
        self._resumes[:0] = [line for line in reversed(log.lines[known:]) if line.starts == "resume"]
        self._thread.thread.begins_midway |= self.tree.begins_midway

    def write(self, until: Response | None = None) -> None:
        """Writes what is left, or stops just before the call of that response, which must still lie ahead."""
        if self._stopped_at:
            if self._stopped_at[0] is until:
                return
            self._respond(*self._stopped_at)
            self._stopped_at = None
        for move in self.tree.moves():
            opener = move.opener
            response = opener.response if opener else None
            if response:
                self._model = response.model
            self._apply(move)
            if response:
                self._note_resume(response)
                if response is until:
                    self._stopped_at = response, move
                    return
                self._respond(response, move)
            elif opener and isinstance(opener.signal, CompactBoundary):
                self._compact(opener, opener.signal, move.preserved)

    def _at(self, line: LogLine) -> None:
        session, log = self._thread.session, self._log
        session.file, session.line = log.inherited.get(line, log.file), line.number

    def _apply(self, move: WindowMove) -> None:
        rewind = self._rewind(move)
        for line in move.entering:
            if line not in self._blocks:
                self._enter(line)
            elif rewind:
                self._restore(line, rewind)
        if self._tail:
            self._restore_tail()

    def _rewind(self, move: WindowMove) -> Event | None:
        returning = [line for line in move.entering if line in self._blocks]
        if not (move.leaving or returning or move.withdraws_prompt):
            return None
        if cause := next((line for line in move.entering if line not in self._blocks), move.opener):
            self._at(cause)
        if not (move.leaving or returning):
            return self._thread.event("rewind", "Prompt withdrawn")
        event = self._thread.event("rewind", "Branch switch" if returning else "Rewind")
        for line in move.leaving:
            self._thread.remove_all(self._blocks.get(line, ()), event)
        self._compaction, self._tail = None, []
        self._is_starting = not returning and len(self._thread.window) == len(self._preamble)
        return event

    def _restore(self, line: LogLine, cause: Event) -> None:
        if not any(block.id in self._thread.window for block in self._blocks[line]):
            copies = [self._thread.copy(block, cause) for block in self._blocks[line]]
            self._blocks[line] = [self._add(line, block) for block in copies]

    def _restore_tail(self) -> None:
        tail, self._tail = self._tail, []
        for line in tail:
            if self._compaction and line in self._blocks:
                self._restore(line, self._compaction)

    def _enter(self, line: LogLine) -> None:
        self._at(line)
        if self._tail and not any(isinstance(part, TextPart) and part.kind == "summary" for part in line.parts):
            self._restore_tail()
        if line.signal:
            self._signal(line)
        if line.opens_turn and drops_thinking(self._model):
            self._drop_thinking("Earlier thinking left at a new turn")
        self._blocks[line] = blocks = [self._block(line, part) for part in line.parts if not self._is_held_schema(part)]
        if "user" in map(_ROLE, blocks):
            self._thread.event("user_turn", "User turn")
        for block in blocks:
            if self._compaction and block.role != "user":
                block.cause = self._compaction.id
            self._add(line, block)

    def _signal(self, line: LogLine) -> None:
        if isinstance(line.signal, MicrocompactBoundary):
            self._microcompact(line.signal)
        elif isinstance(line.signal, PromptSnapshot):
            self._preamble.update(line.signal)
        elif isinstance(line.signal, ThinkingStripped):
            self._drop_thinking("Earlier thinking stripped")

    def _add(self, line: LogLine, block: Block) -> Block:
        if block.category == "thinking":
            self._thinking.append((line, block))
        elif block.category == "tools" and block.tool and block.text:
            self._schemas[block.tool] = block
        return self._thread.add(block)

    def _is_held_schema(self, part: LinePart) -> bool:
        held = self._schemas.get(part.source) if isinstance(part, TextPart) and part.category == "tools" else None
        return held is not None and held.id in self._thread.window

    def _block(self, line: LogLine, part: LinePart) -> Block:
        thread = self._thread
        if isinstance(part, ToolCall):
            return thread.tool_call(part.name, part.id, part.arguments)
        if isinstance(part, ToolResult):
            self._results[part.call_id] = line
            return thread.tool_result(part.call_id, part.text, is_error=part.is_error)
        if isinstance(part, Picture):
            return self._picture(part)
        role = "harness" if part.role == "startup" and not self._is_starting else part.role
        block = thread.block(
            part.category, role, part.source, part.text, kind=part.kind, path=part.path, tokens=part.tokens
        )
        block.visibility = part.visibility or block.visibility
        if part.category == "tools" and part.kind is None:
            block.tool = block.source
        elif part.source in (LOCAL_COMMAND, FILLER):
            thread.hints.maybe_unsent.add(block)
        return block

    def _picture(self, part: Picture) -> Block:
        tokens = part.media.tokens(self._model)
        if part.call_id is None:
            return self._thread.block("media", part.role, part.media.label, None, tokens=tokens)
        return replace(self._thread.tool_result(part.call_id, None, tokens=tokens), category="media")

    def _respond(self, response: Response, move: WindowMove) -> None:
        thread, call = self._thread, None
        self._at(response.lines[0])
        if response in self._calls:
            call = thread.call(response.usage, model=response.model, time=move.time, response_id=response.id)
            call.extra_passes, call.output_is_final = response.extra_passes, response.is_final
            call.cache_miss_reason, call.terms = response.cache_miss_reason, response.terms
        self._compaction, self._is_starting = None, False
        for line in response.lines:
            self._at(line)
            self._blocks[line] = blocks = []
            for part in line.parts:
                blocks.append(block := self._add(line, self._block(line, part)))
                if call and block.role != "tool_result":
                    call.output.append(block)

    def _note_resume(self, response: Response) -> None:
        waiting, answer = len(self._resumes), response.lines[0]
        if not (waiting and response in self._calls):
            return
        self._at(answer)
        while self._resumes and (self._resumes[-1].number or 0) < (answer.number or 0):
            self._resumes.pop()
        if len(self._resumes) < waiting and self._thread.calls:
            self._thread.event("resume", "Session resumed")

    def _compact(self, line: LogLine, compaction: CompactBoundary, preserved: list[LogLine]) -> None:
        self._at(line)
        event = self._thread.compact(compaction.trigger, compaction.tokens_before)
        # Listings and CLAUDE.md travel as messages, so they go too; those that come back are logged again.
        self._thread.remove_all((block for block in self._thread.window.values() if block not in self._preamble), event)
        self._compaction, self._tail, self._is_starting = event, preserved, True

    def _microcompact(self, cleared: MicrocompactBoundary) -> None:
        thread = self._thread
        event = thread.event("clear", "Microcompaction", trigger="auto", tokens_before=cleared.tokens_before)
        for call_id in cleared.tool_call_ids:
            if line := self._results.get(call_id):
                self._clear(line, call_id, event)
        for uuid in cleared.attachment_uuids:
            if (line := self.tree.line(uuid)) and line in self._blocks:
                thread.remove_all(self._blocks[line], event)
                self._blocks[line] = []

    def _clear(self, line: LogLine, call_id: str, event: Event) -> None:
        """Replaces a tool result with a placeholder, and removes its images and the reminders after it."""
        kept: list[Block] = []
        is_inside = False
        for block in self._blocks[line]:
            is_first = block.tool_call_id == call_id and not is_inside
            is_inside = block.tool_call_id == call_id or (is_inside and block.role == "harness")
            if not is_inside or block.kind == "placeholder" or block.id not in self._thread.window:
                kept.append(block)
            elif is_first:
                kept.append(self._thread.clear(block, event, _CLEARED))
            else:
                self._thread.remove(block, event)
        self._blocks[line] = kept

    def _drop_thinking(self, label: str) -> None:
        held = [(line, block) for line, block in self._thinking if block.id in self._thread.window]
        self._thinking = []
        if held:
            event = self._thread.event("thinking_drop", label)
            for line, block in held:
                self._thread.remove(block, event)
                self._blocks[line] = [other for other in self._blocks[line] if other is not block]
