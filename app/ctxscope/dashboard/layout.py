"""The parts that every page is built from. They all take plain text and escape it, so transcript text is safe here.

Streamlit's own labels, captions and alerts read Markdown, which can fetch an image: pass those through `literal`.
"""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any, Literal

import pandas as pd  # never later: Plotly fails on a pandas that another tab's thread has half imported
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ctxscope.charts.theme import DARK, LIGHT, Palette
from ctxscope.dashboard import screen
from ctxscope.report.downloads import DOWNLOAD_SCRIPT, download_buttons
from ctxscope.text import labels
from ctxscope.text.key_figures import KeyFigure
from ctxscope.text.plain_text import plain
from ctxscope_ingest.errors import CtxscopeError
from ctxscope_ingest.options import Progress

ASSETS = Path(__file__).with_name("assets")
SHARE_SAFE = "share-safe"
"""The key of the switch."""
SHOWN_IN_FULL = "shown-in-full"
"""The session state has this key while the browser shows the finished page from an earlier run."""
HIDDEN_BUG = "This is a fault in ctxscope. Switch off Share-safe, or look at the terminal, for the details."

_HIDDEN_ERROR = "That did not work. The reason may quote private text, so switch off Share-safe to read it."
_MAX_TEXT = 100_000
_ROW_HEIGHT = 32
_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_TONES: dict[str | None, Literal["green", "red", "off"]] = {"good": "green", "bad": "red"}
_PLOTLY_CONFIG = {"displayModeBar": False, "showTips": False, "doubleClick": "reset", "showSendToCloud": False}


def palette() -> Palette:
    """The browser's light or dark theme, and the room that its width leaves for charts."""
    seen = screen.current()
    return replace(DARK if seen.is_dark else LIGHT, room=seen.room)


def install_assets() -> None:
    names = ("surface", "text", "muted", "grid", "accent", "good", "bad", "caution")
    colours = "".join(f"--cs-{name}:light-dark({getattr(LIGHT, name)},{getattr(DARK, name)});" for name in names)
    st.html(f"<style>:root{{{colours}}}</style>")
    st.html(f'<span class="cs-assets"></span><script>{DOWNLOAD_SCRIPT}</script>', unsafe_allow_javascript=True)
    screen.watch()


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def literal(text: str) -> str:
    """Plain text for a Streamlit label or anything else that reads Markdown."""
    return _PUNCTUATION.sub(r"\\\1", " ".join(text.split()))


def answer(sentence: str, detail: str = "") -> None:
    """The sentence that a page opens with."""
    st.html(f'<h1 class="cs-answer">{escape(sentence)}</h1>{_detail(detail)}')


def section(title: str, detail: str = "") -> None:
    st.html(f'<h2 class="cs-section">{escape(title)}</h2>{_detail(detail)}')


def text(body: str) -> None:
    st.html(f'<p class="cs-text">{escape(body)}</p>')


def note(body: str) -> None:
    """Small print."""
    st.html(f'<p class="cs-note">{escape(body)}</p>')


def notice(body: str, tone: Literal["info", "warning", "error"] = "info") -> None:
    role = "alert" if tone == "error" else "note"
    st.html(f'<p class="cs-notice cs-{tone}" role="{role}">{escape(body)}</p>')


def empty(title: str, detail: str = "") -> None:
    """Stands where there is nothing to show, and says why."""
    st.html(f'<div class="cs-empty"><strong>{escape(title)}</strong>{_detail(detail)}</div>')


def transcript_text(body: str, height: int | Literal["content"] = "content") -> None:
    """In a fixed-width font, with a copy button. Control codes are left out, since it may be pasted into a terminal."""
    st.code(
        plain(body[:_MAX_TEXT].replace("\r\n", "\n"), keep_lines=True), language=None, wrap_lines=True, height=height
    )
    if len(body) > _MAX_TEXT:
        note(f"The first {labels.count(_MAX_TEXT)} of {labels.count(len(body))} characters.")


def card(key: str, **container: Any) -> DeltaGenerator:
    return st.container(key=f"card-{key}", **container)


def key_figures(figures: Sequence[KeyFigure], key: str = "page") -> DeltaGenerator:
    """Returns the row, to which `key_figure` can add one that takes longer."""
    row = st.container(horizontal=True, gap=None, key=f"figures-{key}")
    for figure in figures:
        key_figure(figure, row)
    return row


def key_figure(figure: KeyFigure, row: DeltaGenerator) -> None:
    row.metric(
        literal(figure.label),
        literal(figure.value),
        literal(figure.note) or None,
        delta_color=_TONES.get(figure.tone, "off"),
        delta_arrow="off",
        help=literal(figure.help),
    )


def chart(figure: go.Figure, key: str, on_click: Callable[[dict[str, Any]], None] | None = None) -> None:
    """A figure from `theme.new_figure`, with buttons that save it at slide size. `on_click` gets the clicked point."""

    def clicked() -> None:
        points = st.session_state[key]["selection"]["points"]
        if on_click and points:
            on_click(points[0])

    with st.container(key=f"chart-{key}", gap=None):
        st.plotly_chart(
            figure,
            key=key,
            width=figure.layout.width or "stretch",
            theme=None,
            config=_PLOTLY_CONFIG,
            on_select=clicked if on_click else "ignore",
            selection_mode="points",
            alt=(figure.layout.meta or {}).get("title"),
        )
        st.html(download_buttons(figure, key))


def clickable_table(table: pd.DataFrame, key: str, columns: Mapping[str, Any], max_height: int) -> int | None:
    """Returns the position of the row in which the user clicked. Cells are shown as they are, never as Markdown."""
    picked = st.dataframe(
        table, key=key, on_select="rerun", selection_mode="single-cell", **_table_look(table, columns, max_height)
    )
    cells = picked["selection"].get("cells")
    return cells[0][0] if cells and cells[0][0] < len(table) else None


def openable_table(table: pd.DataFrame, key: str, columns: Mapping[str, Any], max_height: int) -> int | None:
    """For rows that lead off the page. Each has a button, since sorting a table also selects its first cell."""
    buttons = st.column_config.ButtonColumn("", width=64, key=f"{key}-open")
    look = _table_look(table, {**columns, "Open": buttons}, max_height)
    st.dataframe(table.assign(Open="Open"), key=key, column_order=["Open", *table.columns], **look)
    click = st.session_state.get(f"{key}-open")
    return click["row"] if click and click["row"] < len(table) else None


def _table_look(table: pd.DataFrame, columns: Mapping[str, Any], max_height: int) -> dict[str, Any]:
    return {
        "height": min(max_height, _ROW_HEIGHT * (len(table) + 1) + 5),
        "row_height": _ROW_HEIGHT,
        "hide_index": True,
        "placeholder": "–",
        "column_config": columns,
    }


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar that shows while the block runs."""
    slot = st.empty()

    def report(share: float, doing: str) -> None:
        slot.progress(min(max(share, 0.0), 1.0), None if st.session_state.get(SHARE_SAFE) else literal(doing))

    try:
        yield report
    finally:
        slot.empty()


@contextmanager
def errors_shown() -> Iterator[None]:
    """Shows an error that the user can act on in place of the rest of the block. A bug keeps its traceback.

    In share-safe mode that goes to the terminal alone: it names local paths, and may quote the transcript.
    """
    try:
        yield
    except CtxscopeError as error:
        notice(_HIDDEN_ERROR if st.session_state.get(SHARE_SAFE) else str(error), "error")
    except Exception:
        if not st.session_state.get(SHARE_SAFE):
            raise
        traceback.print_exc()
        notice(HIDDEN_BUG, "error")


def _detail(detail: str) -> str:
    return f'<p class="cs-detail">{escape(detail)}</p>' if detail else ""
