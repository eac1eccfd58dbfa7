"""What both cards are drawn with: text and boxes placed in pixels, and text cut or wrapped to fit."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

from ctxscope.charts.theme import EDGE, Palette, annotate, literal, text_width

WIDTH, HEIGHT = 1024, 576
"""Smaller than a slide, and enlarged when saved, so that its smallest label reads from the back of the room."""

INNER = WIDTH - 2 * EDGE

_CUT_NUMBER = re.compile(r"\d[\d,.]*…$")
_TITLE_SIZES = range(28, 19, -1)
_FOOTER_LENGTH = 184
_DOT = "  ·  "


@dataclass(frozen=True, slots=True)
class Canvas:
    """Places things in pixels from the card's top left corner."""

    figure: go.Figure
    palette: Palette

    def text(self, markup: str, x: float, y: float, size: float, colour: str, **style: Any) -> None:
        margin = self.figure.layout.margin
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xshift": x - margin.l, "yshift": margin.t - y}
        look = {"xanchor": "left", "yanchor": "top", "align": "left", "font": {"size": size, "color": colour}}
        annotate(self.figure, [{"text": markup, **place, **look, **style}])

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        margin = self.figure.layout.margin
        frame = {"xref": "paper", "yref": "paper", "xanchor": 0, "yanchor": 1}
        left, top = x - margin.l, margin.t - y
        frame |= {"xsizemode": "pixel", "ysizemode": "pixel"}
        corners = {"x0": left, "x1": left + width, "y0": top - height, "y1": top}
        self.figure.add_shape(type="rect", fillcolor=colour, line_width=0, layer="below", **frame, **corners)


def draw_title(canvas: Canvas, title: str, subtitle: str, subtitle_size: int = 14) -> None:
    """A title that is too long for one line takes the subtitle's place too."""
    title, palette = " ".join(title.split()), canvas.palette
    size = next((size for size in _TITLE_SIZES if width_of(title, size) <= INNER), None)
    if size:
        canvas.text(f"<b>{literal(title, len(title))}</b>", EDGE, 46 - 1.2 * size, size, palette.text)
        # Part of a number would read as another number.
        canvas.text(
            _CUT_NUMBER.sub("…", fitted(subtitle, subtitle_size, INNER)), EDGE, 51, subtitle_size, palette.muted
        )
        return
    size = _TITLE_SIZES[-1]
    cut = _characters_in(title, size, INNER)
    cut = title.rfind(" ", cut // 2, cut) + 1 or cut
    lines = literal(title[:cut], cut), fitted(title[cut:], size, INNER)
    canvas.text(f"<b>{'<br>'.join(lines)}</b>", EDGE, 16, size, palette.text)


def one_line(parts: Sequence[str]) -> str:
    """A signed footer. Give the parts that matter most first, since those that do not fit are left out."""
    line = ""
    for part in filter(None, parts):
        if len(longer := f"{line}{part}{_DOT}") + len("ctxscope") <= _FOOTER_LENGTH:
            line = longer
    return f"{line}ctxscope"


def wrapped(text: str, size: float, pixels: float) -> list[str]:
    """As few lines of plain text as fit."""
    tries = (textwrap.wrap(text, length, break_on_hyphens=False) for length in range(int(2.4 * pixels / size), 0, -1))
    return next(lines for lines in tries if all(width_of(line, size) <= pixels for line in lines))


def width_of(text: str, size: float) -> float:
    """Closer than `text_width`, which would leave a large title well short of the line."""
    narrow, wide = sum(map(text.count, " ,.:;'|ijlt()")), sum(letter.isupper() or letter in "mw%@" for letter in text)
    return (text_width(text, 1) - 0.26 * narrow + 0.24 * wide) * size


def _characters_in(text: str, size: float, pixels: float) -> int:
    return max(length for length in range(1, min(len(text), 400) + 2) if width_of(text[:length], size) <= pixels)


def fitted(text: str, size: float, pixels: float) -> str:
    line = " ".join(text[:2_000].split())
    return literal(line, _characters_in(line, size, pixels))


def verbatim(text: str) -> str:
    return literal(text) + " " * text.endswith(" ")
