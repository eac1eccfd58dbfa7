"""Lets a new tab draw its main chart before the rest of the page is sent.

The scripts for tables and for code take a browser longer to load than the chart takes to draw, and would come first.
"""

import streamlit as st

from ctxscope.dashboard import layout

_IS_PAINTED = "is-painted"


def is_pending() -> bool:
    """Without an address there is no browser to wait for."""
    return bool(st.context.url) and not st.session_state.get(_IS_PAINTED)


def stop_until_drawn() -> None:
    """Call it after the main chart. In a new tab it ends the run, and `assets/first_paint.js` starts the next."""
    if not is_pending():
        return
    watcher = st.components.v2.component("ctxscope_first_paint", js=layout.asset("first_paint.js"))
    watcher(key="script-first-paint", on_drawn_change=lambda: st.session_state.update({_IS_PAINTED: True}))
    st.stop()
