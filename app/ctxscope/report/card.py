"""The review card: one 16:9 figure that makes the case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import plotly.graph_objects as go

from ctxscope.analysis.summary import basis_of, main_model
from ctxscope.charts.evidence import status_colour
from ctxscope.charts.stack import LEGEND_WIDTH, Mark
from ctxscope.charts.theme import EDGE, Palette, coloured, literal, translucent
from ctxscope.charts.timeline import Side, side_by_side
from ctxscope.charts.what_if import DrawnRun, add_lanes
from ctxscope.evidence import Trail
from ctxscope.report.canvas import (
    HEIGHT,
    INNER,
    WIDTH,
    Canvas,
    draw_title,
    fitted,
    one_line,
    verbatim,
    width_of,
    wrapped,
)
from ctxscope.report.conversations import conversations_figure
from ctxscope.report.review import FirstReview
from ctxscope.text import evidence as evidence_words
from ctxscope.text import labels
from ctxscope.text.decision import Decision
from ctxscope.text.key_figures import KeyFigure

_FIGURES_WIDTH = 204
_RIGHT = _FIGURES_WIDTH + 2 * EDGE
_DECISION_TOP, _BODY_TOP = 76, 114
_TWO_LINES_SIZE = 12
_LEGEND_LINE, _BETWEEN_ENTRIES = 17, "    "
_AXIS_HEIGHT, _LEGEND_HEIGHT, _STRIP_HEIGHT = 44, 37, 58
_GLYPHS = {
    "diamond": "◆",
    "triangle-left": "◀",
    "square": "■",
    "triangle-down": "▼",
    "bowtie": "⋈",
    "circle": "●",
    "x-thin-open": "×",
    "cross-thin-open": "+",
}
_SMALL_GLYPHS = "◆▼◀"
_Entry = tuple[str, str, str]
"""Of the legend: a glyph, its colour and a name."""


def card_figure(review: FirstReview, palette: Palette) -> go.Figure:
    palette = replace(palette, room=1)  # the card has one size on every screen
    bottom = _LEGEND_HEIGHT + (_STRIP_HEIGHT if review.featured else 0)
    draw = _draw_conversations if review.has_several else _draw_windows
    figure, entries = draw(review, palette, bottom)
    canvas, below_axis = Canvas(figure, palette), HEIGHT - figure.layout.margin.b + _AXIS_HEIGHT
    draw_title(canvas, review.title, " · ".join([review.subtitle, *review.outcome.replay.session.remarks]))
    _draw_decision(canvas, review.decision)
    _draw_key_figures(canvas, review.key_figures, below_axis - 6)
    _draw_legend(canvas, entries, below_axis)
    if review.featured:
        _draw_evidence(canvas, review, review.featured[1], below_axis + _LEGEND_HEIGHT + 4)
    return figure


def _draw_conversations(review: FirstReview, palette: Palette, bottom: int) -> tuple[go.Figure, list[_Entry]]:
    """The key figures cover every conversation, so the chart must too."""
    frame = {"height": HEIGHT, "width": WIDTH, "top": _BODY_TOP - 50, "bottom": bottom + _AXIS_HEIGHT}
    recording, replay = review.recording, review.outcome.replay
    figure = conversations_figure(recording, replay, palette, review.title, _footnote(review), right=_RIGHT, **frame)
    _make_a_card(figure)
    return figure, [("■", bars.marker.color, bars.name) for bars in figure.data]


def _draw_windows(review: FirstReview, palette: Palette, bottom: int) -> tuple[go.Figure, list[_Entry]]:
    runs, window = _runs(review), review.recording.limit()
    figure = side_by_side(
        [_side(run, palette) for run in runs],
        palette,
        review.title,
        _footnote(review),
        limit=window.tokens if window else None,
        height=HEIGHT,
        width=WIDTH - _RIGHT + LEGEND_WIDTH,
        top=_BODY_TOP - 50,
        bottom=bottom,
    )
    _make_a_card(figure)
    entries = list(_legend_entries(figure, palette))
    if runs[0].drawn_pins:
        stacks = len(figure.data)
        add_lanes(figure, runs, palette)
        entries += _lane_entries(figure.data[stacks:], runs[0].noun, palette)
    return figure, entries


def _make_a_card(figure: go.Figure) -> None:
    # The usual title, which is the first annotation, gives way to a larger one.
    figure.layout.annotations = figure.layout.annotations[1:]
    figure.update_layout(width=WIDTH, margin_r=_RIGHT, showlegend=False)
    figure.update_xaxes(title_standoff=2).update_yaxes(ticklabelstandoff=8, title_standoff=4)


def _runs(review: FirstReview) -> list[DrawnRun]:
    before, after = ([trail] for trail in review.featured) if review.featured else ([], [])
    noun = "Pin" if any(trail.pinned for trail in after) else "Evidence"
    runs = [
        DrawnRun("As recorded", review.recording, before, noun),
        DrawnRun("Simulated", review.outcome.replay, after, noun, review.refetch_usd),
    ]
    return runs if review.outcome.specs else runs[:1]


def _side(run: DrawnRun, palette: Palette) -> Side:
    """Kept evidence is labelled with its depth, since a long window buries what it keeps."""
    side = run.side(palette)
    marks: Sequence[Mark] = [
        replace(mark, label=f"{run.noun} kept, {labels.short(trail.depth)} tokens deep") if trail.depth else mark
        for mark, trail in zip(side.marks, run.drawn_pins.values(), strict=True)
    ]
    return replace(side, marks=marks, detail="")


def _footnote(review: FirstReview) -> str:
    """The HTML and Markdown reports have the rest."""
    session, bill, specs = review.recording.session, review.recording.bill, review.outcome.specs
    assumed, basis = session.overrides.model, basis_of(session, session.main)
    model = labels.shorten(assumed or main_model(session.main) or "", 26) + " (assumed)" * bool(assumed)
    return one_line([
        labels.shorten(session.name, 26) + " (scripted)" * session.scripted,
        model,
        "Simulated, with actions frozen" if specs else "",
        "" if specs and basis == "recorded" else f"Sizes {'scripted' if session.scripted else basis}",
        "The log omits some calls" if session.gaps else "",
        "Share-safe" if review.is_share_safe else "",
        f"Prices of {bill.priced_on}" if bill.cost_usd is not None else "",
        f"With {labels.dollars(bill.unlogged_usd)} of unlogged summaries" if bill.unlogged_usd else "",
        "" if review.is_share_safe else "Quotes the transcript",
    ])  # fmt: skip


def _draw_decision(canvas: Canvas, decision: Decision) -> None:
    colour, height = getattr(canvas.palette, decision.tone or "accent"), _BODY_TOP - _DECISION_TOP - 5
    line = f"{decision.verdict} {decision.reason}"
    size = next((size for size in (17, 16, 15, 14, 13) if width_of(line, size) <= INNER - 30), _TWO_LINES_SIZE)
    between = "<br>" if size == _TWO_LINES_SIZE else " "
    canvas.box(EDGE, _DECISION_TOP, INNER, height, translucent(colour, 0.1))
    canvas.box(EDGE, _DECISION_TOP, 3, height, colour)
    markup = f"<b>{coloured(literal(decision.verdict, 200), colour)}</b>{between}{fitted(decision.reason, size, INNER)}"
    canvas.text(markup, EDGE + 13, _DECISION_TOP + height / 2, size, canvas.palette.text, yanchor="middle")


def _draw_key_figures(canvas: Canvas, figures: Sequence[KeyFigure], bottom: float) -> None:
    palette, left, gap = canvas.palette, WIDTH - EDGE - _FIGURES_WIDTH, 6
    spare = (bottom - _BODY_TOP + gap - 15 * sum(1 + len(figure.asides) for figure in figures)) / len(figures)
    top: float = _BODY_TOP
    for figure in figures:
        note, asides = figure.note, figure.asides
        height, colour = spare - gap + 15 * (1 + len(asides)), getattr(palette, figure.tone or "muted")
        canvas.box(left, top, _FIGURES_WIDTH, height, translucent(palette.muted, 0.07))
        canvas.box(left, top, 3, height, translucent(colour, 1 if figure.tone else 0.35))
        x, y, room = left + 13, top + (spare - gap - 53) / 2, _FIGURES_WIDTH - 28
        was = f"{figure.was} → " if figure.was else ""
        size = min(24, int(room / (width_of(was, 1) * 0.72 + width_of(figure.value, 1))))
        before = f'<span style="font-size:{size * 0.72:.0f}px;color:{palette.muted}">{verbatim(was)}</span>'
        lines = [coloured(fitted(note, 12, room + 10), colour), *(fitted(aside, 12, room) for aside in asides)]
        canvas.text(figure.label, x, y, 12, palette.muted)
        canvas.text(f"{before}<b>{verbatim(figure.value)}</b>", x, y + 32, size, palette.text, yanchor="middle")
        canvas.text("<br>".join(lines), x, y + 47, 12, palette.muted)
        top += height + gap


def _legend_entries(figure: go.Figure, palette: Palette) -> Iterator[_Entry]:
    """Glyph, colour and name: the events, then the bands from the largest."""
    areas: dict[tuple[str, str], int] = {}
    for trace in figure.data:
        if trace.stackgroup:
            areas[trace.fillcolor, trace.name] = areas.get((trace.fillcolor, trace.name), 0) + int(trace.y.sum())
        elif trace.showlegend:
            yield _GLYPHS[trace.marker.symbol], palette.muted, trace.name
    yield from (("■", *band) for band in sorted(areas, key=lambda band: -areas[band]) if areas[band])


def _lane_entries(lanes: Sequence[go.Scatter], noun: str, palette: Palette) -> list[_Entry]:
    looks = {lane.name: ("▬", lane.line.color) if lane.mode == "lines" else ("○", palette.text) for lane in lanes}
    return [(*look, name.replace("Pin", noun)) for name, look in looks.items()]


def _draw_legend(canvas: Canvas, entries: Sequence[_Entry], top: float) -> None:
    """The bands on one line, and the marks on the next."""
    for number, is_band in enumerate((True, False)):
        row = [entry for entry in entries if (entry[0] == "■") == is_band]
        size = min(12, int(INNER / width_of(_BETWEEN_ENTRIES.join(f"■  {name}" for _, _, name in row) or " ", 1)))
        named = (
            f'<span style="font-size:{11 if glyph in _SMALL_GLYPHS else 15}px;color:{colour}">{glyph}</span> {name}'
            for glyph, colour, name in row
        )
        if row:
            canvas.text(_BETWEEN_ENTRIES.join(named), EDGE, top + number * _LEGEND_LINE, size, canvas.palette.text)


def _draw_evidence(canvas: Canvas, review: FirstReview, trail: Trail, top: float) -> None:
    palette, colour = canvas.palette, status_colour(trail.status, canvas.palette)
    height, left = _STRIP_HEIGHT - 8, EDGE + 112
    room = WIDTH - EDGE - left - 8
    kind = "Pinned" if trail.pinned else "Instruction" if trail.fact.kind == "instruction" else "Fact"
    name = evidence_words.name(trail.fact, trail.line, trail.source)
    canvas.box(EDGE, top, INNER, height, translucent(colour, 0.08))
    canvas.box(EDGE, top, 3, height, colour)
    canvas.text(kind, EDGE + 13, top + 6, 12, palette.muted)
    canvas.text(f"<b>{trail.status}</b>", EDGE + 13, top + 20, 19, colour)
    story = evidence_words.story(review.outcome.replay.session, trail)
    if review.outcome.specs and trail.status == "lost" and not trail.new:
        story += " The recording lost it too."
    size = next((size for size in (13, 12) if width_of(story, size) <= room), 11)
    first, *rest = wrapped(story, size, room)
    lines = [fitted(line, size, room) for line in (first, " ".join(rest)) if line]
    canvas.text(f"<b>{fitted(name, 14, room)}</b>", left, top + (2 if rest else 6), 14, palette.text)
    canvas.text("<br>".join(lines), left, top + (19 if rest else 27), size, palette.muted)
