"""One row for each instruction or fact, with a bar over the calls at which the model could see it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from ctxscope.analysis.run import Run
from ctxscope.charts import flags, theme
from ctxscope.charts.axis import by_call
from ctxscope.charts.theme import CATEGORY_COLOURS, Palette
from ctxscope.evidence import Trail
from ctxscope.evidence.facts import Status
from ctxscope.evidence.lifelines import Place, Segment, lifeline, removals
from ctxscope.text import evidence as words

_LIFELINE_LABELS = 470
_INDENT = 10
_VERDICT_WIDTH = 136
_ROW_HEIGHT = 25
_FEWEST_ROWS = 5
_MARKED_USES = 30

_HATCHED = {"shape": "/", "size": 6, "solidity": 0.35}
_BAR_STYLES: dict[Place, dict[str, Any]] = {
    "original": {"color": CATEGORY_COLOURS["startup"]},
    "summary": {"color": CATEGORY_COLOURS["summary"]},
    "unknown": {"color": CATEGORY_COLOURS["unexplained"], "pattern": _HATCHED},
    "subagent": {"color": CATEGORY_COLOURS["subagent"], "pattern": _HATCHED},
    "nowhere": {"color": theme.translucent(CATEGORY_COLOURS["unexplained"], 0.5)},
}
"""Any other place is a copy in the window, and is drawn like the original. Only its tooltip tells them apart."""


def chart_rows(trails: Sequence[Trail]) -> list[Trail | str]:
    """The trails from the top down, with a heading above each group."""
    rows: list[Trail | str] = []
    for heading, group in groupby(trails, words.group):
        rows += [heading, *group]
    return rows


def lifelines_figure(
    run: Run,
    trails: Sequence[Trail],
    palette: Palette,
    selected: str | None = None,
    *,
    title: str = "When the model could see it",
) -> go.Figure:
    """A row's `y` is its place in `chart_rows`."""
    recorded, rows = run.recording.session.main, chart_rows(trails)
    placed = {y: row for y, row in enumerate(rows) if isinstance(row, Trail)}
    left = palette.fit(_LIFELINE_LABELS)
    figure = theme.new_figure(
        palette,
        title,
        theme.footer(run.session, run.session.main, "Only repeated or pinned text is followed"),
        height=max(len(rows), _FEWEST_ROWS) * _ROW_HEIGHT + 140,
        left=left,
        right=_VERDICT_WIDTH,
        top=6,
        bottom=50,
    )
    margin = len(recorded.calls) / 100
    x_range = 0.5 - margin, len(recorded.calls) + 0.5 + margin
    lives = {y: lifeline(run.evidence, trail) for y, trail in placed.items()}
    figure.add_traces([*_bars(lives), *_marks(placed, palette)])
    ticks = {**by_call(recorded).ticks(x_range[1]), "tickprefix": "call "}
    figure.update_layout(
        barmode="overlay",
        barcornerradius=0,
        dragmode=False,
        showlegend=True,
        xaxis={"range": x_range, "fixedrange": True, "nticks": 8, **ticks},
        yaxis={"range": (len(rows) - 0.4, -0.6), "visible": False, "fixedrange": True},
        legend=_legend(figure),
    )
    theme.annotate(figure, [*_names(rows, left, palette, selected), *_verdicts(placed, palette)])
    _add_events(figure, run, trails, x_range, palette)
    figure.layout.shapes += tuple(_shading(y, left, palette) for y, trail in placed.items() if trail.id == selected)
    return figure


def status_colour(status: Status, palette: Palette) -> str:
    return {"kept": palette.good, "lost": palette.bad, "unknown": palette.caution, "absent": palette.muted}[status]


def row_label(trail: Trail, y: int, left: int, is_bold: bool = False) -> dict[str, Any]:
    """A trail's opening words, in a left margin of `left` pixels."""
    text = _fitted(words.name(trail.fact, trail.line, trail.source), left - theme.EDGE - _INDENT)
    return {**_in_margin(y, left - _INDENT), "text": f"<b>{text}</b>" if is_bold else text, "font": {"size": 13}}


def _names(rows: Sequence[Trail | str], left: int, palette: Palette, selected: str | None) -> Iterator[dict[str, Any]]:
    for y, row in enumerate(rows):
        if isinstance(row, Trail):
            yield row_label(row, y, left, row.id == selected)
        else:
            yield {**_in_margin(y, left), "text": f"<b>{row}</b>", "font": {"size": 13, "color": palette.muted}}


def _in_margin(y: int, left: int) -> dict[str, Any]:
    return {"xref": "paper", "x": 0, "y": y, "xanchor": "left", "xshift": theme.EDGE - left}


def _fitted(text: str, pixels: int) -> str:
    line = " ".join(text[:400].split())
    # The estimate is generous for Latin text and exact for Japanese.
    room = pixels * (1.02 if line.isascii() else 0.88)
    width = max(length for length in range(1, 100) if theme.text_width(line[:length]) <= room)
    # Left to itself, `literal` keeps the end of anything that opens like a path, a comment included.
    return theme.literal(f"{line[: width - 1]}…" if " " in line and len(line) > width else line, width)


def _verdicts(placed: dict[int, Trail], palette: Palette) -> Iterator[dict[str, Any]]:
    for y, trail in placed.items():
        colour = status_colour(trail.status, palette)
        place = {"xref": "paper", "x": 1, "y": y, "xanchor": "left", "xshift": 10}
        yield {**place, "text": f"<b>{words.row_verdict(trail)}</b>", "font": {"color": colour}}


def _shading(y: int, left: int, palette: Palette) -> dict[str, Any]:
    """Across the whole figure, labels included. A saved picture leaves out the shape named "selection"."""
    across = {"xref": "paper", "xsizemode": "pixel", "xanchor": 0, "x0": -left, "x1": 2 * theme.SLIDE_WIDTH}
    look = {"fillcolor": theme.translucent(palette.accent, 0.12), "line": {"width": 0}, "layer": "below"}
    return {"type": "rect", "name": "selection", "y0": y - 0.5, "y1": y + 0.5, **across, **look}


def _bars(lives: dict[int, list[Segment]]) -> Iterator[go.Bar]:
    by_style: dict[Place, list[tuple[int, Segment]]] = {place: [] for place in _BAR_STYLES}
    for y, life in lives.items():
        for segment in life:
            by_style[segment.place if segment.place in by_style else "original"].append((y, segment))
    for place, rows in by_style.items():
        if rows:
            yield go.Bar(
                name="In the window" if place == "original" else words.PLACE_LABELS[place],
                orientation="h",
                y=[y for y, _ in rows],
                base=[segment.first - 0.5 for _, segment in rows],
                x=[segment.end - segment.first for _, segment in rows],
                width=0.05 if place == "nowhere" else 0.46,
                marker={"line": {"width": 0}, **_BAR_STYLES[place]},
                hovertext=[
                    f"{words.PLACE_LABELS[each.place]}: calls {each.first:,} to {each.end - 1:,}" for _, each in rows
                ],
                showlegend=place != "nowhere",
                hoverinfo="text",
            )


def _marks(placed: dict[int, Trail], palette: Palette) -> Iterator[go.Scatter]:
    styles: dict[Status, dict[str, Any]] = {
        "kept": {"symbol": "circle", "size": 7, "color": palette.text},
        "unknown": {"symbol": "diamond", "size": 12, "color": palette.caution},
        "lost": {"symbol": "x", "size": 13, "color": palette.bad},
    }
    uses = [(status, call, y) for y, trail in placed.items() for status, call in _uses(trail)]
    for status, style in styles.items():
        if points := [(call, y) for each, call, y in uses if each == status]:
            calls, ys = zip(*points, strict=True)
            yield go.Scatter(
                name=words.USE_LABELS[status],
                x=calls,
                y=ys,
                mode="markers",
                marker={**style, "line": {"color": palette.surface, "width": 1}},
                hovertext=[f"Call {call:,}: {words.USE_LABELS[status].lower()}" for call in calls],
                hoverinfo="text",
            )


def _uses(trail: Trail) -> Iterator[tuple[Status, int]]:
    missed = {miss.call: miss.status for miss in trail.misses}
    kept = [call for call in trail.fact.uses if call not in missed]
    yield from (("kept", call) for call in kept[:: len(kept) // _MARKED_USES + 1])
    yield from ((status, call) for call, status in missed.items())


def _legend(figure: go.Figure) -> dict[str, Any]:
    """One line between the axis and the footer, from the figure's left edge."""
    above_footer = (figure.layout.margin.b - 54) / figure.layout.height
    place = {"xref": "container", "yref": "container", "x": 0.012, "y": above_footer, "yanchor": "bottom"}
    return {"orientation": "h", "itemclick": False, "itemdoubleclick": False, "itemwidth": 30, **place}


def _add_events(
    figure: go.Figure, run: Run, trails: Sequence[Trail], x_range: tuple[float, float], palette: Palette
) -> None:
    events = removals(run.evidence, trails)
    wanted = [flags.Flag(call - 0.5, (event.label, event.kind.capitalize()), palette.muted) for call, event in events]
    placed = flags.place(wanted, x_range, palette.fit(theme.SLIDE_WIDTH - _LIFELINE_LABELS) - _VERDICT_WIDTH, rows=1)
    line = {"color": theme.translucent(palette.muted, 0.55), "width": 1, "dash": "dot"}
    frame = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": line, "layer": "below"}
    figure.layout.shapes = [{**frame, "x0": flag.x, "x1": flag.x} for flag in wanted]
    above = {"yref": "paper", "y": 1, "yanchor": "bottom", "font": {"color": palette.muted}}
    theme.annotate(
        figure, [{**above, "x": one.flag.x, "xanchor": one.anchor, "text": theme.literal(one.text)} for one in placed]
    )
