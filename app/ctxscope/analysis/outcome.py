"""What a scenario would have done: its replay, its bill and its evidence, joined."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ctxscope.analysis.run import Run
from ctxscope.analysis.timeline import subagents
from ctxscope.evidence import Trace
from ctxscope.evidence.facts import Status
from ctxscope.evidence.trails import Trail
from ctxscope.pricing import PARTS, Bill, Part, Saving

Spent = Part | Literal["refetches"]


def part_usd(bill: Bill, part: Part) -> float:
    """The summary calls include those that the log omits."""
    return bill.parts.get(part, 0) + (bill.unlogged_usd or 0) * (part == "summaries")


@dataclass(frozen=True, slots=True)
class Effect:
    """The few figures of an outcome that its headline states. It holds no replay, so it is cheap to keep."""

    token_change: float
    saving: Saving | None
    calls_over_window: int | None
    facts_lost: int
    facts_unknown: int
    instructions_lost: int
    instructions_unknown: int
    has_lost_pin: bool
    """A pin is lost, whether by the scenario or already in the recording."""
    is_checked: bool = True
    """If not, there was no text to judge by: the counts are zero for want of facts, and must not be shown."""
    instructions_with_odds: int = 0
    """Those of the unknown instructions that the user typed and that a compaction leaves to its summary."""
    expected_lost: float = 0.0
    """An estimate of how many of them real summaries would lose."""
    typed_count: int = 0
    """How many instructions the user typed."""


@dataclass(frozen=True)
class UncheckedOutcome:
    """The figures that need no evidence. Each is worked out on first use, and by default covers every thread."""

    replay: Run
    """The recording itself if the scenario is empty."""

    @property
    def recording(self) -> Run:
        return self.replay.recording

    @property
    def specs(self) -> tuple[str, ...]:
        return self.replay.session.scenario

    @property
    def peak(self) -> int:
        """The largest window of the first thread."""
        return self.replay.session.main.peak

    @property
    def subagent_peak(self) -> int | None:
        return max((thread.peak for thread in subagents(self.replay.session)), default=None)

    @cached_property
    def cumulative_all(self) -> int:
        return self.replay.session.cumulative_all

    @cached_property
    def token_change(self) -> float:
        """As a share of the recording's cumulative input; negative is fewer."""
        recorded = self.recording.session.cumulative_all
        return self.cumulative_all / recorded - 1 if recorded else 0.0

    @cached_property
    def calls_over_window(self) -> int | None:
        """None where no thread's window limit is known."""
        limits = [(thread, self.replay.limit(thread)) for thread in self.replay.session.threads]
        over = [sum(call.input > limit.tokens for call in thread.calls) for thread, limit in limits if limit]
        return sum(over) if over else None

    @property
    def bill(self) -> Bill:
        return self.replay.bill


@dataclass(frozen=True)
class Outcome(UncheckedOutcome):
    trace: Trace

    @cached_property
    def saving(self) -> Saving | None:
        """The dollars before, after, and after with re-fetches. None where a price is unknown."""
        before, after = self.recording.bill.total_usd, self.bill.total_usd
        if before is None or after is None:
            return None
        return Saving(before, after, after + (self.trace.refetches.usd or 0), self.replay.model_error)

    @property
    def spending(self) -> dict[Spent, tuple[float, float]]:
        """Dollars as recorded and as simulated, for each part that either has. Empty where a price is unknown.

        They sum to the saving's `before_usd` and `with_refetch_usd`.
        """
        if self.saving is None:
            return {}
        before, after = self.recording.bill, self.bill
        pairs: dict[Spent, tuple[float, float]] = {
            part: (part_usd(before, part), part_usd(after, part)) for part in PARTS
        }
        pairs["refetches"] = 0, self.saving.refetch_usd
        return {part: usd for part, usd in pairs.items() if any(usd)}

    @property
    def trails_at_risk(self) -> list[Trail]:
        """The found facts and instructions that the scenario loses, then those that it leaves unknown."""
        at_risk = self.facts_at_risk | self.trace.removed_instructions
        trails = [trail for trail in self.trace.evidence if trail.id in at_risk and not trail.pinned]
        return sorted(trails, key=lambda trail: at_risk[trail.id] != "lost")

    @cached_property
    def facts_at_risk(self) -> dict[str, Status]:
        """By id, the pinned or used facts that the recording has and the scenario does not: lost, or unknown."""
        statuses = dict(self.trace.removed_pins)
        counted = {line for pin in self.trace.pins if pin.id in statuses for line in pin.fact.part_of}
        for miss in self.trace.new_misses:
            if statuses.get(miss.fact.id) != "lost" and not counted.issuperset(line.id for line in miss.lines):
                statuses[miss.fact.id] = miss.status
        return statuses

    @property
    def facts_lost(self) -> int:
        return sum(status == "lost" for status in self.facts_at_risk.values())

    @property
    def facts_unknown(self) -> int:
        return len(self.facts_at_risk) - self.facts_lost

    @property
    def instructions_lost(self) -> int:
        return sum(status == "lost" for status in self.trace.removed_instructions.values())

    @property
    def instructions_unknown(self) -> int:
        return len(self.trace.removed_instructions) - self.instructions_lost

    @property
    def verdict(self) -> Status:
        """The worst that the scenario does to a fact or an instruction. `kept` means no detected loss."""
        if not self.trace.is_checked:
            return "unknown"
        if self.facts_lost or self.instructions_lost:
            return "lost"
        return "unknown" if self.facts_unknown or self.instructions_unknown else "kept"

    @cached_property
    def effect(self) -> Effect:
        return Effect(
            token_change=self.token_change,
            saving=self.saving,
            calls_over_window=self.calls_over_window,
            facts_lost=self.facts_lost,
            facts_unknown=self.facts_unknown,
            instructions_lost=self.instructions_lost,
            instructions_unknown=self.instructions_unknown,
            has_lost_pin=any(pin.status == "lost" for pin in self.trace.pins),
            is_checked=self.trace.is_checked,
            instructions_with_odds=len(self.trace.loss_odds),
            expected_lost=self.trace.expected_lost,
            typed_count=self.trace.typed_count,
        )
