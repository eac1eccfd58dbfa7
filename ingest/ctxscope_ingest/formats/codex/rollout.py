"""Replays one rollout's lines into a thread."""

from dataclasses import replace
from itertools import takewhile, zip_longest

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.formats.codex.code_mode import RunningScripts
from ctxscope_ingest.formats.codex.items import SUBAGENT_REPORT, added_tools, item_message, output_limit
from ctxscope_ingest.formats.codex.lines import RolloutLine, is_reply
from ctxscope_ingest.limits import LISTED_WARNINGS
from ctxscope_ingest.model import Block, Terms, Thread
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, as_list, as_text, as_time, decoded, dicts, dig
from ctxscope_ingest.reading.history.edits import replace_history, rewind
from ctxscope_ingest.reading.history.summary_requests import log_summary_request
from ctxscope_ingest.reading.history.thinking import TurnThinking
from ctxscope_ingest.reading.messages import Message, MessageWriter, Part, system_parts
from ctxscope_ingest.reading.messages.terms import term
from ctxscope_ingest.reading.messages.writer import sized_thinking

_NEARLY_FULL = 0.8
_HOSTED_SEARCH = "web_search"


class Rollout(Forkable):
    """A call's usage follows its reply, so items wait until it is known which call wrote them."""

    def __init__(self, thread: ThreadDraft, meta: Json) -> None:
        self.thread = thread
        self.spawned: dict[str, str] = {}
        """The tool call that started each sub-agent, by the sub-agent's id."""
        self.summary_requests: list[tuple[RolloutLine, Message, Thread]] = []
        """Each with its compaction's line, and the thread that it was given."""
        self._meta = meta
        self._writer = MessageWriter(thread)
        self._thinking = TurnThinking(thread)
        self._waiting: list[tuple[RolloutLine, Message]] = []
        self._instructions: list[Block] = []
        self._prompts: list[Block] = []
        self._scripts = RunningScripts()
        self._history: list[RolloutLine] = []
        """The lines that no revert has undone."""
        self._before_compaction: dict[tuple[str, int | None], list[Block]] = {}
        """The window that each compaction replaced, by the compaction's file and line."""
        self._terms = Terms()
        self._output_limit = 0
        self._has_usage = self._usage_leads = self._in_reply = self._is_call_prepared = False

    def replay(self, file: str, lines: list[RolloutLine]) -> None:
        self.begin(file, lines)
        self.finish(lines)

    def begin(self, file: str, lines: list[RolloutLine]) -> None:
        self._has_usage = any(line.kind == "call" and not line.inherited for line in lines)
        # Early versions write a call's usage before its reply.
        first = next((line for line in lines if line.kind == "call" or is_reply(line.payload)), None)
        self._usage_leads = first is not None and first.kind == "call" and not first.response_id
        self.thread.session.at(file, 1)
        self._instructions = self._writer.add(header_parts(self._meta, lines))

    def read_until_call(self, lines: list[RolloutLine]) -> None:
        """The last line is a call. This stops just before logging it, so the next lines must begin with it again."""
        self._read_all(lines[:-1])
        self.thread.session.at(lines[-1].file, lines[-1].number)
        self._note_window(lines[-1].payload)
        self._prepare_call()

    def finish(self, lines: list[RolloutLine]) -> None:
        self._read_all(lines)
        self._flush()

    def _read_all(self, lines: list[RolloutLine]) -> None:
        for line in lines:
            self.thread.session.at(line.file, line.number)
            self._read(line)
            self._history.append(line)

    def _note_window(self, payload: Json) -> None:
        if window := as_count((as_dict(payload.get("info")) or payload).get("model_context_window")):
            self.thread.thread.logged_window = window

    def _read(self, line: RolloutLine) -> None:
        payload = line.payload
        self._note_window(payload)
        match line.kind:
            case "response_item":
                self._item(line, payload)
            case "inter_agent_communication":
                self._item(line, {**payload, "type": "agent_message"})
            case "call":
                self._call(line)
            case "thread_settings_applied":
                self._terms = Terms(service_tier=term(dig(payload, "thread_settings", "service_tier")))
            case "turn_context":
                self._writer.model = as_text(payload.get("model")) or self._writer.model
                self._output_limit = output_limit(as_dict(payload.get("truncation_policy")))
            case "compacted":
                self._compact(line)
            case "thread_rolled_back":
                self._roll_back(as_count(payload.get("num_turns")))
            case "revert":
                self._revert(as_count(payload.get("end_ordinal_exclusive")))
            case "collab_agent_spawn_end":
                self._note_spawn(line, payload.get("new_thread_id"), payload.get("call_id"))
            case "sub_agent_activity" | "item_completed":
                self._note_activity(line, as_dict(payload.get("item")) or payload)

    def _item(self, line: RolloutLine, item: Json) -> None:
        message = self._message(line, item)
        if message is None:
            self.thread.session.warn(f"skipped an item of the unknown type {as_text(line.payload.get('type'))[:40]!r}")
            return
        if _holds(message, "user"):
            self._flush()
        elif message.role == "tool" and as_text(line.payload.get("output")).startswith('{"agent_id"'):
            self._note_spawn(line, dig(decoded(line.payload["output"]), "agent_id"), line.payload.get("call_id"))
        self._waiting.append((line, message))

    def _message(self, line: RolloutLine, item: Json) -> Message | None:
        known, warnings = line.messages, self.thread.session.session.warnings
        if known and self._output_limit in known:
            return replace(known[self._output_limit])
        warned = len(warnings)
        message = item_message(item, line.metadata, self._output_limit)
        if message and known is not None and len(warnings) == warned < LISTED_WARNINGS:  # or it must warn again
            known[self._output_limit] = replace(message)
        return message

    def _note_activity(self, line: RolloutLine, activity: Json) -> None:
        call_id = activity.get("event_id") or activity.get("id")
        if activity.get("kind") == "started":
            self._note_spawn(line, activity.get("agent_thread_id"), call_id)
        elif activity.get("tool") == "spawn_agent":
            for child in as_list(activity.get("receiver_thread_ids")):
                self._note_spawn(line, child, call_id)

    def _note_spawn(self, line: RolloutLine, child: object, call_id: object) -> None:
        if child and not line.inherited:
            self.spawned[as_text(child)] = as_text(call_id)

    def _reply(self, line: RolloutLine, parts: list[Part]) -> Message:
        model, time = self._writer.model, as_time(line.time)
        return Message("assistant", parts, line.usage, model, time, line.response_id, terms=self._terms)

    def _prepare_call(self) -> None:
        """Writes what the call was sent, and leaves its reply waiting."""
        if self._is_call_prepared:
            return
        replies = (index for index, (_, message) in enumerate(self._waiting) if message.role == "assistant")
        start = len(self._waiting) if self._usage_leads else next(replies, len(self._waiting))
        self._waiting, reply = self._waiting[:start], self._waiting[start:]
        self._flush()
        if any(item.payload.get("type") == f"{_HOSTED_SEARCH}_call" for item, _ in reply):
            # What the provider found is in this call's input but not in the log, and leaves with the reasoning.
            self._thinking.hold(self.thread.add(self.thread.block("retrieved", "harness", _HOSTED_SEARCH, None)))
        self._waiting, self._is_call_prepared = reply, True

    def _call(self, line: RolloutLine) -> None:
        self._prepare_call()
        self._is_call_prepared = False
        if not line.inherited:
            self._writer.call(self._reply(line, []))
        if thought := next((message for _, message in self._waiting if _holds(message, "thinking")), None):
            thought.parts = sized_thinking(thought.parts, line.usage)
        self._flush(credited=not line.inherited)

    def _flush(self, *, credited: bool = False) -> None:
        """Writes the waiting items. A reply that no usage follows was interrupted: it is context, but no call."""
        session = self.thread.session
        resume_at = session.file, session.line
        for line, message in self._waiting:
            session.at(line.file, line.number)
            if message.role != "assistant":
                self._add(message)
            elif line.inherited or (self._has_usage and not credited and not self._usage_leads):
                self._thinking.note(self._described(self._writer.add(message.parts)))
            else:
                if not self._has_usage and not self._in_reply:
                    self._writer.call(self._reply(line, []))
                self._thinking.note(self._described(self._writer.output(message.parts)))
            self._in_reply = message.role == "assistant"
        self._waiting = []
        session.at(*resume_at)

    def _add(self, message: Message) -> None:
        if _holds(message, "user"):
            self._thinking.start_turn(self._writer.model)
        blocks = self._described(self._writer.add(message.parts))
        self._prompts += [block for block in blocks if block.role == "user"][:1]

    def _described(self, blocks: list[Block]) -> list[Block]:
        for block in blocks:
            self._scripts.note(block)
            if block.source == SUBAGENT_REPORT:
                block.category = "subagent"
            if block.text == "" and (block.source == SUBAGENT_REPORT or block.role == "user"):
                block.text = None  # it is encrypted, so only the next call's growth shows its size
        return blocks

    def _revert(self, end: int) -> None:
        """Goes back to the history before this ordinal, even past a compaction."""
        self._flush()
        thread = self.thread
        undone = dict.fromkeys((line.file, line.number) for line in self._history if line.ordinal >= end)
        self._history = [line for line in self._history if line.ordinal < end]
        earlier = next((self._before_compaction[place] for place in undone if place in self._before_compaction), None)
        held = thread.window.values()
        leaving = [b for b in held if (b.file, b.line) in undone or (earlier and b not in self._instructions)]
        if not leaving:
            return
        event = thread.event("rewind", "Rewind")
        thread.remove_all(leaving, event)
        for block in earlier or ():
            if (block.file, block.line) not in undone and block not in self._instructions:
                thread.add(thread.copy(block, event))

    def _roll_back(self, turns: int) -> None:
        self._flush()
        self._prompts = [block for block in self._prompts if block.id in self.thread.window]
        if undone := self._prompts[-turns:] if turns else []:
            rewind(self.thread, undone[0])

    def _compact(self, line: RolloutLine) -> None:
        self._flush()
        thread = self.thread
        self._before_compaction[line.file, line.number] = list(thread.window.values())
        history, metadata = (as_list(line.payload.get(f"replacement_history{end}")) for end in ("", "_metadata"))
        items = (item_message(as_dict(item), own, self._output_limit) for item, own in zip_longest(history, metadata))
        parts = [part for message in items if message for part in message.parts]
        is_whole = bool(parts)
        if not any(part.kind == "summary" for part in parts):
            parts.append(Part("summary", as_text(line.payload.get("message")) or None))
        if line.inherited:
            event = thread.event("update", "Compacted before the fork")
        else:
            reply = self._reply(line, [Part("assistant", as_text(line.payload.get("message")))])
            if request := log_summary_request(thread, reply):
                self.summary_requests.append((line, reply, request))
            event = thread.compact("auto" if self._must_compact() else "manual", keep=thread.window.values())

        def stays(block: Block) -> bool:
            return block in self._instructions if is_whole else block.role in ("startup", "user")

        self._described(replace_history(self._writer, parts, event, fixed=stays))

    def _must_compact(self) -> bool:
        """Guesses whether a compaction was automatic: it was if it came in mid-turn or the window was nearly full."""
        usage = self.thread.calls[-1].usage if self.thread.calls else None
        window = self.thread.thread.logged_window
        return not self._thinking.is_answered or bool(usage and window and usage.input >= _NEARLY_FULL * window)


def header_parts(meta: Json, lines: list[RolloutLine]) -> list[Part]:
    """The header's instructions and tools, less what is logged again as the item that sends it.

    Early versions repeat AGENTS.md in this way, and recent ones the whole system prompt and the tools.
    """
    opening = [line.payload for line in takewhile(lambda line: not is_reply(line.payload), lines)]
    texts = [as_text(part.get("text")) for item in opening for part in dicts(item.get("content"))]
    tools = [] if any(item.get("type") == "additional_tools" for item in opening) else added_tools(meta)
    prompt = system_parts(meta.get("base_instructions") or meta.get("instructions"))
    return [*tools, *(part for part in prompt if not any((part.text or "").strip() in text for text in texts))]


def _holds(message: Message, kind: str) -> bool:
    return any(part.kind == kind for part in message.parts)
