"""The size and theme of the user's browser. Streamlit does not draw a page again when they change, so this does."""

import re
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from ctxscope.dashboard.fragments import draw_whole_page

FULL_WIDTH = 1440
"""The browser's width for which pages state the widths of their charts."""

_SCRIPT = (Path(__file__).with_name("assets") / "screen.js").read_text(encoding="utf-8")
_KEY, _WATCHER = "screen", "script-screen"
_LEAST_WIDTH = 896
_SHORT_BELOW = 860
_WIDTH_STEP = 32
_MARGINS = 80


@dataclass(frozen=True, slots=True)
class Screen:
    width: int = FULL_WIDTH
    is_short: bool = False
    theme: str | None = None
    """None until the browser has reported a change."""

    @property
    def is_dark(self) -> bool:
        return (self.theme or st.context.theme.type) == "dark"

    @property
    def room(self) -> float:
        """The page's width as a share of its full width."""
        return (max(self.width, _LEAST_WIDTH) - _MARGINS) / (FULL_WIDTH - _MARGINS)


def current() -> Screen:
    screen: Screen = st.session_state.get(_KEY) or _at_arrival()
    return screen


def _at_arrival() -> Screen:
    """From the cookie that `assets/size.js` sets before the page connects."""
    size = re.fullmatch(r"(\d{1,5})x(\d{1,5})", str(st.context.cookies.get("ctxscope-size")))
    if not size:
        return Screen()
    return Screen(min(int(size[1]) // _WIDTH_STEP * _WIDTH_STEP, FULL_WIDTH), int(size[2]) < _SHORT_BELOW)


def watch() -> None:
    """Call it once on every page."""
    screen = current()
    drawn_for = {"width": screen.width, "short": screen.is_short, "theme": "dark" if screen.is_dark else "light"}
    watcher = st.components.v2.component("ctxscope_screen", js=_SCRIPT)
    bounds = {"fullWidth": FULL_WIDTH, "widthStep": _WIDTH_STEP, "shortBelow": _SHORT_BELOW}
    watcher(key=_WATCHER, data=drawn_for | bounds, on_seen_change=_remember)


def _remember() -> None:
    if seen := st.session_state[_WATCHER].get("seen"):
        st.session_state[_KEY] = Screen(seen["width"], seen["short"], seen["theme"])
        draw_whole_page()
