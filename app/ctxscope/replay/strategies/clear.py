"""Replaces old tool results with a placeholder, by one of three rules that rank differently on cost."""

from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice, product
from typing import Literal, Self

from pydantic import Field

from ctxscope.harnesses.common.tools import names_tool
from ctxscope.replay.measures import round_down
from ctxscope.replay.parameters import Count, Tools, WindowSize, format_size
from ctxscope.replay.script import ToolExchange
from ctxscope.replay.strategy import Measures, Policy, PreparedRecording, ReplayWindow, SearchRange, Strategy
from ctxscope_ingest.model import Block, Call
from ctxscope_ingest.reading.draft import PLACEHOLDER

_EMPTY_INPUT = "{}"
# Anthropic's server appears to pass over very short results. Its cut-off is unpublished.
_SHORT_RESULT_TOKENS = 50


class Clear(Strategy):
    """Once the window is past the trigger, replaces older tool results with [cleared]."""

    name = "clear"
    title = "Clear old tool results"
    hides_output = True
    featured = ("trigger", "keep", "rule")
    list_order = 30
    search_order = 60

    trigger: WindowSize = Field(100_000, ge=0, title="Trigger", description="Fires when the window has more tokens.")
    keep: Count = Field(3, ge=0, title="Results kept", description="The newest results that stay; 0 clears all.")
    at_least: WindowSize = Field(
        0,
        ge=0,
        title="Free at least",
        description="Clears only if this many tokens go. Under the langchain rule, stops once they have. 0: no limit.",
    )
    exclude: Tools = Field((), title="Never clear", description="Tools whose results are never cleared.")
    inputs: bool = Field(False, title="Clear arguments too", description="Also empties the calls' arguments.")
    rule: Literal["sticky", "langchain", "anthropic"] = Field(
        "sticky",
        title="Rule",
        description="sticky edits the history once; langchain decides afresh from the unedited history at every "
        "call; anthropic is sticky, but passes over excluded and very short results when it counts those kept.",
    )

    @classmethod
    def suggested(cls, measures: Measures) -> Self:
        return cls(trigger=measures.threshold(0.5), keep=min(3, max(1, len(measures.results) // 3)))

    def standard_scenarios(self, measures: Measures) -> dict[str, Self]:
        trigger, batch = format_size(self.trigger), round_down((measures.peak - measures.startup) // 5)
        scenarios = {
            f"Clear at {trigger}": self,
            "Clear in batches": self.model_copy(update={"at_least": batch}),
            f"LangChain clear at {trigger}": self.model_copy(update={"rule": "langchain"}),
        }
        return scenarios if measures.results else {}

    @classmethod
    def search_values(cls, within: SearchRange) -> Iterator[Self]:
        for trigger, keep, exclude in product(within.thresholds(5), (3, 10), ((), within.readers)):
            yield cls(trigger=trigger, keep=keep, at_least=trigger // 4_000 * 1_000, exclude=exclude)

    @property
    def label(self) -> str:
        return f"Clear old results at {format_size(self.trigger)}"

    def start(self, window: ReplayWindow) -> Policy:
        return _Stateless(self, window) if self.rule == "langchain" else _Sticky(self, window)

    @property
    def threshold(self) -> int:
        return self.trigger

    def why_idle(self, recorded: PreparedRecording) -> str:
        gate = f" that would free {self.at_least:,} tokens" if self.at_least else ""
        return f"the window was never over the trigger with results to clear beyond the last {self.keep}{gate}"

    def caveats(self, recorded: PreparedRecording) -> list[str]:
        if self.rule != "anthropic":
            return []
        return [
            "Anthropic does not publish its clearing rule, so this is an estimate that takes the boundary to hold "
            "still between firings. If it moves at every call, the cost is nearer to that of rule=langchain."
        ]

    @property
    def edits_sent_history(self) -> bool:
        return self.rule != "anthropic"


class _Clearing(Policy):
    """The bookkeeping that the rules share, in constant time a result."""

    def __init__(self, rule: Clear, window: ReplayWindow) -> None:
        self.rule, self.window = rule, window
        self.counted: OrderedDict[ToolExchange, None] = OrderedDict()
        """The results that take up the `keep` slots, oldest first."""
        self.waiting: OrderedDict[ToolExchange, int] = OrderedDict()
        """Those not cleared yet, each with an upper bound on what clearing it frees."""
        self.waiting_tokens = 0
        self._exchange_of: dict[int, ToolExchange] = {}

    def entered(self, block: Block) -> None:
        if block.role != "tool_result":
            return
        rule, exchange = self.rule, self.window.exchange(block)
        excluded = bool(rule.exclude) and names_tool(rule.exclude, block.tool)
        if rule.rule == "anthropic" and (excluded or self._is_short(block)):
            return
        self._exchange_of[block.id] = exchange
        self.counted[exchange] = None
        if not excluded:
            bound = block.tokens + (exchange.call.tokens if rule.inputs and exchange.call else 0)
            self.waiting[exchange] = self.waiting.get(exchange, 0) + bound
            self.waiting_tokens += bound

    def _is_short(self, block: Block) -> bool:
        held = self.window.held(block)
        return held is None or (held.counted if held.text else held.tokens) < _SHORT_RESULT_TOKENS

    def left(self, block: Block) -> None:
        if exchange := self._exchange_of.pop(block.id, None):
            self.forget(exchange)

    def forget(self, exchange: ToolExchange) -> None:
        self.counted.pop(exchange, None)
        self.waiting_tokens -= self.waiting.pop(exchange, 0)

    def newest(self) -> set[ToolExchange]:
        return set(islice(reversed(self.counted), min(self.rule.keep, len(self.counted))))

    def edits(self, exchange: ToolExchange) -> list[tuple[Block, str]]:
        """The blocks to replace, each with its new text. A result of several blocks gets one placeholder."""
        edits, text = [], PLACEHOLDER
        for result in exchange.results:
            if held := self.window.held(result):
                if held.kind != "placeholder":
                    edits.append((held, text))
                text = ""
        call = self.window.held(exchange.call) if self.rule.inputs and exchange.call else None
        if call and call.kind != "placeholder":
            edits.append((call, _EMPTY_INPUT))
        return edits

    def clear(self, exchange: ToolExchange) -> list[tuple[Block, int, Block]]:
        """Returns each block that it replaced, with its size and its placeholder."""
        window, replaced = self.window, []
        self.waiting_tokens -= self.waiting.pop(exchange)
        for block, text in self.edits(exchange):
            event = window.step_event("clear", "Results cleared", Clear.name)
            placeholder = window.placeholder(block, "Cleared results", text, event)
            replaced.append((block, window.sizes[block.id], placeholder))
            window.replace(block, placeholder, event)
        return replaced


class _Sticky(_Clearing):
    def before_call(self, call: Call) -> None:
        if self.window.size <= self.rule.trigger or not self.waiting:
            return
        newest = self.newest()
        if self.rule.at_least and not self._frees_enough(newest):
            return
        for exchange in [exchange for exchange in self.waiting if exchange not in newest]:
            self.clear(exchange)

    def _frees_enough(self, newest: set[ToolExchange]) -> bool:
        def bound() -> int:
            return self.waiting_tokens - sum(self.waiting.get(exchange, 0) for exchange in newest)

        if bound() < self.rule.at_least:
            return False
        window = self.window
        for exchange in self.waiting:
            edits = self.edits(exchange)
            self.waiting[exchange] = sum(window.sizes[block.id] - window.tokens(text) for block, text in edits)
        self.waiting_tokens = sum(self.waiting.values())
        return bound() >= self.rule.at_least


class _Stateless(_Clearing):
    """LangChain edits a copy of the full history, so a result comes back when the rule no longer selects it."""

    def __init__(self, rule: Clear, window: ReplayWindow) -> None:
        super().__init__(rule, window)
        self._cleared: OrderedDict[ToolExchange, list[tuple[Block, int, Block]]] = OrderedDict()
        self._freed = 0

    def forget(self, exchange: ToolExchange) -> None:
        super().forget(exchange)
        self._freed -= _freed_by(self._cleared.pop(exchange, []))

    def before_call(self, call: Call) -> None:
        fires = self.window.size + self._freed > self.rule.trigger
        if not fires and not self._cleared:
            return
        newest = self.newest()
        while self._cleared:
            last = next(reversed(self._cleared))
            if fires and last not in newest and not self._is_enough(self._freed - _freed_by(self._cleared[last])):
                break
            self._restore(last)
        while fires and self.waiting and not self._is_enough(self._freed):
            oldest = next(iter(self.waiting))
            if oldest in newest:
                break
            replaced = self.clear(oldest)
            self._cleared.setdefault(oldest, []).extend(replaced)
            self._freed += _freed_by(replaced)

    def _is_enough(self, freed: int) -> bool:
        return 0 < self.rule.at_least <= freed

    def _restore(self, exchange: ToolExchange) -> None:
        window, replaced = self.window, self._cleared.pop(exchange)
        self._freed -= _freed_by(replaced)
        for block, tokens, placeholder in replaced:
            if placeholder.id in window.window:
                event = window.step_event("update", "Cleared results sent again", Clear.name)
                window.replace(placeholder, window.copy(block, event, tokens), event)
        self.waiting.setdefault(exchange, 0)
        self.waiting.move_to_end(exchange, last=False)


def _freed_by(replaced: list[tuple[Block, int, Block]]) -> int:
    return sum(tokens - placeholder.tokens for _, tokens, placeholder in replaced)
