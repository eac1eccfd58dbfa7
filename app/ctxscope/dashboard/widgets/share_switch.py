"""The one switch that makes every page and export share-safe. `state.workspace()` does the work."""

import streamlit as st

from ctxscope.dashboard import layout, state

_MAY_SHOW_PRIVATE = "may-show-private"
_UPLOADED_NAMES = '[data-testid="stFileChipName"]'
"""The browser lists a file by its name while it is uploaded, before the server knows of it."""
_LEFT_OVER = '[data-stale="true"]:not(.st-key-share-safe)'
"""What an earlier run drew, which stays on the screen until this one replaces it."""
_HELP = (
    "Hides all text, paths, commands, titles and private names on every page and in every download, behind labels "
    "such as “file 3”. The figures stay the same."
)


def render() -> None:
    st.session_state[layout.SHARE_SAFE] = state.current().share_safe
    st.toggle("Share-safe", key=layout.SHARE_SAFE, on_change=_flip, help=_HELP)
    hidden = [".cs-assets"]
    if not state.current().share_safe:
        st.session_state[_MAY_SHOW_PRIVATE] = True
    else:
        hidden += [_UPLOADED_NAMES, _LEFT_OVER] if st.session_state.get(_MAY_SHOW_PRIVATE) else [_UPLOADED_NAMES]
    # A fixed rule that looked for the switch would make the browser restyle the whole page at every change.
    st.html(f"<style>{', '.join(hidden)} {{ visibility: hidden; }}</style>")


def note_finished() -> None:
    """Call it once the whole page is drawn."""
    st.session_state[_MAY_SHOW_PRIVATE] = not state.current().share_safe


def hides(what: str) -> bool:
    """For what has no share-safe form. While the switch is on, a notice stands in its place."""
    if state.current().share_safe:
        layout.empty(f"{what} is hidden", "It may be private. Switch off Share-safe, at the top, to see it.")
    return state.current().share_safe


def _flip() -> None:
    current = state.current()
    current.share_safe = st.session_state[layout.SHARE_SAFE]
    current.opened += 1  # widgets remember what was typed or chosen in them
