"""A sliding window over the conversation."""

from collections import deque
from collections.abc import Iterator
from typing import Self

from pydantic import Field

from ctxscope.replay.parameters import WindowSize, format_size
from ctxscope.replay.strategy import Measures, Policy, PreparedRecording, ReplayWindow, SearchRange, Strategy
from ctxscope_ingest.model import Block, Call


class Trim(Strategy):
    """Drops old steps to stay within a size, sparing start-up, the task and the newest step."""

    name = "trim"
    title = "Sliding window"
    hides_output = True
    replaces_history = True
    list_order = 50
    search_order = 70

    tokens: WindowSize = Field(
        100_000, ge=1, title="Window", description="Steps leave while the window has more tokens."
    )

    @classmethod
    def suggested(cls, measures: Measures) -> Self:
        return cls(tokens=measures.threshold(0.6))

    def standard_scenarios(self, measures: Measures) -> dict[str, Self]:
        return {f"Trim to {format_size(self.tokens)}": self}

    @classmethod
    def search_values(cls, within: SearchRange) -> Iterator[Self]:
        return (cls(tokens=tokens) for tokens in within.thresholds(2))

    @property
    def label(self) -> str:
        return f"Keep the newest {format_size(self.tokens)}"

    def start(self, window: ReplayWindow) -> Policy:
        return _Trimming(self.tokens, window)

    @property
    def threshold(self) -> int:
        return self.tokens

    def why_idle(self, recorded: PreparedRecording) -> str:
        return "the window was never over the limit with an older step to remove"

    @property
    def edits_sent_history(self) -> bool:
        return True


class _Trimming(Policy):
    """A step is a call's output with all that follows it. The task is the first request and the latest."""

    def __init__(self, limit: int, window: ReplayWindow) -> None:
        self._limit, self._window = limit, window
        self._steps: deque[list[Block]] = deque()
        self._newest: list[Block] = []
        self._first_request: list[Block] = []
        self._latest_request: list[Block] = []
        self._spared: list[Block] = []
        """Blocks of the latest request whose step has left. They go first once it is no longer the latest."""
        self._answered = False

    def entered(self, block: Block) -> None:
        if block.role == "user":
            self._note_request(block)
        if block.role != "startup" and block.kind not in ("summary", "note"):
            self._newest.append(block)

    def _note_request(self, block: Block) -> None:
        if self._answered:
            self._answered, self._latest_request = False, []
            if self._spared:
                self._steps.appendleft(self._spared)
                self._spared = []
        if not any(map(self._window.held, self._first_request)):
            self._first_request = self._latest_request
        self._latest_request.append(block)

    def before_call(self, call: Call) -> None:
        while self._window.size > self._limit and self._steps:
            for block in self._steps.popleft():
                self._remove(block)
        self._steps.append(self._newest)
        self._newest, self._answered = [], True

    def _remove(self, block: Block) -> None:
        window = self._window
        if not window.held(block) or block in self._first_request:
            return
        if block in self._latest_request:
            self._spared.append(block)
            return
        event = window.step_event("trim", "Oldest steps trimmed", Trim.name)
        window.remove(block, event)
        if block.role == "tool_call":
            for result in window.exchange(block).results:
                window.remove(result, event)
