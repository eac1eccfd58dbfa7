"""Limits that a run must keep, for a check in CI. What cannot be shown to be within a limit breaches it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ctxscope_ingest.errors import UsageError
from ctxscope_ingest.model import Thread

if TYPE_CHECKING:
    from ctxscope.analysis.run import Run
    from ctxscope.evidence import Trace, Trail

_ROUNDING_USD = 1e-9


@dataclass(frozen=True, slots=True)
class PeakBreach:
    thread: Thread
    limit: int


@dataclass(frozen=True, slots=True)
class CostBreach:
    limit_usd: float


@dataclass(frozen=True, slots=True)
class PinBreach:
    pin: Trail


@dataclass(frozen=True, slots=True)
class MissBreach:
    trace: Trace


@dataclass(frozen=True, slots=True)
class UncheckedBreach:
    """There is no text to judge the evidence by."""


Breach = PeakBreach | CostBreach | PinBreach | MissBreach | UncheckedBreach


@dataclass(frozen=True, slots=True)
class Budget:
    max_peak: int | None = None
    """Tokens in any one call of any thread."""
    max_cost: float | None = None
    """Dollars for every thread, with the summary requests that the log omits."""
    require_evidence: bool = False
    """Every pin must be kept. With no pin, a scenario must cause no new miss."""

    @property
    def is_set(self) -> bool:
        return self != Budget()

    def breaches(self, run: Run, trace_of: Callable[[Run], Trace]) -> Iterator[Breach]:
        """Checks a recording or a replay. Tracing is slow, so it is done only if evidence is required."""
        fullest = max(run.session.threads, key=lambda thread: thread.peak)
        if self.max_peak is not None and fullest.peak > self.max_peak:
            yield PeakBreach(fullest, self.max_peak)
        usd = run.bill.total_usd
        if self.max_cost is not None and (usd is None or usd > self.max_cost + _ROUNDING_USD):
            yield CostBreach(self.max_cost)
        if self.require_evidence:
            trace = trace_of(run)
            if not trace.pins and not run.session.scenario:
                raise UsageError("There is no evidence to require. Name the text that must be kept with -e TEXT.")
            if not trace.is_checked:
                yield UncheckedBreach()
                return
            yield from (PinBreach(pin) for pin in trace.pins if pin.status != "kept")
            if not trace.pins and trace.new_misses:
                yield MissBreach(trace)
