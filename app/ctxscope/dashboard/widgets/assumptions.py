"""What the user assumes where the log is silent. It holds for the whole tab, so it is named wherever it applies."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import get_args

import streamlit as st

from ctxscope.dashboard import layout, state
from ctxscope.text import labels
from ctxscope.text.tables import tools_table
from ctxscope_ingest.arguments import read_options
from ctxscope_ingest.model import Overrides, Session, ToolKind


def question(session: Session) -> None:
    """Asks whether what was assumed for an earlier session also holds for this one."""
    current = state.current()
    given = current.options.overrides
    if not current.inherits_assumptions or not (given.model or given.window):
        return
    assumed = _in_words(given.model and session.overrides.model, given.window)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        layout.notice(f"These figures assume {assumed}, as you set for an earlier session.", "warning")
        st.button("Keep", key="keep-assumptions", on_click=lambda: setattr(current, "inherits_assumptions", False))
        _offer_to_drop()


def label_for_scans() -> None:
    """For the Sessions page, which has no session bar."""
    current = state.current()
    given = current.options.overrides
    if given.model or given.window:
        model = given.model and ("one model" if current.share_safe else given.model)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            layout.notice(f"These figures assume {_in_words(model, given.window)} for every session.", "warning")
            _offer_to_drop()


def _in_words(model: str | None, window: int | None) -> str:
    parts = [model and f"the prices of {labels.shorten(model, 40)}", window and f"a window of {labels.short(window)}"]
    return " and ".join(part for part in parts if isinstance(part, str) and part)


def _offer_to_drop() -> None:
    if st.button("Use the log's own", key="drop-assumptions"):
        options = state.current().options
        state.change_options(replace(options, overrides=Overrides(price_file=options.overrides.price_file)))
        st.rerun()


def form(session: Session, *, with_tools: bool) -> None:
    options, reveal = state.current().options, state.current().reveal
    with st.form(state.widget_key("assumptions"), border=False, width=400):
        layout.note("Fill in what the log does not say. Leave a field empty to use the log's own value.")
        model = st.text_input(
            "Model",
            (options.overrides.model and session.overrides.model) or "",
            placeholder="Such as claude-sonnet-4-6",
            help="Prices every call as this model.",
        )
        window = st.text_input(
            "Window limit", str(options.overrides.window or ""), placeholder="Such as 200k or 1M", help="In tokens."
        )
        prices = st.file_uploader(
            "Price file", max_upload_size=5, help="Your own prices, for a model that is not in the built-in list."
        )
        kinds = _tool_kinds(session) if with_tools else {}
        if not st.form_submit_button("Apply", type="primary"):
            return
    price_file = _saved(prices.name, prices.getvalue()) if prices else options.overrides.price_file
    overrides = read_options(model=reveal(model.strip()), window=window.strip() or None, prices=price_file).overrides
    state.change_options(replace(options, overrides=overrides, tool_kinds={**options.tool_kinds, **kinds}))
    st.rerun()


def _tool_kinds(session: Session) -> dict[str, ToolKind]:
    """Only those that the user changed: a shell tool's kind otherwise depends on each command."""
    tools = state.workspace().remember("tools table", lambda: tools_table(session))
    if tools.empty:
        return {}
    with st.expander("What each tool does"):
        kind = st.column_config.SelectboxColumn(options=get_args(ToolKind), required=True)
        edited = st.data_editor(tools, hide_index=True, disabled=["Tool", "Calls"], column_config={"Kind": kind})
    changed = edited[edited["Kind"] != tools["Kind"]]
    return dict(zip(map(state.current().reveal, changed["Tool"]), changed["Kind"], strict=True))


def _saved(name: str, data: bytes) -> str:
    """Prices are read by path. The folder is private and goes when the tab's state does."""
    folder = tempfile.TemporaryDirectory(prefix="ctxscope-")
    state.current().kept.setdefault("price folders", []).append(folder)
    path = Path(folder.name, re.sub(r"[^\w.-]", "_", name).strip(".")[-60:] or "prices")
    path.write_bytes(data)
    return str(path)
