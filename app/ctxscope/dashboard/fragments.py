"""Runs of a part of the page, which Streamlit calls a fragment."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx


def is_fragment_run() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def draw_whole_page() -> None:
    """The end of a callback whose request no click sends, such as that of an upload or of a resized window.

    Streamlit joins requests that come together. With a check for changes among them, it would run only that check.
    """
    if is_fragment_run():
        st.rerun()
