"""The stacked area of one thread's window, drawn into any part of a figure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from ctxscope.analysis.categories import STACK_ORDER
from ctxscope.charts.axis import CallAxis
from ctxscope.charts.bands import Band, bands_of
from ctxscope.charts.flags import ROW_HEIGHT, Flag, PlacedFlag, place
from ctxscope.charts.resolution import calls_to_draw, places_to_mark
from ctxscope.charts.theme import LABEL_SIZE, Palette, annotate, literal, translucent
from ctxscope.text import labels
from ctxscope_ingest.model import Event, EventKind, Thread

LEGEND_WIDTH = 196
"""The right margin that the legend needs."""
_LEGEND_ENTRIES = 10
_MOST_BANDS = 8

_MAX_LINES: dict[EventKind, int] = {"compaction": 40, "rewind": 8, "drop": 0}
_USUAL_MAX_LINES = 3
"""More events of one kind would hide the stack behind their lines, so they get markers only."""

_THINNED = "is_thinned"
_MARKER_ROOM = 12
_EVENT_STYLES: dict[EventKind, tuple[str, str]] = {
    "compaction": ("Compaction", "diamond"),
    "rewind": ("Rewind", "triangle-left"),
    "notes": ("Notes written", "square"),
    "clear": ("Results cleared", "triangle-down"),
    "trim": ("Old steps trimmed", "bowtie"),
    "delegate": ("Delegated", "circle"),
    "drop": ("Unexplained drop", "x-thin-open"),
}
"""Legend name and marker, most important first. Other kinds show only in a call's tooltip."""
_OTHER_EVENTS = ("Other events", "cross-thin-open")


@dataclass(frozen=True, slots=True)
class Legend:
    """What the stacks of one figure share."""

    bands: list[list[Band]]
    """For each thread."""
    event_styles: dict[EventKind, tuple[str, str]]


def legend_of(threads: Sequence[Thread]) -> Legend:
    """Merges the smallest categories and the lesser events, to stay within ten entries."""
    present = {event.kind for thread in threads for event in thread.events}
    kinds = [kind for kind in _EVENT_STYLES if kind in present]
    styles = {kind: _EVENT_STYLES[kind] if kind == kinds[0] or len(kinds) < 3 else _OTHER_EVENTS for kind in kinds}
    room = _LEGEND_ENTRIES - len(set(styles.values()))
    return Legend(bands_of(threads, min(room, _MOST_BANDS)), styles)


@dataclass(frozen=True, slots=True)
class Mark:
    """A labelled line of the caller's own, such as where pinned evidence was lost. It is placed before any event."""

    call: int
    label: str
    colour: str
    brief: str = ""
    """Stands in where the label does not fit, so that it is not cut in mid-word."""


@dataclass(frozen=True, slots=True)
class Panel:
    """A rectangle of a figure with its own axes. Panels that are compared get the same `x_range` and `top`."""

    axis: CallAxis
    x_range: tuple[float, float]
    top: float
    """The tokens at its upper edge."""
    width: float
    """The least width expected, in pixels, by which labels are kept apart."""
    number: int = 1
    x_domain: tuple[float, float] = (0, 1)
    y_domain: tuple[float, float] = (0, 1)
    label_rows: int = 2

    @property
    def x(self) -> str:
        return "x" if self.number == 1 else f"x{self.number}"

    @property
    def y(self) -> str:
        return "y" if self.number == 1 else f"y{self.number}"


def label_room(rows: int) -> int:
    """The pixels that event labels need above a panel."""
    return rows * ROW_HEIGHT + 6


def headroom(peak: int, limit: int | None) -> float:
    """The top of the y axis. It takes in the window limit unless that would squash the stack into its lower half."""
    return max(limit if limit and limit <= 2 * peak else 0, peak, 1) * 1.07


def draw_stack(
    figure: go.Figure,
    thread: Thread,
    legend: Legend,
    palette: Palette,
    panel: Panel,
    *,
    limit: int | None = None,
    marks: Sequence[Mark] = (),
) -> None:
    """Adds the axes, bands, tooltip, window limit and events."""
    bands = legend.bands[panel.number - 1]
    _add_axes(figure, palette, panel)
    listed = {trace.name for trace in figure.data}
    drawn = np.arange(len(thread.calls)) if palette.draws_every_call else calls_to_draw(thread, panel.axis, panel.width)
    if is_partial := len(drawn) < len(thread.calls):
        figure.layout.meta = {**figure.layout.meta, _THINNED: True}
    traces = [_area(band, level, panel, drawn) for level, band in enumerate(bands)]
    traces += [*_event_markers(thread, legend, palette, panel, is_partial), _tooltip(thread, bands, panel, drawn)]
    for trace in traces:
        trace.setdefault("showlegend", trace["name"] not in listed)
        listed.add(trace["name"])
    figure.add_traces([{"type": "scatter", "xaxis": panel.x, "yaxis": panel.y, **trace} for trace in traces])
    _add_lines_and_labels(figure, thread, palette, panel, marks)
    if limit and limit <= panel.top:
        _add_limit(figure, palette, panel, limit)


def is_thinned(figure: go.Figure) -> bool:
    """Whether any of its stacks leaves out calls."""
    return _THINNED in figure.layout.meta


def _add_axes(figure: go.Figure, palette: Palette, panel: Panel) -> None:
    leftmost = panel.x_domain[0] == 0
    x_axis = {
        "domain": panel.x_domain,
        "anchor": panel.y,
        "range": panel.x_range,
        "title": {"text": panel.axis.title},
        "showspikes": True,
        "spikemode": "across",
        "spikethickness": -2,
        "spikedash": "solid",
        "spikecolor": palette.muted,
        **panel.axis.ticks(panel.x_range[1]),
    }
    y_axis = {
        "domain": panel.y_domain,
        "anchor": panel.x,
        "range": (0, panel.top),
        "fixedrange": True,
        "tickformat": "~s",
        "nticks": 7,
        "showticklabels": leftmost,
        "title": {"text": "Tokens in the window" if leftmost else None},
    }
    figure.update_layout(
        {f"xaxis{panel.x[1:]}": x_axis, f"yaxis{panel.y[1:]}": y_axis},
        dragmode="zoom",
        hovermode="x",
        hoverdistance=-1,
        legend={
            "x": 1.012,
            "y": 1,
            "yanchor": "top",
            "traceorder": "normal",
            "itemclick": False,
            "itemdoubleclick": False,
        },
    )


def _area(band: Band, level: int, panel: Panel, drawn: NDArray[np.intp]) -> dict[str, Any]:
    # Steps, not slopes: a window has one size at each call, and a thread of one call still has an area.
    is_even = panel.axis.whole_numbers and len(drawn) == len(band.sizes)
    along = {"x0": 0.5, "dx": 1} if is_even else {"x": panel.axis.edges[np.append(drawn, -1)]}
    return {
        **along,
        "y": band.sizes[np.append(drawn, -1)],
        "name": band.label,
        "legendrank": len(STACK_ORDER) - level,
        "stackgroup": panel.x,
        "mode": "lines",
        "line": {"width": 0, "shape": "hv", "color": band.colour},
        "fillcolor": band.colour,
        "hoverinfo": "skip",
    }


def _tooltip(thread: Thread, bands: Sequence[Band], panel: Panel, drawn: NDArray[np.intp]) -> dict[str, Any]:
    """One invisible trace takes every hover; a marker on each of 5,000 calls would be too slow."""
    rows = [
        f'<span style="color:{band.colour}">■</span> {band.label}  <b>%{{customdata[{column + 1}]:,}}</b>'
        for column, band in enumerate(bands)
    ]
    happened: dict[int, dict[str, None]] = defaultdict(dict)
    for event in thread.events:
        happened[event.call][f"<br><i>{literal(event.label)}</i>"] = None
    numbers = np.arange(1, len(thread.calls) + 1, dtype=np.int32)
    places, indices = panel.axis.hover_points()
    is_drawn = np.isin(indices, drawn)
    places, indices = places[is_drawn], indices[is_drawn]
    table = np.column_stack([numbers, *(band.sizes for band in bands)])[indices]
    heading = "<b>Call %{customdata[0]:,}: %{y:,} tokens</b>%{text}"
    return {
        "x": places,
        "y": table[:, 1:].sum(axis=1, dtype=np.int32),
        "customdata": table,
        "text": ["".join(happened.get(index + 1, ())) for index in indices.tolist()],
        "hovertemplate": "<br>".join([heading, *reversed(rows)]) + "<extra></extra>",
        "name": "calls",
        "showlegend": False,
        "mode": "markers",
        "marker": {"opacity": 0, "maxdisplayed": 1},
        "selected": {"marker": {"opacity": 0}},
    }


def _events_by_kind(thread: Thread) -> dict[EventKind, list[Event]]:
    """One event of a kind for each call."""
    found: dict[EventKind, dict[int, Event]] = {kind: {} for kind in _EVENT_STYLES}
    for event in thread.events:
        if event.kind in found:
            found[event.kind].setdefault(event.call, event)
    return {kind: list(events.values()) for kind, events in found.items() if events}


def _gets_lines(events: Sequence[Event]) -> bool:
    return len(events) <= _MAX_LINES.get(events[0].kind, _USUAL_MAX_LINES)


def _event_markers(
    thread: Thread, legend: Legend, palette: Palette, panel: Panel, is_partial: bool
) -> list[dict[str, Any]]:
    markers = []
    # The most important are drawn last, on top.
    for kind, events in reversed(_events_by_kind(thread).items()):
        name, symbol = legend.event_styles[kind]
        prominent = kind == "compaction" or _gets_lines(events)
        is_sparse = len(events) * _MARKER_ROOM <= panel.width
        colour = palette.text if prominent else palette.muted
        places = [panel.axis.start(event.call) for event in events]
        if is_partial:
            places = places_to_mark(places, panel.axis, panel.width)
        markers.append(
            {
                "x": places,
                "y": [panel.top] * len(places),
                "name": name,
                "mode": "markers",
                "marker": {"symbol": symbol, "size": (8 if prominent else 6) if is_sparse else 4, "color": colour},
                "unselected": {"marker": {"opacity": 1}},
                "cliponaxis": False,
                "hoverinfo": "skip",
            }
        )
    return markers


def _wordings(thread: Thread, event: Event) -> tuple[str, ...]:
    name = _EVENT_STYLES[event.kind][0]
    if not 1 < event.call <= len(thread.calls):
        return event.label, name
    before, after = (labels.short(thread.call(number).input) for number in (event.call - 1, event.call))
    return f"{event.label}: {before} → {after}", f"{name}: {before} → {after}", name


def _add_lines_and_labels(
    figure: go.Figure, thread: Thread, palette: Palette, panel: Panel, marks: Sequence[Mark]
) -> None:
    wanted = [
        Flag(panel.axis.centre(mark.call), (mark.label, mark.brief or labels.shorten(mark.label, 28)), mark.colour)
        for mark in marks
    ]
    for events in _events_by_kind(thread).values():
        if _gets_lines(events):
            wanted += [Flag(panel.axis.start(e.call), _wordings(thread, e), palette.text) for e in events]
    placed = place(wanted, panel.x_range, panel.width, panel.label_rows)
    frame = {"xref": panel.x, "yref": f"{panel.y} domain"}
    figure.layout.shapes += tuple(
        {**frame, "type": "line", "x0": flag.x, "x1": flag.x, "y0": 0, "y1": 1}
        | {"line": {"color": translucent(flag.colour, 0.7), "width": 1, "dash": "3px,3px"}}
        for flag in wanted
    )
    annotate(figure, [{**frame, **_flag_annotation(spot)} for spot in placed])


def _flag_annotation(spot: PlacedFlag) -> dict[str, Any]:
    return {
        "text": literal(spot.text, 200),
        "font": {"size": LABEL_SIZE, "color": spot.flag.colour},
        "x": spot.flag.x,
        "y": 1,
        "xanchor": spot.anchor,
        "yanchor": "bottom",
        "borderpad": 0,
        "showarrow": True,
        "arrowhead": 0,
        "arrowwidth": 0.7,
        "arrowcolor": spot.flag.colour,
        "ax": 0,
        "ay": -5 - spot.row * ROW_HEIGHT,
    }


def _add_limit(figure: go.Figure, palette: Palette, panel: Panel, limit: int) -> None:
    frame = {"xref": f"{panel.x} domain", "yref": panel.y}
    line = {"color": palette.bad, "width": 1.2, "dash": "6px,4px"}
    figure.add_shape(type="line", x0=0, x1=1, y0=limit, y1=limit, line=line, **frame)
    label = {"text": f"Window limit {labels.short(limit)}", "font": {"color": palette.bad}, "x": 0, "y": limit}
    backing = {"bgcolor": translucent(palette.surface, 0.85), "yshift": -2}
    annotate(figure, [{**frame, **label, "xanchor": "left", "yanchor": "top", "xshift": 4, **backing}])
