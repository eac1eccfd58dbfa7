"""Looks for a good scenario by changing one setting at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.analysis.run import Run
from ctxscope.harnesses import Harness
from ctxscope.pricing.savings import LEAST_SAVING
from ctxscope.replay import Strategy
from ctxscope.tuning.space import Dimension, dimensions
from ctxscope.tuning.trials import Trial, combined, run_trial, unit_of
from ctxscope_ingest.options import Progress

Choice = tuple[Strategy | None, ...]
"""A scenario as one entry for each dimension."""
Rank = Callable[[Trial], tuple[float, ...]]
"""Lower is better."""

_PRICE_OF_A_STRATEGY = 0.005
"""Each strategy must earn this share of the bill, so that an answer has no parts that do next to nothing."""
_ROUNDS = 2


@dataclass(frozen=True, slots=True)
class Goal:
    pins: tuple[str, ...] = ()
    dismissed: frozenset[str] = frozenset()
    max_peak: int | None = None
    harness: Harness | None = None
    """None allows every strategy as it is."""
    calls_per_compaction: int = CALLS_PER_COMPACTION
    """The recommended scenario compacts at most once in this many calls, or as often as the recording did."""


def overhead(trial: Trial) -> float:
    return _PRICE_OF_A_STRATEGY * len(trial.strategies)


class Search:
    """Tries scenarios on all the sessions together, and remembers each trial."""

    def __init__(self, runs: Sequence[Run], goal: Goal, progress: Progress | None) -> None:
        self.runs, self.unit = [run.recording for run in runs], unit_of(runs)
        self.goal, self._progress = goal, progress
        self.dimensions: list[Dimension] = dimensions([run.session for run in self.runs], goal.harness, goal.max_peak)
        self._expected = 3 * sum(map(len, self.dimensions)) + 1
        self.has_text = all(run.evidence.has_text for run in self.runs)
        self.trials: dict[Choice, Trial] = {}
        self.baseline = self._try((None,) * len(self.dimensions))

    @property
    def least_saving(self) -> float:
        """A smaller saving is "change nothing": 3%, or the cache model's error on a session if that is more."""
        errors = (abs(run.model_error or 0) for run in self.runs)
        return max(LEAST_SAVING, *errors) if self.unit == "dollars" else LEAST_SAVING

    def run(self, strategies: Sequence[Strategy]) -> Trial:
        goal = self.goal
        return combined([run_trial(run, strategies, self.unit, goal.pins, goal.dismissed) for run in self.runs])

    def excess(self, trial: Trial) -> int:
        """How far it is from being allowed at all: tokens above the ceiling, and added calls over the window."""
        above = trial.peak - (self.goal.max_peak or trial.peak)
        return max(above, 0) + max(trial.calls_over_window - self.baseline.calls_over_window, 0)

    def acts(self, trial: Trial) -> bool:
        return abs(trial.saving) > 1e-9 or trial.cumulative_all != self.baseline.cumulative_all

    def narrow(self, is_promising: Callable[[Trial], bool]) -> None:
        """Tries each setting alone, and keeps only the promising ones."""
        nothing: Choice = (None,) * len(self.dimensions)
        for index, dimension in enumerate(self.dimensions):
            dropped = [each for each in dimension if not is_promising(self._try(_with(nothing, index, each)))]
            self.dimensions[index] = tuple(each for each in dimension if each not in dropped)
            for each in dropped:
                del self.trials[_with(nothing, index, each)]

    def descend(self, rank: Rank) -> None:
        """From the best scenario so far, takes the best value of each dimension in turn."""

        def best_of(choices: Iterable[Choice]) -> Choice:
            return min(choices, key=lambda choice: rank(self._try(choice)))

        current = best_of(list(self.trials))
        for _ in range(_ROUNDS):
            for index, dimension in enumerate(self.dimensions):
                current = best_of([current, *(_with(current, index, each) for each in (None, *dimension))])

    def _try(self, choice: Choice) -> Trial:
        if choice not in self.trials:
            self.trials[choice] = self.run([strategy for strategy in choice if strategy])
            if self._progress:
                self._progress(min(len(self.trials) / self._expected, 0.99), f"Scenario {len(self.trials):,}")
        return self.trials[choice]


def _with(choice: Choice, index: int, strategy: Strategy | None) -> Choice:
    return (*choice[:index], strategy, *choice[index + 1 :])
