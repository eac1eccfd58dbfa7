"""The Follow switch in the session bar, and the notice that the session's file has changed.

`assets/follow.js` asks every two seconds, unless the user is in the middle of something. Only this fragment runs then,
so the page is drawn again only when there is something new to show.
"""

import streamlit as st

from ctxscope.dashboard import layout, opening, state
from ctxscope.dashboard.fragments import is_fragment_run

_SWITCH = "follow"
_HELP = "Shows each new call as the agent writes it. Your call, zoom, scenario, pins and dismissals stay."
_UPDATE_HELP = "The session's files have changed since they were read. Your choices stay."
_DISCARDS_TEXT = " The real text of the simulated summaries is discarded, so following waits for this click."


def render() -> None:
    """Draws nothing for an upload or a sample, which cannot change."""
    if state.current().following:
        with st.container(width="content"):
            _controls()


@st.fragment
def _controls() -> None:
    current = state.current()
    if not (current.private and (following := current.following)):
        return
    has_real_text = current.private.choices.adopted is not None
    is_automatic = following.is_on and not has_real_text
    # A run of the whole page may be answering a click, which must act on the session that the user saw.
    if is_fragment_run():
        following.has_changed = following.follower.has_changed()
        if following.has_changed and is_automatic:
            _take_up()
    timer = st.components.v2.component("ctxscope_follow", js=layout.asset("follow.js"))
    timer(key="script-follow", data={"isOn": following.is_on}, on_tick_change=lambda: None)
    with st.container(horizontal=True, vertical_alignment="center", width="content", wrap=False):
        with st.container(horizontal=True, width="content", key="file-state"):
            if following.has_changed and not is_automatic:
                label, explained = ":orange[:material/refresh: File changed: update]", _UPDATE_HELP
                if st.button(label, type="tertiary", key="update", help=explained + _DISCARDS_TEXT * has_real_text):
                    _take_up()
            elif following.failure:
                _show_failure(following.failure)
        st.session_state[_SWITCH] = following.is_on
        st.toggle("Follow", key=_SWITCH, on_change=_flip, help=_HELP)


def _take_up() -> None:
    if opening.take_up_changes():
        st.rerun()


def _show_failure(failure: str) -> None:
    with st.popover(":orange[:material/warning: File cannot be read]", type="tertiary"):
        if not state.current().share_safe:
            layout.text(failure)
        layout.note("The page shows the session as it was last read.")


def _flip() -> None:
    if following := state.current().following:
        following.is_on = st.session_state[_SWITCH]
        if not following.is_on:
            following.follower.release()
