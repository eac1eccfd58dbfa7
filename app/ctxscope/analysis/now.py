"""Whether to continue, compact or restart, from what a session's log holds so far."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.analysis.categories import FAMILY_OF
from ctxscope.analysis.compactions import compaction_events, compaction_sizes
from ctxscope.analysis.run import Run
from ctxscope.evidence.risks import Risk, at_risk
from ctxscope.harnesses import profile_for
from ctxscope.harnesses.common.profile import Situation
from ctxscope.harnesses.common.recall import Recall
from ctxscope.pricing.payback import CacheState, Outlay, Shrinking, TokenPrices, continuing, shrinking
from ctxscope_ingest.model import Category, Event, Thread

Choice = Literal["continue", "compact", "restart"]
Reason = Literal["pays", "nearly_full", "just_shrunk", "frees_little", "pays_slowly", "too_soon"]

LONGEST_PAYBACK = 12
"""In calls. Nothing tells how long the work will go on, so a compaction must pay soon."""
LEAST_FREED = 60_000
"""A smaller gain is not worth the risk to the user's instructions."""
NEARLY_FULL = 0.8
"""Past this share the harness soon compacts by itself, in the middle of a task."""

_LEAST_SHARE_FREED = 0.2
_LAST_MOMENTS = 0.2  # of the cache's lifetime


@dataclass(frozen=True, slots=True)
class Option:
    name: Choice
    size_after: int
    outlay: Outlay
    """In dollars, or in tokens sent where there is no price."""
    payback_calls: int | None
    """Against continuing. None if it never pays."""


@dataclass(frozen=True)
class Now:
    """The figures are those of the first thread's last call."""

    run: Run
    time: datetime

    @property
    def thread(self) -> Thread:
        return self.run.session.main

    @property
    def size(self) -> int:
        return self.thread.calls[-1].input

    @property
    def window(self) -> int | None:
        limit = self.run.limit()
        return limit.tokens if limit else None

    @property
    def contents(self) -> dict[Category, int]:
        """Largest first, with all start-up content as one."""
        totals: Counter[Category] = Counter()
        for category, tokens in self.thread.category_totals[-1].items():
            totals["startup" if FAMILY_OF[category] == "Start-up" else category] += tokens
        return dict((+totals).most_common())

    @property
    def has_price(self) -> bool:
        return self.run.bill.cost_usd is not None

    @property
    def is_working(self) -> bool:
        """The agent is in the middle of a turn."""
        return any(block.role == "tool_call" for block in self.thread.calls[-1].output)

    @cached_property
    def shrunk_by(self) -> Event | None:
        """A compaction or rewind after the last call. Only the next call will show what it left."""
        later = (event for event in reversed(self.thread.events) if event.call > len(self.thread.calls))
        return next((event for event in later if event.kind in ("compaction", "rewind")), None)

    @property
    def calls_since_compaction(self) -> int | None:
        events = compaction_events(self.thread)
        return len(self.thread.calls) + 1 - events[-1].call if events else None

    @property
    def cache_times(self) -> tuple[datetime, datetime] | None:
        """When the cache counts as about to expire, and when it does. None without a cache or a clock."""
        costs = self.run.bill.threads.get(self.thread.id)
        if not (costs and costs.is_caching and costs.last_used):
            return None
        lifetime = timedelta(seconds=costs.last_lifetime)
        return costs.last_used + lifetime * (1 - _LAST_MOMENTS), costs.last_used + lifetime

    @property
    def cache(self) -> CacheState:
        """An agent at work will call again by itself, so its cache is not given up before it has expired."""
        if self.cache_times is None or self.time < self.cache_times[0]:
            return "warm"
        return "expired" if self.time >= self.cache_times[1] else "warm" if self.is_working else "expiring"

    @cached_property
    def options(self) -> dict[Choice, Option]:
        """Empty if the window has shrunk since the last call."""
        if self.shrunk_by:
            return {}
        last, costs = len(self.thread.calls), self.run.bill.threads.get(self.thread.id)
        prices = TokenPrices.at_call(costs, last) if costs else TokenPrices()
        guess = self.run.compaction_estimates(self.thread, [last], None)[last]
        compaction, unchanged = compaction_sizes(guess), continuing(self.size, prices, self.cache)
        startup = sum(tokens for block, tokens in guess.window.items() if block.role == "startup")
        restart = replace(compaction, after=startup, startup=startup, summary=None, own_request=None)

        def option(name: Choice, sizes: Shrinking) -> Option:
            outlay = shrinking(sizes, prices, self.cache)
            return Option(name, sizes.after, outlay, outlay.against(unchanged).calls)

        options = Option("continue", self.size, unchanged, 0), option("compact", compaction), option("restart", restart)
        return {each.name: each for each in options}

    @cached_property
    def reason(self) -> Reason:
        if self.shrunk_by:
            return "just_shrunk"
        compact, since = self.options["compact"], self.calls_since_compaction
        freed = self.size - compact.size_after
        if self.window and self.size >= NEARLY_FULL * self.window and freed >= _LEAST_SHARE_FREED * self.size:
            return "nearly_full"
        if freed < LEAST_FREED:
            return "frees_little"
        if compact.payback_calls is None or compact.payback_calls > LONGEST_PAYBACK:
            return "pays_slowly"
        return "too_soon" if since is not None and since < CALLS_PER_COMPACTION else "pays"

    @property
    def advice(self) -> Choice:
        """Never a restart: that is right only before a new task, which no log shows in advance."""
        return "compact" if self.reason in ("pays", "nearly_full") else "continue"

    @cached_property
    def at_risk(self) -> list[Risk] | None:
        """What the user typed that a compaction would leave to its summary.

        None if the log has no text. Unlike the prices, it takes in what came after the last call, such as a new prompt.
        """
        session, thread = self.run.session, self.thread
        if not any(block.text for block in thread.blocks):
            return None
        held = sorted((span for span in thread.spans.values() if span.removed_by is None), key=lambda span: span.order)
        window = {span.block: span.tokens_at(len(thread.calls) + 1) for span in held}
        plan = profile_for(session).plan(Situation(window, Recall(), thread.scale, session.agent_version))
        return at_risk(thread, plan.stays)
