"""Reasoning that a provider keeps for the length of a turn only."""

from collections.abc import Iterable

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Block
from ctxscope_ingest.reading.draft import ThreadDraft
from ctxscope_ingest.sizing.families import OPENAI, claude_version, family_of, gpt_version


class TurnThinking(Forkable):
    """Removes a turn's reasoning when a prompt follows a final answer. After an interrupted turn it stays."""

    def __init__(self, thread: ThreadDraft) -> None:
        self._thread = thread
        self._held: list[Block] = []
        self.is_answered = False

    def note(self, reply: Iterable[Block]) -> None:
        for block in reply:
            if block.category == "thinking":
                self.hold(block)
            self.is_answered = block.category == "assistant"

    def hold(self, block: Block) -> None:
        self._held.append(block)

    def start_turn(self, model: str | None) -> None:
        if not self.is_answered or not drops_thinking(model):
            return
        if held := [block for block in self._held if block.id in self._thread.window]:
            event = self._thread.event("thinking_drop", "Reasoning of the last turn left")
            self._thread.remove_all(held, event)
        self._held.clear()


def drops_thinking(model: str | None) -> bool:
    """Opus keeps earlier turns' thinking from version 4.5 on, the other Claude models from 4.6, and GPT from 5.6."""
    if version := claude_version(model):
        return version < ((4, 5) if "opus" in str(model) else (4, 6))
    return family_of(model) is OPENAI and (gpt_version(model) or (0, 0)) < (5, 6)
