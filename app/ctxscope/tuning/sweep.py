"""One parameter of a scenario at a range of values, with the rest held still."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ctxscope.analysis.rounding import round_up
from ctxscope.analysis.run import Run
from ctxscope.replay import Specs, Strategy, parse_scenario
from ctxscope.replay.parameters import Parameter
from ctxscope.tuning.trials import Trial, run_trial, unit_of
from ctxscope_ingest.model import Session

_MOST_STEPS = 18
_ROUNDING = 1e-9
_COUNTS = (0, 1, 2, 3, 5, 8, 12, 20, 30, 50)
_PIECE_SIZES = (250, 500, 1_000, 2_000, 4_000, 8_000, 16_000, 32_000)


@dataclass(frozen=True, slots=True)
class Knob:
    """A parameter of one of a scenario's strategies."""

    index: int
    strategy: Strategy
    parameter: Parameter

    @property
    def value(self) -> Any:
        return getattr(self.strategy, self.parameter.name)


@dataclass(frozen=True, slots=True)
class Sweep:
    knob: Knob
    values: tuple[Any, ...]
    trials: tuple[Trial, ...]
    recorded: Trial

    @property
    def best(self) -> int | None:
        """The position of the cheapest value that loses nothing outright and fits the window, if any saves at all.

        Of values that tie it is the last, because a trigger that is too low to be met ties with all lower ones.
        """
        allowed = [
            index
            for index, trial in enumerate(self.trials)
            if trial.is_checked
            and not (trial.new_lost or trial.beyond_refetch)
            and trial.calls_over_window <= self.recorded.calls_over_window
            and trial.saving_with_refetch > _ROUNDING
        ]
        return max(reversed(allowed), key=lambda index: self.trials[index].saving_with_refetch, default=None)

    @property
    def is_flat(self) -> bool:
        """Every value gives the same result."""
        return len({(trial.amount, trial.cumulative_all, trial.new_misses) for trial in self.trials}) == 1


def knobs(specs: Specs, session: Session) -> list[Knob]:
    """The parameters that have a range (not patterns, tools or call numbers) and that the scenario makes use of."""
    return [
        Knob(index, strategy, parameter)
        for index, strategy in enumerate(parse_scenario(specs))
        for parameter in strategy.parameters()
        if parameter.kind in ("size", "count", "flag", "choice") and parameter.name not in strategy.unused(session)
    ]


def sweep(run: Run, specs: Specs, knob: Knob, pins: Sequence[str] = (), dismissed: Iterable[str] = ()) -> Sweep:
    strategies, unit, values = list(parse_scenario(specs)), unit_of([run]), _values(run.session, knob)
    trials = []
    for value in values:
        strategies[knob.index] = knob.strategy.model_copy(update={knob.parameter.name: value})
        trials.append(run_trial(run, strategies, unit, pins, dismissed))
    return Sweep(knob, values, tuple(trials), run_trial(run, (), unit, pins, dismissed))


def _values(session: Session, knob: Knob) -> tuple[Any, ...]:
    parameter = knob.parameter
    if parameter.kind in ("flag", "choice"):
        return parameter.choices or (False, True)
    values: Iterable[int] = _COUNTS if parameter.kind == "count" else _PIECE_SIZES
    if parameter.is_window_size:
        peak = max(thread.peak for thread in session.threads)
        step = round(round_up(max(peak / _MOST_STEPS, 1)))
        values = range(step, peak + step, step)
    return tuple(sorted({value for value in (*values, knob.value) if value is not None and parameter.allows(value)}))
