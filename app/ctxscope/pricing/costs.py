"""A session's bill, call by call."""

from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from itertools import accumulate
from typing import Literal, get_args

from ctxscope.pricing.rates import Rates
from ctxscope_ingest.model import Basis, CacheTtl, Call, Span, Usage

Part = Literal["reads", "writes", "rewrites", "input", "summaries", "subagents", "output"]
PARTS: tuple[Part, ...] = get_args(Part)

REFETCH_OUTPUT = 100  # tokens: one tool call and a sentence


@dataclass(slots=True)
class CallCost:
    call: Call
    usage: Usage
    """As recorded if `is_recorded`, else from the cache model."""
    is_recorded: bool
    rates: Rates
    entered: int
    """Tokens that no earlier call held."""
    rewritten: int
    """Tokens sent afresh only because the scenario edited the window."""
    extra_usd: float
    """Passes billed with the call that are no part of its window."""
    usd: float
    warming_usd: float = 0.0
    """The part of `extra_usd` that kept the cache warm after the call."""

    @property
    def input_usd(self) -> float:
        return self.rates.input_usd(self.usage)

    @property
    def fresh_rate(self) -> float:
        """Dollars a token for what it did not read from the cache."""
        usage, rates = self.usage, self.rates
        fresh = usage.input - usage.cache_read
        return (usage.uncached * rates.input + rates.write_usd(usage)) / fresh if fresh else rates.cache_write

    @property
    def entry_rate(self) -> float:
        """Dollars a token for blocks that enter here. They lie last, so they are the first to miss the cache."""
        missed = min(self.entered, self.usage.input - self.usage.cache_read)
        share = missed / self.entered if self.entered else 1
        return share * self.fresh_rate + (1 - share) * self.rates.cache_read

    @property
    def holding_rate(self) -> float:
        """Dollars a token for blocks that the call before held too."""
        held = self.usage.input - self.entered
        return (self.input_usd - self.entered * self.entry_rate) / held if held > 0 else self.entry_rate


@dataclass(eq=False)
class ThreadBill:
    calls: list[CallCost]
    """Call n is at n - 1."""
    is_caching: bool
    unlogged: list[tuple[int, float]]
    """For each recorded compaction whose summary request the log omits, the first call after it and that cost."""
    lifetimes: set[CacheTtl]
    """The cache lifetimes that its calls used. Empty where the provider gives no choice."""
    last_used: datetime | None
    """When a request last used its cache, which then lives for `last_lifetime` seconds."""
    last_lifetime: int

    @cached_property
    def cost_usd(self) -> float:
        return sum(cost.usd for cost in self.calls)

    @property
    def unlogged_usd(self) -> float:
        return sum(usd for _, usd in self.unlogged)

    def span_usd(self, span: Span) -> float:
        """A block's share of the input bill. The shares of all a thread's blocks sum to that bill."""
        if not span.resizes:
            return self.carry_usd(span.block.tokens, span.first, span.end)
        usd = 0.0
        for first, end, tokens in span.segments():
            usd += self.carry_usd(tokens, first, end) if first == span.first else tokens * self._holding(first, end)
        return usd

    def carry_usd(self, tokens: int, first: int, end: int) -> float:
        """What it costs for `tokens` to enter at call `first` and stay through call `end - 1`."""
        if first >= end or first > len(self.calls):
            return 0.0
        return tokens * (self._entry_rates[first - 1] + self._holding(first + 1, end))

    def extra_call_usd(self, before_call: int, output: int = REFETCH_OUTPUT) -> float:
        """One more call just before this one. It pays for what is new and leaves this one a full cache hit."""
        cost = self.calls[before_call - 1]
        rate = cost.rates.cache_read if self.is_caching else cost.rates.input
        return cost.usage.input * rate + output * cost.rates.output

    def _holding(self, first: int, end: int) -> float:
        totals, last = self._holding_totals, len(self.calls)
        return totals[min(end - 1, last)] - totals[min(first - 1, last)]

    @cached_property
    def _entry_rates(self) -> list[float]:
        return [cost.entry_rate for cost in self.calls]

    @cached_property
    def _holding_totals(self) -> list[float]:
        return list(accumulate((cost.holding_rate for cost in self.calls), initial=0.0))


@dataclass(eq=False)
class Bill:
    cost_usd: float | None
    """Every thread's calls. None where a price is unknown."""
    unpriced_model: str | None = None
    """The model that has no price. None beside an unknown cost means that the log names no model."""
    unlogged_usd: float | None = None
    """The estimated cost of recorded compactions' summary requests that the log omits. Not in `cost_usd`."""
    basis: Basis = "recorded"
    threads: dict[str, ThreadBill] = field(default_factory=dict, repr=False)
    """Empty where `cost_usd` is None."""
    parts: dict[Part, float] = field(default_factory=dict)
    """They sum to `cost_usd`."""
    priced_on: date | None = None
    price_sources: tuple[str, ...] = ()
    assumed_model: str | None = None
    terms: dict[str, int] = field(default_factory=dict)
    """How many calls were priced under each speed, service tier or region."""
    unpriced_terms: dict[str, int] = field(default_factory=dict)
    """How many calls had a term whose rates are unknown, and were priced without it."""
    left_out_calls: int = 0
    """Calls of Codex's guardian, whose model has no price. With any, `cost_usd` is a lower bound."""

    @property
    def total_usd(self) -> float | None:
        """With the unlogged summary requests."""
        return None if self.cost_usd is None else self.cost_usd + (self.unlogged_usd or 0)

    @property
    def lifetimes(self) -> set[CacheTtl]:
        return {ttl for thread in self.threads.values() for ttl in thread.lifetimes}

    @cached_property
    def cache_hit_rate(self) -> float | None:
        """The share of all input that was read from the cache."""
        usages = [cost.usage for thread in self.threads.values() for cost in thread.calls]
        total = sum(usage.input for usage in usages)
        return sum(usage.cache_read for usage in usages) / total if total else None
