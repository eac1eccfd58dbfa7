"""The use cases on one open session."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TypeVar

from ctxscope.analysis.comparison import AS_RECORDED, ScenarioRow
from ctxscope.analysis.findings import Finding, Gain, Prospect, Remedy, find_findings, ranked
from ctxscope.analysis.focus import beginning
from ctxscope.analysis.outcome import Outcome
from ctxscope.analysis.run import Run
from ctxscope.analysis.two_runs import TwoRuns
from ctxscope.harnesses import target_for
from ctxscope.replay import Specs, parse_scenario
from ctxscope.replay.digests import digests_in
from ctxscope.replay.scenarios import Scenario
from ctxscope.replay.specs import pins_read
from ctxscope.tuning.frontier import Optimum, optimize
from ctxscope.tuning.recommended import Recommended, Shortlist
from ctxscope.tuning.search import Goal
from ctxscope.tuning.sweep import Knob, Sweep, sweep
from ctxscope.workspace.open_session import Adopted, OpenSession
from ctxscope.workspace.opening import Reader
from ctxscope_ingest.model import Session
from ctxscope_ingest.options import Progress, ReadOptions

T = TypeVar("T")

_TEXT_SEARCHED_FIRST, _LONG_TEXT = 750_000, 5_000_000


class Workspace(OpenSession):
    """Every use case covers the chosen thread, follows the pins and leaves out the dismissed facts."""

    is_share_safe = False

    def __init__(self, session: Session, reader: Reader | None = None, options: ReadOptions | None = None) -> None:
        super().__init__(session, reader, options)
        if session.recording and any(digest.text for digest in digests_in(session)):
            self._adopt_stored_text()

    def _adopt_stored_text(self) -> None:
        """A new replay would lack what a model wrote for the exported one, or what the user pasted."""
        if any(digest.text is None for digest in digests_in(self.replay().session)):
            self.adopt(self._whole)

    def replay(self, specs: Specs | None = None) -> Run:
        """Under these strategies, or else under the scenario that is switched on. With none, the recording."""
        recording, strategies = self.recording, parse_scenario(self.specs if specs is None else specs)
        if not strategies:
            return recording
        if adopted := self.adopted(strategies):
            return adopted
        pins = pins_read(strategies, self.pins)
        return self._results.replays.get((recording, strategies, pins), lambda: recording.replay(strategies, pins))

    def adopt(self, replay: Run | None) -> None:
        """Shows this replay for the scenario that is switched on. None goes back to summaries without text."""
        strategies = parse_scenario(self.specs)
        self.choices.adopted = Adopted(replay, strategies, pins_read(strategies, self.pins)) if replay else None

    def adopted(self, specs: Specs) -> Run | None:
        """The adopted replay, if it is of these strategies and nothing that it was made from has changed."""
        held, strategies = self.choices.adopted, parse_scenario(specs)
        wanted = self.recording, strategies, pins_read(strategies, self.pins)
        return held.run if held and (held.run.recording, held.strategies, held.pins) == wanted else None

    def evaluate(self, specs: Specs | None = None) -> Outcome:
        """What these strategies, or else the scenario that is switched on, would have done."""
        replay = self.replay(specs)
        return Outcome(replay, self.trace(replay))

    def compare(self, scenarios: Iterable[Scenario] | None = None) -> list[ScenarioRow]:
        """The recording's row, then one for each scenario. By default, the standard ones for this session."""

        def row(scenario: Scenario) -> ScenarioRow:
            return self.remember(("row", scenario), lambda: ScenarioRow.of(scenario, self.evaluate(scenario.specs)))

        chosen = self.recording.suggestions.scenarios if scenarios is None else scenarios
        return [row(scenario) for scenario in (AS_RECORDED, *chosen)]

    def findings(self, is_simulated: bool = True) -> list[Finding]:
        """What to fix first in the recording, the largest saving first. Without replays, fewer savings are known."""

        def gain(remedy: Remedy) -> Gain | None:
            prospect = self.prospect(remedy)
            return prospect.gain if prospect else None

        found = self._results.figures.get(("findings", self.thread), lambda: find_findings(self.recording))
        return ranked(found, gain if is_simulated else None)

    def prospect(self, remedy: Remedy) -> Prospect | None:
        """What a finding's remedy would have done. None where no strategy models it."""
        if not remedy.specs:
            return None
        return self.remember(("prospect", remedy.specs), lambda: Prospect.of(self.evaluate(remedy.specs)))

    def recommend(
        self, max_peak: int | None = None, target: str | None = None, progress: Progress | None = None
    ) -> Recommended:
        """The one scenario to sign, among those that the named harness, or else the session's own, can run."""
        goal = self._goal(max_peak, target)
        return self.remember(("recommended", goal), lambda: Shortlist([self.recording], goal, progress).decide())

    @property
    def has_recommendation(self) -> bool:
        """Whether `recommend()` would answer at once."""
        return (("recommended", self._goal()), self._circumstances) in self._results.figures

    def _goal(self, max_peak: int | None = None, target: str | None = None) -> Goal:
        harness = target_for([self.recording.session], target)
        return Goal(self.pins, self.dismissed, max_peak, harness, self.choices.calls_per_compaction)

    def optimize(
        self, max_peak: int | None = None, target: str | None = None, progress: Progress | None = None
    ) -> Optimum:
        """The cheapest scenarios that the named harness, or else the session's own, can run."""
        goal = Goal(self.pins, self.dismissed, max_peak, target_for([self.recording.session], target))
        return self.remember(("optimum", goal), lambda: optimize([self.recording], goal, progress))

    def sweep(self, knob: Knob) -> Sweep:
        """The scenario that is switched on, with one of its parameters at a range of values."""
        specs = self.specs
        return self.remember(
            ("sweep", specs, knob), lambda: sweep(self.recording, specs, knob, self.pins, self.dismissed)
        )

    def beginning(self) -> Workspace | None:
        """The first calls of a long recording with the same choices, whose evidence is found in a moment.

        None if the whole is short, or has been searched already.
        """
        session = self.recording.session
        if self.recording.evidence.is_indexed or self.choices.adopted or session.results:
            return None
        size = sum(len(block.text or "") for block in session.main.blocks)
        if size < _LONG_TEXT:
            return None
        first = Workspace(beginning(session, _TEXT_SEARCHED_FIRST))
        first.choices = replace(self.choices, thread=None, pins=())  # a pin may lie further on
        return first

    def beside(self, other: Workspace) -> TwoRuns:
        """This run against a later one. The pins of both are followed in both."""
        return TwoRuns(self.opened, other.opened, tuple(dict.fromkeys((*self.pins, *other.pins))))

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keeps a small result, such as a table, for as long as the choices other than the scenario hold."""
        return self._results.figures.get((key, self._circumstances), compute)

    def remember_chart(self, key: Hashable, draw: Callable[[], T]) -> T:
        return self._results.charts.get((key, self._circumstances), draw)

    @property
    def stamp(self) -> object:
        """It changes whenever another replay is adopted."""
        return self.choices.adopted and self.choices.adopted.stamp

    @property
    def _circumstances(self) -> Hashable:
        return self.thread, self.pins, self.dismissed, self.stamp
