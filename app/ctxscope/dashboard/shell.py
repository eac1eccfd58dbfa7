"""What surrounds every page: navigation, the session bar, the URL, and the one place where errors are shown."""

import streamlit as st

from ctxscope.collector import collect_ahead
from ctxscope.dashboard import launch, layout, navigation, opening, state
from ctxscope.dashboard.widgets import download, first_paint, session_bar, share_switch, zoomable

_WITHOUT_SESSION_BAR = {"", "open", "sessions"}


def run() -> None:
    st.set_page_config(page_icon=layout.asset("icon.svg"), layout="wide")
    st.logo(layout.asset("logo.svg").replace("currentColor", layout.palette().text))
    layout.install_assets()
    download.install()
    # Streamlit's default page has no URL of its own, so it only forwards to one that has.
    root = st.Page(_forward, title="ctxscope", default=True, visibility="hidden")
    page = st.navigation([root, *map(navigation.page, navigation.PAGES)], position="top")
    st.set_page_config(page_title=f"{page.title} · ctxscope")
    share_switch.render()
    if st.session_state.get(layout.SHOWN_IN_FULL) != (page.url_path, state.current().opened):
        st.session_state.pop(layout.SHOWN_IN_FULL, None)
    # Always there, so that the page's own elements keep their place whether or not it holds anything.
    with st.container(key="start"):
        started = _start() if state.is_starting() else True
        _say_if_forgotten()
    state.current().starting = False
    zoomable.keep_zooms()
    if started:
        state.write_url()  # a change of page empties the query, and a reload may come before the page is drawn
    if page is root and not started:
        _offer_a_session()
        return
    with layout.errors_shown():
        if page.url_path not in _WITHOUT_SESSION_BAR and state.current().private:
            session_bar.render(with_tables=page.url_path != "timeline" or not first_paint.is_pending())
        try:
            page.run()
        except state.NoSessionError:
            _offer_a_session()
    st.session_state[layout.SHOWN_IN_FULL] = page.url_path, state.current().opened
    share_switch.note_finished()
    state.write_url()
    collect_ahead()


def _start() -> bool:
    """Takes up what the tab showed before a reload, or what the link or the command line names. False is a failure."""
    current = state.current()
    with layout.errors_shown():
        if current.private:
            opening.read_again_if_changed()
        elif launch.ARGUMENTS.paths and not current.offer and "sample" not in st.query_params:
            opening.open_paths(launch.ARGUMENTS.paths)
            if launch.ARGUMENTS.thread and state.current().private:
                state.choose_thread(launch.ARGUMENTS.thread)
        state.read_url()
        return True
    return False


def _say_if_forgotten() -> None:
    current = state.current()
    if not current.was_forgotten:
        return
    instead = "This is what the server was started with." if current.private else "Open it again."
    with st.container(horizontal=True, vertical_alignment="center"):
        layout.notice(
            f"What this tab showed is gone: it was closed too long, or the server restarted. {instead}", "warning"
        )
        st.button("OK", key="forgotten", on_click=lambda: setattr(state.current(), "was_forgotten", False))


def _forward() -> None:
    navigation.go("timeline" if state.current().private else "open")


def _offer_a_session() -> None:
    layout.empty("No session is open", "Open a transcript of your own, or look around in a sample first.")
    with st.container(horizontal=True, horizontal_alignment="center"):
        if st.button("Open a transcript", type="primary"):
            navigation.go("open")
        if st.button("Use a sample"):
            state.open_sample(opening.FIRST_SAMPLE)
            st.rerun()
