"""A recording beside its replays on one axis, with the fate of pinned evidence under each stack."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import plotly.graph_objects as go

from ctxscope.analysis.outcome import Outcome
from ctxscope.analysis.rounding import round_up
from ctxscope.analysis.run import Run
from ctxscope.charts.evidence import status_colour
from ctxscope.charts.stack import Mark
from ctxscope.charts.theme import SLIDE_WIDTH, Palette, annotate, footer, translucent
from ctxscope.charts.timeline import Side, side_by_side
from ctxscope.evidence import Trail
from ctxscope.evidence.facts import Status
from ctxscope.evidence.lifelines import Place, lifeline
from ctxscope.replay.scenarios import scenario_name
from ctxscope.text import labels, scope
from ctxscope.text.outcome import headline, unlogged_note
from ctxscope_ingest.model import Session

_PINS_DRAWN = 3
_LEGEND_RISE = 60
_LANE_WIDTH = 7
_LANE_SHARE = 0.075
"""The height of one pin's lane, as a share of the token axis."""
_LANE_NAMES: dict[Status, str] = {
    "kept": "Pin in the window",
    "unknown": "Pin: unknown",
    "lost": "Pin not in the window",
}
_PLACE_STATUS: dict[Place, Status] = {"nowhere": "lost", "subagent": "lost", "unknown": "unknown"}


@dataclass(frozen=True)
class DrawnRun:
    """A recording or a replay, with the evidence to draw under its stack."""

    heading: str
    run: Run
    pins: list[Trail]
    noun: str = "Pin"
    refetch_usd: float | None = 0.0
    """It is added to the price in the heading, which then agrees with the percentage that is stated for the run.

    While it is None, the heading has no price.
    """

    @property
    def session(self) -> Session:
        return self.run.session

    @cached_property
    def drawn_pins(self) -> dict[str, Trail]:
        named = {self.noun if len(self.pins) == 1 else f"{self.noun} {n}": pin for n, pin in enumerate(self.pins, 1)}
        main = self.session.main.id
        drawable = [item for item in named.items() if item[1].status != "absent" and item[1].fact.thread == main]
        return dict(drawable[:_PINS_DRAWN])

    @cached_property
    def _replayed_calls(self) -> list[tuple[int, int]]:
        main = self.session.main
        pairs = [(call.recorded_call, call.number) for call in main.calls]
        moved = (thread for thread in self.session.threads[1:] if thread.calls[0].recorded_thread == main.id)
        pairs += [(thread.calls[0].recorded_call, thread.parent_call or 1) for thread in moved]
        return sorted((recorded, own) for recorded, own in pairs if recorded)

    def own_number(self, recorded: int) -> int:
        """The call that stands for a recorded one. One in the midst of a sub-agent's work counts as the next."""
        index = bisect_left(self._replayed_calls, (recorded, 0))
        return self._replayed_calls[index][1] if index < len(self._replayed_calls) else len(self.session.main.calls) + 1

    def side(self, palette: Palette) -> Side:
        tokens = labels.short(self.session.cumulative_all)
        # The axis names the unit, for which a narrow window has no room beside a price.
        detail = f"{tokens} tokens"
        if self.refetch_usd is not None and (cost := self.run.bill.total_usd) is not None:
            detail = f"{tokens}, {labels.dollars(cost + self.refetch_usd)}"
        marks = [self._mark(name, pin, palette) for name, pin in self.drawn_pins.items()]
        return Side(self.session.main, self.heading, detail, marks)

    def _mark(self, name: str, pin: Trail, palette: Palette) -> Mark:
        call = pin.lost_at or pin.judged_at
        place = min(self.own_number(call), len(self.session.main.calls))
        fate = "unknown from" if pin.status == "unknown" else f"{pin.status} at"
        label = f"{name} {fate} {'call' if place == call else 'recorded call'} {call:,}"
        return Mark(place, label, status_colour(pin.status, palette), brief=f"{name} {pin.status}")


def outcome_figure(
    recorded: Outcome, outcome: Outcome, palette: Palette, *, height: int = 460, width: int = SLIDE_WIDTH
) -> go.Figure:
    """Before and after, or the recording alone if the scenario is empty. `width` is the least at which it is shown."""
    runs = [DrawnRun("As recorded", recorded.replay, recorded.trace.pins)]
    if outcome.specs:
        refetch_usd = outcome.trace.refetches.usd or 0
        runs.append(DrawnRun("Simulated", outcome.replay, outcome.trace.pins, refetch_usd=refetch_usd))
    return _before_and_after(runs, headline(outcome.effect) if outcome.specs else "", palette, height, width)


def unchecked_figure(replay: Run, palette: Palette, *, height: int, width: int) -> go.Figure:
    """The same stacks with nothing that needs the evidence, which is slow to find."""
    runs = [DrawnRun("As recorded", replay.recording, [])]
    if is_replay := replay is not replay.recording:
        runs.append(DrawnRun("Simulated", replay, [], refetch_usd=None))
    return _before_and_after(runs, "Losses and re-fetches are not counted yet" * is_replay, palette, height, width)


def _before_and_after(runs: Sequence[DrawnRun], subtitle: str, palette: Palette, height: int, width: int) -> go.Figure:
    recorded, last = runs[0].run, runs[-1].session
    title = scenario_name(last.scenario) if len(runs) > 1 else "The run as recorded"
    has_subagents = any(thread.kind == "subagent" for run in runs for thread in run.session.threads)
    covered = scope.of_totals(recorded.session) or "sub-agents" * has_subagents
    notes = covered and f"Totals include {covered}", unlogged_note(recorded.bill)
    footnote = footer(last, None, *notes)
    window = recorded.limit()
    limit = window.tokens if window else None
    return runs_figure(runs, palette, title, footnote, subtitle=subtitle, limit=limit, height=height, width=width)


def runs_figure(
    runs: Sequence[DrawnRun],
    palette: Palette,
    title: str,
    footnote: str,
    *,
    subtitle: str = "",
    limit: int | None,
    height: int,
    width: int,
) -> go.Figure:
    """Stacks on one axis, with each run's sub-agents behind it and its pins under it."""
    sides = [run.side(palette) for run in runs]
    figure = side_by_side(sides, palette, title, footnote, subtitle=subtitle, limit=limit, height=height, width=width)
    # With the pins' entries the legend is taller than the plot, so it starts level with the headings.
    plot_height = height - figure.layout.margin.t - figure.layout.margin.b
    figure.update_layout(legend={"y": 1 + _LEGEND_RISE / plot_height, "maxheight": plot_height + _LEGEND_RISE + 40})
    _add_subagent_peaks(figure, runs, palette)
    if any(run.drawn_pins for run in runs):
        add_lanes(figure, runs, palette)
    return figure


def _add_subagent_peaks(figure: go.Figure, runs: Sequence[DrawnRun], palette: Palette) -> None:
    """Draws each sub-agent behind the call that started it, or else delegated tokens would seem to vanish."""
    for number, run in enumerate(runs, 1):
        main = run.session.main
        started = sorted(
            (t.parent_call or 0, t.peak) for t in run.session.threads if t.parent == main.id and t.kind == "subagent"
        )
        peaks = {call: peak for call, peak in started if 0 < call <= len(main.calls) and peak > main.call(call).input}
        if peaks:
            figure.add_bar(
                x=list(peaks),
                y=list(peaks.values()),
                xaxis=f"x{number}",
                yaxis=f"y{number}",
                width=0.8,
                name="Sub-agent's own peak",
                showlegend=not any(trace.type == "bar" for trace in figure.data),
                marker={"color": translucent(palette.muted, 0.35), "cornerradius": 0, "line": {"width": 0}},
                hoverinfo="skip",
            )


def add_lanes(figure: go.Figure, runs: Sequence[DrawnRun], palette: Palette) -> None:
    """A strip for each pin between a stack and its call axis."""
    top = figure.layout.yaxis.range[1]
    names = dict.fromkeys(name for run in runs for name in run.drawn_pins)
    heights = {name: -(row + 0.8) * _LANE_SHARE * top for row, name in enumerate(names)}
    figure.update_yaxes(range=(-(len(heights) + 0.5) * _LANE_SHARE * top, top), tickvals=_round_ticks(top))
    traces: list[dict[str, Any]] = []
    listed: set[str] = set()
    for number, run in enumerate(runs, 1):
        for name, pin in run.drawn_pins.items():
            for part in _lane(run, pin, heights[name], palette):
                legend = {"legendgroup": part["name"], "legendrank": 1, "showlegend": part["name"] not in listed}
                traces.append({"xaxis": f"x{number}", "yaxis": f"y{number}", "hoverinfo": "skip", **legend, **part})
                if traces[-1]["showlegend"]:
                    listed.add(part["name"])
    figure.add_traces(traces)
    place = {"xref": "paper", "x": 0, "xanchor": "right", "xshift": -2, "font": {"color": palette.muted}}
    annotate(figure, [{**place, "y": height, "text": name} for name, height in heights.items()])


def _lane(run: DrawnRun, pin: Trail, height: float, palette: Palette) -> Iterator[dict[str, Any]]:
    """The scatter traces of one pin. After its last use, where it lies no longer matters, so the line is thin."""
    stretches: dict[tuple[Status, int], list[float | None]] = {}
    unneeded = run.own_number(max(pin.used_at)) + 1 if pin.used_at else len(run.session.main.calls) + 1
    for segment in lifeline(run.run.evidence, pin):
        first, end = run.own_number(segment.first), run.own_number(segment.end)
        for start, stop, width in ((first, min(end, unneeded), _LANE_WIDTH), (max(first, unneeded), end, 2)):
            if stop > start:
                key = _PLACE_STATUS.get(segment.place, "kept"), width
                stretches.setdefault(key, []).extend((start - 0.5, stop - 0.5, None))
    for (status, width), x in stretches.items():
        colour = translucent(status_colour(status, palette), 1 if status == "kept" else 0.45)
        line = {"x": x, "y": [height] * len(x), "mode": "lines", "line": {"color": colour, "width": width}}
        yield {"name": _LANE_NAMES[status], **line, **({"showlegend": False} if width < _LANE_WIDTH else {})}
    if uses := [min(run.own_number(call), len(run.session.main.calls)) for call in pin.used_at]:
        marker = {"size": 10, "color": palette.surface, "line": {"color": palette.text, "width": 2}}
        dots = {"x": uses, "y": [height] * len(uses), "mode": "markers", "marker": marker, "cliponaxis": False}
        yield {"name": "Pin needed", **dots}


def _round_ticks(top: float) -> list[int]:
    """The ticks are given explicitly, so that none falls among the lanes below zero."""
    step = round(round_up(max(top / 7, 1)))
    return list(range(0, int(top) + 1, step))
