"""Zooming: a stack goes to the browser at screen resolution and gets every call on zoom, and a zoom is kept."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from ctxscope.charts.stack import is_thinned
from ctxscope.charts.theme import Palette
from ctxscope.dashboard import layout, screen, state

Draw = Callable[[Palette], go.Figure]

_PER_CALL = ("x", "x0", "dx", "y", "customdata", "text")


def chart(draw: Draw, key: str) -> None:
    figure = draw(replace(layout.palette(), draws_every_call=False))
    layout.chart(figure, key)
    if is_thinned(figure):
        _detail_on_zoom(draw, key)


def keep_zooms() -> None:
    """Once on every page, before its charts. They keep their zoom when the session grows or the screen changes."""
    current = state.current()
    version = f"{current.following and current.following.times_grown} {screen.current()}"
    # It is written into the page, because a script's own `data` can reach the script later than the new chart.
    st.html(f'<span class="cs-assets" data-opened="{current.opened}" data-version="{escape(version)}"></span>')
    st.components.v2.component("ctxscope_keep_zoom", js=layout.asset("keep_zoom.js"))(key="script-keep-zoom")


@st.fragment
def _detail_on_zoom(draw: Draw, key: str) -> None:
    """`assets/zoom.js` puts the calls into the chart as it stands, because a new figure would lose the zoom."""
    asked = f"zoomed-{key}"
    traces = _traces(draw(layout.palette())) if st.session_state.pop(asked, False) else None
    listener = st.components.v2.component("ctxscope_zoom", js=layout.asset("zoom.js"))
    listener(
        key=f"script-zoom-{key}",
        data={"chart": key, "traces": traces},
        on_zoomed_change=lambda: st.session_state.update({asked: True}),
    )


def _traces(figure: go.Figure) -> dict[int, dict[str, Any]]:
    """By its place in the figure, the values of each trace that may have been thinned."""
    return {
        place: {name: np.asarray(trace[name]).tolist() for name in _PER_CALL}
        for place, trace in enumerate(figure.data)
        if trace.type == "scatter"
    }
