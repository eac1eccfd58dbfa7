"""The line above every page: which session this is, its threads, what was skipped, and the user's assumptions."""

from html import escape

import streamlit as st

from ctxscope.analysis.summary import main_model
from ctxscope.dashboard import layout, navigation, opening, state
from ctxscope.dashboard.widgets import assumptions, choice, follow, price_offer, uploader
from ctxscope.text import labels, scope
from ctxscope.text.bill import all_warnings
from ctxscope.text.gaps import gaps_note
from ctxscope.text.warnings import group_warnings
from ctxscope_ingest.model import Session, Thread

_ALL = ""
"""In the thread list, every conversation."""
_MAX_WARNINGS = 50


def render(*, with_tables: bool) -> None:
    session = state.run().session
    with st.container(horizontal=True, vertical_alignment="center", key="session-bar"):
        st.html(_identity(session))
        _thread_picker()
        _gaps(session)
        _mapping()
        _warnings()
        price_offer.render()
        follow.render()
        with st.popover("Assumptions", icon=":material/tune:", type="tertiary"), layout.errors_shown():
            assumptions.form(session, with_tools=with_tables)
    with st.container(key="session-notes", gap="xsmall"):
        if notes := " ".join(filter(None, [scope.note(session), *_missing_ends(session)])):
            layout.notice(notes)
        assumptions.question(session)


def _missing_ends(session: Session) -> list[str]:
    notes = []
    if any(thread.begins_midway for thread in (session.main, *scope.conversations(session))):
        notes.append("This log begins in mid-conversation: earlier calls are not counted.")
    following = state.current().following
    # A running agent is often in the middle of a line, and a notice that came and went would move the page.
    if "end" in session.gaps and not (following and following.is_on):
        notes.append("This log is cut off in the middle of a record: whatever came after is missing.")
    return notes


def _mapping() -> None:
    if opening.can_be_mapped_again() and st.button("Field mapping", icon=":material/edit:", type="tertiary"):
        opening.offer_mapping_again()
        navigation.go("open")


def _gaps(session: Session) -> None:
    if not session.gaps:
        return
    missing = len(session.missing_subagents)
    label = f"{labels.plural(missing, 'sub-agent')} not included" if missing else "Some calls may be missing"
    with st.popover(f":orange[:material/warning: {label}]", type="tertiary"), layout.errors_shown():
        layout.text(gaps_note(session))
        if not {"subagents", "subagent_calls"}.intersection(session.gaps):
            return
        layout.note("Claude Code keeps them in a folder beside the transcript, with the same name. Add it here.")
        if uploader.render("subagent-files", opening.add_sources):
            st.rerun()


def _identity(session: Session) -> str:
    assumed = session.overrides.model
    chips = [
        session.format,
        f"{assumed} (assumed)" if assumed else main_model(session.main),
        _calls(session),
        "scripted" if session.scripted else None,
    ]
    title = escape(labels.shorten(session.title or session.name, 80))
    spans = "".join(f'<span class="cs-chip">{escape(labels.shorten(chip, 40))}</span>' for chip in chips if chip)
    if window := session.overrides.window:
        spans += f'<span class="cs-chip cs-caution">{labels.short(window)} window (assumed)</span>'
    if session.overrides.price_file:
        spans += '<span class="cs-chip">your price file</span>'
    return f'<div class="cs-session"><strong>{title}</strong>{spans}</div>'


def _calls(session: Session) -> str:
    several = scope.of_totals(session)
    calls = sum(len(thread.calls) for thread in (scope.conversations(session) if several else [session.main]))
    return labels.plural(calls, "call") + (f" in {several}" if several else "")


def _thread_picker() -> None:
    workspace = state.workspace()
    threads = workspace.whole.session.threads_by_id
    if len(threads) < 2:
        return
    names = {thread.id: _thread_name(number, thread) for number, thread in enumerate(threads.values(), 1)}
    if every := scope.of_totals(workspace.whole.session):
        names = {_ALL: every.capitalize(), **names}
    key = choice.key_for(state.widget_key("thread"), list(names.values()))
    st.selectbox(
        "Thread",
        list(names),
        index=list(names).index(workspace.thread) if workspace.thread in names else 0,
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: state.choose_thread(st.session_state[key] or None),
        label_visibility="collapsed",
        width=280,
    )


def _thread_name(number: int, thread: Thread) -> str:
    """Numbered, since a select box tells its options apart by their text."""
    return f"{number}. {labels.thread_label(thread)} ({labels.plural(len(thread.calls), 'call')})"


def _warnings() -> None:
    warnings = state.workspace().remember("warnings", lambda: all_warnings(state.run()))
    if not warnings:
        return
    sentences = state.workspace().remember("grouped warnings", lambda: group_warnings(warnings))
    label = f":orange[:material/warning:] {labels.plural(len(warnings), 'warning')}"
    with st.popover(label, type="tertiary"):
        layout.note("What was skipped, guessed or missing when this session was read and priced.")
        for sentence in sentences[:_MAX_WARNINGS]:
            layout.text(sentence)
        if len(sentences) > _MAX_WARNINGS:
            layout.note(f"And {len(sentences) - _MAX_WARNINGS:,} more.")
