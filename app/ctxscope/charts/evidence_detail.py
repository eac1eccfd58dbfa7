"""One fact's depth in the window over time, and many facts against many scenarios."""

import textwrap
from typing import Any

import plotly.graph_objects as go

from ctxscope.analysis.evidence_rows import Matrix
from ctxscope.analysis.run import Run
from ctxscope.charts import theme
from ctxscope.charts.axis import by_call
from ctxscope.charts.evidence import row_label, status_colour
from ctxscope.charts.theme import Palette
from ctxscope.evidence import Trail
from ctxscope.evidence.lifelines import depth_over_time
from ctxscope.text import evidence as words
from ctxscope_ingest.model import Session

_DEPTH_WIDTH = 640
_ROOMY_COLUMN = 72
_LABEL_WIDTH = 372
_ROW_HEIGHT = 28


def depth_figure(run: Run, trail: Trail, palette: Palette) -> go.Figure:
    """The window's size, and within it the tokens that have piled up after the fact's nearest copy."""
    window = run.evidence.windows[trail.fact.thread]
    sizes = {window.recorded(call.number): call.input for call in window.thread.calls}
    after = depth_over_time(run.evidence, trail)
    footnote = theme.footer(run.session, window.thread)
    figure = theme.new_figure(
        palette, "How much came after it", footnote, height=380, width=_DEPTH_WIDTH, top=22, bottom=46
    )
    calls = list(sizes)
    figure.add_traces(
        [
            _area("Whole window", calls, list(sizes.values()), palette.muted, 0.12),
            _area("Tokens after it", calls, [after.get(call, 0) for call in calls], palette.accent, 0.45),
            *_uses(trail, after, palette),
        ]
    )
    x_axis = by_call(run.recording.session.thread(trail.fact.thread))
    figure.update_layout(
        hovermode="x unified",
        dragmode=False,
        xaxis={"title": "Call", "range": (calls[0], max(calls[-1], 2)), **x_axis.ticks(calls[-1])},
        yaxis={"title": "Tokens", "tickformat": "~s", "rangemode": "tozero"},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )
    return figure


def _area(name: str, calls: list[int], tokens: list[int], colour: str, opacity: float) -> go.Scatter:
    return go.Scatter(
        name=name,
        x=calls,
        y=tokens,
        mode="lines",
        line={"shape": "hvh", "width": 0},
        fill="tozeroy",
        fillcolor=theme.translucent(colour, opacity),
        hovertemplate="%{y:,}",
    )


def _uses(trail: Trail, after: dict[int, int], palette: Palette) -> list[go.Scatter]:
    missed = {miss.call: miss.status for miss in trail.misses}
    kinds = (
        ("Used", [call for call in trail.fact.uses if call in after and call not in missed], "diamond", palette.text),
        (
            words.USE_LABELS["unknown"],
            [call for call in missed if missed[call] == "unknown"],
            "diamond",
            palette.caution,
        ),
        (words.USE_LABELS["lost"], [call for call in missed if missed[call] == "lost"], "x", palette.bad),
    )
    return [
        go.Scatter(
            name=name,
            x=calls,
            y=[after.get(call, 0) for call in calls],
            mode="markers",
            marker={"symbol": symbol, "size": 11, "color": colour, "line": {"color": palette.surface, "width": 1}},
            cliponaxis=False,
            hoverinfo="name",
        )
        for name, calls, symbol, colour in kinds
        if calls
    ]


def matrix_figure(session: Session, matrix: Matrix, palette: Palette) -> go.Figure:
    """A clicked point's `x` is its scenario's column."""
    rows, columns = len(matrix.trails), range(len(matrix.scenarios))
    left = palette.fit(_LABEL_WIDTH)
    figure = theme.new_figure(
        palette,
        "What each scenario keeps",
        theme.footer(session, None, "Scenarios are simulated; unknown means that it went into text that we lack"),
        subtitle="The totals include what the recording itself lost",
        height=(rows + 2) * _ROW_HEIGHT + 146,
        left=left,
        top=46,
        bottom=6,
    )
    cells = [
        (row, column, matrix.status(trail, column)) for row, trail in enumerate(matrix.trails) for column in columns
    ]
    colours = [status_colour(status, palette) for _, _, status in cells]
    figure.add_bar(
        x=[column for _, column, _ in cells],
        base=[row - 0.45 for row, _, _ in cells],
        y=[0.9] * len(cells),
        width=0.96,
        marker_color=[theme.translucent(colour, 0.1 if colour == palette.good else 0.2) for colour in colours],
        marker_line_width=0,
        text=[status for _, _, status in cells],
        textfont={"color": colours, "size": 12},
        textposition="inside",
        insidetextanchor="middle",
        hoverinfo="none",
        unselected={"marker": {"opacity": 1}},
    )
    figure.update_layout(
        barmode="overlay",
        dragmode=False,
        xaxis={"visible": False, "range": (-0.5, len(columns) - 0.5), "fixedrange": True},
        yaxis={"visible": False, "range": (rows + 1.4, -0.5), "fixedrange": True},
    )
    total = {"xref": "paper", "x": 0, "y": rows + 0.4, "xanchor": "left", "xshift": theme.EDGE - left}
    headings = [note for column in columns for note in _column_notes(matrix, column, palette)]
    names = [row_label(trail, row, left) for row, trail in enumerate(matrix.trails)]
    theme.annotate(figure, [*names, *headings, {**total, "text": "<b>All facts and instructions</b>"}])
    return figure


def _column_notes(matrix: Matrix, column: int, palette: Palette) -> list[dict[str, Any]]:
    pixels = palette.fit(theme.SLIDE_WIDTH - _LABEL_WIDTH) / len(matrix.scenarios)
    size = theme.LABEL_SIZE if pixels >= _ROOMY_COLUMN else 10
    width = max(int(pixels / theme.text_width("n", size)), 7)
    lines = textwrap.wrap(matrix.scenarios[column].name, width, max_lines=3, placeholder="…")
    name = "<br>".join(theme.literal(line) for line in lines)
    totals = [
        theme.coloured(f"{count:,} {status}", status_colour(status, palette))
        for status in ("lost", "unknown")
        if (count := matrix.count(status, column))
    ]
    place = {"x": column, "font": {"size": size}}
    return [
        {**place, "yref": "paper", "y": 1, "yanchor": "bottom", "text": f"<b>{name}</b>"},
        {**place, "y": len(matrix.trails) + 0.4, "text": "<br>".join(totals) or "no detected<br>loss"},
    ]
