"""Clicks anywhere on a chart, and the arrow keys. Plotly's own selection reports only clicks near a drawn point."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from ctxscope.charts.axis import CallAxis
from ctxscope.dashboard import layout, state
from ctxscope.dashboard.fragments import draw_whole_page


def choose_calls(call: int, last: int, chart: str | None = None, axis: CallAxis | None = None) -> None:
    """The arrow keys step from `call`. On the chart with the key `chart`, it is shaded and a click chooses another."""
    edges = None if axis is None or axis.whole_numbers else axis.edges.tolist()
    _listen("calls", {"call": call, "last": last, "chart": chart, "edges": edges}, state.choose_call)


def choose_rows(chart: str, rows: Sequence[str | None], on_click: Callable[[str], None]) -> None:
    """`rows` has a name for each whole number of the y axis from zero, or None where a click does nothing."""
    _listen("rows", {"chart": chart, "rows": list(rows)}, on_click)


def _listen(name: str, data: dict[str, Any], on_choice: Callable[[Any], None]) -> None:
    key, answered = f"script-{name}", f"answered-{name}"

    def chosen() -> None:
        if asked := st.session_state[key].get("asked"):
            on_choice(asked["value"])
            st.session_state[answered] = asked["at"]
            draw_whole_page()

    listener = st.components.v2.component("ctxscope_pointer", js=layout.asset("pointer.js"))
    listener(key=key, data={**data, "name": name, "answered": st.session_state.get(answered)}, on_asked_change=chosen)
