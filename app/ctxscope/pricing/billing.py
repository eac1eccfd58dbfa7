"""Prices a recording or a replay."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ctxscope.harnesses import profile_for
from ctxscope.pricing.book import PriceBook, UnknownPriceError
from ctxscope.pricing.cache import Observed, PromptCache, recorded_ttl
from ctxscope.pricing.cache_rules import CacheRules, cache_rules
from ctxscope.pricing.costs import PARTS, Bill, CallCost, Part, ThreadBill
from ctxscope.pricing.layout import CallLayout, Compacted, Layout, lay_out
from ctxscope.pricing.rates import FREE, LEFT_OUT, Price
from ctxscope.pricing.terms import is_free
from ctxscope.pricing.unlogged import logged_compactions, summary_usd
from ctxscope_ingest.model import Basis, CacheTtl, Call, ExtraPass, Session, Thread, Usage


@dataclass(slots=True)
class _Tariff:
    """What one call is charged under."""

    step: CallLayout
    model: str
    time: datetime
    price: Price
    rules: CacheRules


class CacheHistory:
    """What the cache did at each recorded call. Every bill of the recording and its replays starts from this."""

    def __init__(self, recording: Session, book: PriceBook) -> None:
        self.recording, self.book = recording, book

    @cached_property
    def layouts(self) -> dict[Thread, Layout]:
        return {thread: lay_out(thread) for thread in self.recording.threads}

    @cached_property
    def recorded_tariffs(self) -> dict[Thread, list[_Tariff]]:
        return {thread: list(self.tariffs(thread, layout)) for thread, layout in self.layouts.items()}

    @cached_property
    def observed(self) -> dict[str, list[Observed]]:
        observed: dict[str, list[Observed]] = {}
        never_cached = _never_cached(self.recording)
        for thread in self.recording.threads:
            cache = PromptCache("off" if never_cached else _opening_ttl(thread))
            observed[thread.id] = []
            for tariff in self.recorded_tariffs[thread]:
                step, usage = tariff.step, tariff.step.call.usage
                cache.begin(step, tariff.rules, recorded_ttl(usage))
                observed[thread.id].append(cache.observe(step))
                cache.end(step, tariff.rules, usage or Usage(cache_read=step.call.input))
        return observed

    @cached_property
    def reads_without_writes(self) -> bool:
        """Codex's subscription service reports no cache writes, and its reads follow the older rules on any model."""
        usages = [call.usage for thread in self.recording.threads for call in thread.calls if call.usage]
        return any(usage.cache_read for usage in usages) and not any(map(recorded_ttl, usages))

    def tariffs(self, thread: Thread, layout: Layout) -> Iterator[_Tariff]:
        """A call that names no model or time takes those of the call before."""
        assumed, main = self.recording.overrides.model, self.recording.main
        model = assumed or next((call.model for call in thread.calls if call.model), main.model)
        time = _first_time(thread) or _first_time(main)
        for step in layout.steps:
            model, time = assumed or step.call.model or model, step.call.time or time
            price = self.book.price(model, time, step.call.terms)
            kind = "prefix" if price.cache == "request_ends" and self.reads_without_writes else price.cache
            rules = cache_rules(self.book.listed_name(model or ""), kind)
            yield _Tariff(step, model or "", time or self.book.today, price, rules)


class Biller:
    """Makes one bill. Without `trust_usage`, even calls with recorded usage go through the cache model."""

    def __init__(self, session: Session, history: CacheHistory, trust_usage: bool = True) -> None:
        self.session, self.history, self.trust_usage = session, history, trust_usage
        self.recording, self.book = history.recording, history.book
        self.assumed = self.recording.overrides.model
        self.sources: set[str] = set()
        self.terms: Counter[str] = Counter()
        self.unpriced_terms: Counter[str] = Counter()
        self.left_out_calls = 0
        self.first_billed_in: dict[tuple[str, Usage], str] = {}

    def bill(self) -> Bill:
        try:
            threads = {thread.id: self._thread_bill(thread) for thread in self.session.threads}
        except UnknownPriceError as error:
            return Bill(None, unpriced_model=error.model, assumed_model=self.assumed)
        return Bill(
            cost_usd=sum(thread.cost_usd for thread in threads.values()),
            unlogged_usd=sum(thread.unlogged_usd for thread in threads.values()),
            basis=self._basis(threads),
            threads=threads,
            parts=parts_of(self.session, threads),
            priced_on=(_first_time(self.recording.main) or self.book.today).date(),
            price_sources=tuple(sorted(self.sources)),
            assumed_model=self.assumed,
            terms=dict(self.terms),
            unpriced_terms=dict(self.unpriced_terms),
            left_out_calls=self.left_out_calls,
        )

    def _thread_bill(self, thread: Thread) -> ThreadBill:
        observed, layout = self.history.observed, self.history.layouts.get(thread) or lay_out(thread)
        own = observed.get(thread.id) or observed.get(thread.parent or "")
        cache = PromptCache(own[0].ttl if own else "5m", self.session.cache_ttl)
        opening = own[0].step.call.usage if own and thread.id in observed else None
        if opening and thread.calls and thread.calls[0].recorded_call is None:
            cache.cached = opening.cache_read  # what was in the cache before the log begins
        tariffs = self.history.recorded_tariffs.get(thread) or list(self.history.tariffs(thread, layout))
        self.sources.update(tariff.price.source for tariff in tariffs if tariff.price is not LEFT_OUT)
        self.left_out_calls += sum(tariff.price is LEFT_OUT for tariff in tariffs)
        costs = [self._call_cost(thread, tariff, cache) for tariff in tariffs]
        is_caching = cache.ttl != "off" and any(tariff.rules.kind != "none" for tariff in tariffs)
        summary_ttl = cache.ttl if is_caching else "off"
        has_own_prompt = profile_for(self.recording).has_own_prompt
        lifetime = tariffs[-1].rules.lifetime(summary_ttl) if tariffs else 0
        unlogged = [
            (compacted.event.call, summary_usd(compacted, costs, summary_ttl, lifetime, has_own_prompt))
            for compacted in self._unlogged(thread, layout)
        ]
        return ThreadBill(costs, is_caching, unlogged, cache.lifetimes, cache.last_used, lifetime)

    def _call_cost(self, thread: Thread, tariff: _Tariff, cache: PromptCache) -> CallCost:
        step, call = tariff.step, tariff.step.call
        seen = self._seen(call)
        logged = seen.step.call.usage if seen else None
        rates = tariff.price.rates(call.input)
        if seen is None and call.cache_miss_reason:
            # An inserted request with a prompt of its own neither uses the thread's cache nor disturbs it.
            plain = Usage(call.input, output=call.output_tokens)
            return CallCost(call, plain, False, rates, step.entered, 0, 0.0, rates.usd(plain))
        cache.begin(step, tariff.rules, seen.ttl if seen else None)
        usage, rewritten = call.usage if self.trust_usage and not cache.differs else None, 0
        is_recorded = usage is not None
        if usage is None:
            is_moved_opening = call.number == 1 and call.recorded_thread != thread.id
            output = logged.output if logged else call.output_tokens
            has_write_fee = tariff.rules.kind == "breakpoints" or (
                rates.cache_write > rates.input and not self.history.reads_without_writes
            )
            usage, rewritten = cache.predict(
                step, tariff.rules, None if is_moved_opening else seen, output, has_write_fee
            )
        cache.end(step, tariff.rules, usage)
        if logged and call.response_id and self._is_copy(call, call.response_id, logged):
            return CallCost(call, usage, is_recorded, FREE, step.entered, rewritten, 0.0, 0.0)
        if is_free(call.terms, tariff.time):
            rates = FREE
        elif tariff.price.terms or tariff.price.unpriced_terms:
            self.terms.update(tariff.price.terms)
            self.unpriced_terms.update(tariff.price.unpriced_terms)
        cost = CallCost(call, usage, is_recorded, rates, step.entered, rewritten, 0.0, rates.usd(usage))
        for extra in call.extra_passes:
            usd = self._extra_usd(extra, tariff)
            if extra.purpose == "cache_warming":
                # It sends the call's window again, so in a replay it grows and shrinks with that window.
                usd *= 0 if self.session.cache_ttl == "off" else (call.input / logged.input if logged else 1)
                cost.warming_usd += usd
            cost.extra_usd += usd
            cost.usd += usd
        return cost

    def _seen(self, call: Call) -> Observed | None:
        if call.recorded_thread is None or call.recorded_call is None:
            return None
        return self.history.observed[call.recorded_thread][call.recorded_call - 1]

    def _is_copy(self, call: Call, response_id: str, logged: Usage) -> bool:
        """A fork or resume repeats calls that another thread has paid for."""
        if len(self.history.observed) == 1:
            return False
        thread = call.recorded_thread or ""
        return self.first_billed_in.setdefault((response_id, logged), thread) != thread

    def _extra_usd(self, extra: ExtraPass, tariff: _Tariff) -> float:
        """An extra pass may add up many requests, so the call's own size picks the tier."""
        call, time = tariff.step.call, extra.time or tariff.time
        own = extra.terms or call.terms
        if is_free(own, time):
            return 0.0
        price = self.book.price(self.assumed or extra.model or tariff.model, time, own)
        size = extra.usage.input if extra.purpose == "side_request" else call.input
        return price.rates(size).usd(extra.usage)

    def _unlogged(self, thread: Thread, layout: Layout) -> list[Compacted]:
        """The recorded compactions still in this thread for which the log holds no request."""
        if not (layout.compactions and layout.steps and thread.id in self.history.observed):
            return []
        logged = logged_compactions(self.recording, self.recording.thread(thread.id))
        return [compacted for compacted in layout.compactions if compacted.event.id not in logged]

    def _basis(self, threads: dict[str, ThreadBill]) -> Basis:
        if all(cost.is_recorded for thread in threads.values() for cost in thread.calls):
            return "recorded"
        return "simulated" if self.session.scenario else "estimated"


def _first_time(thread: Thread) -> datetime | None:
    return next((call.time for call in thread.calls if call.time), None)


def _never_cached(recording: Session) -> bool:
    """A recording with usage for most calls, and no cache traffic in any, did not use the cache."""
    calls = [call for thread in recording.threads for call in thread.calls]
    usages = [call.usage for call in calls if call.usage]
    return 2 * len(usages) > len(calls) and all(usage.uncached == usage.input for usage in usages)


def _opening_ttl(thread: Thread) -> CacheTtl:
    return next(filter(None, (recorded_ttl(call.usage) for call in thread.calls)), "5m")


def parts_of(session: Session, threads: dict[str, ThreadBill]) -> dict[Part, float]:
    parts = dict.fromkeys(PARTS, 0.0)
    for thread in session.threads:
        if thread.kind != "conversation":
            parts["subagents" if thread.kind == "subagent" else "summaries"] += threads[thread.id].cost_usd
            continue
        for cost in threads[thread.id].calls:
            if cost.call.purpose in ("summary", "note"):
                parts["summaries"] += cost.usd
            else:
                _add_call(parts, cost)
    return parts


def _add_call(parts: dict[Part, float], cost: CallCost) -> None:
    usage, rates = cost.usage, cost.rates
    plain, written = usage.uncached * rates.input, rates.write_usd(usage)
    rewritten = cost.rewritten / (usage.input - usage.cache_read) if cost.rewritten else 0
    parts["reads"] += usage.cache_read * rates.cache_read
    parts["writes"] += written * (1 - rewritten)
    parts["input"] += plain * (1 - rewritten)
    parts["rewrites"] += (plain + written) * rewritten
    parts["output"] += usage.output * rates.output
    parts["reads"] += cost.warming_usd
    parts["subagents"] += cost.extra_usd - cost.warming_usd
