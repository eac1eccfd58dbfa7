"""Report: the picture for the design review, and the files that go with it."""

from functools import partial

import streamlit as st

from ctxscope.analysis.comparison import AS_RECORDED
from ctxscope.dashboard import layout, navigation, state
from ctxscope.dashboard.sections import first_look, scenario_table
from ctxscope.dashboard.widgets import download
from ctxscope.report.canvas import WIDTH
from ctxscope.report.card import card_figure
from ctxscope.report.exports import EXPORTS
from ctxscope.report.review import Review

_TITLE = "report-title"


def render() -> None:
    layout.answer("One picture for the design review, and the files that go with it.")
    place = st.empty()
    with place.container(width=WIDTH + 2, gap="xsmall"):
        first_look.render_card()
        with st.spinner("Checking the scenario" if state.workspace().specs else "Looking for a setting to recommend"):
            review = Review(state.workspace())
            _ = review.decision  # it may take a search, which the spinner should cover
    place.empty()
    with st.container(horizontal=True):
        with st.container(width=WIDTH + 2, gap="xsmall"):
            review.own_title = _title(review.stated_result)
            layout.chart(card_figure(review, layout.palette()), "card")
        with layout.card("exports", gap="xsmall"):
            _scenario(review.outcome.specs)
            _downloads(review)


def _title(stated: str) -> str:
    """An edit belongs to its session, thread and scenario, so it never stands over other figures."""
    private = state.current().private or state.workspace()
    session = private.whole.session
    subject = session.name, session.session_id, private.thread, private.specs
    edits = state.current().kept.setdefault("report titles", {})
    st.session_state[_TITLE] = edits.get(subject) or stated
    return st.text_input(
        "Title",
        key=_TITLE,
        on_change=lambda: edits.update({subject: st.session_state[_TITLE]}),
        icon=":material/edit:",
        label_visibility="collapsed",
    )


def _scenario(specs: tuple[str, ...]) -> None:
    st.html('<strong class="cs-controls-title">Scenario</strong>')
    key = state.widget_key("report-scenario")
    named = {scenario.name: scenario.specs for scenario in (AS_RECORDED, *scenario_table.named_scenarios())}
    st.session_state[key] = next((name for name in named if set(named[name]) == set(specs)), None)
    st.selectbox(
        "Scenario",
        list(named),
        index=None,
        key=key,
        placeholder="Your own, from What if",
        on_change=lambda: setattr(state.workspace(), "specs", named.get(st.session_state[key], ())),
        label_visibility="collapsed",
    )
    st.page_link(navigation.page("what-if"), label=":primary[Adjust it on What if]")


def _downloads(review: Review) -> None:
    st.html('<strong class="cs-controls-title">Files</strong>')
    for export in EXPORTS:
        if not export.needs_browser:
            with st.container(gap="xxsmall"):
                download.button(
                    export.title,
                    partial(export.write, review),
                    f"ctxscope-report{export.suffix}",
                    key=export.title,
                    mime=export.mime,
                    help=layout.literal(export.text_included(review)),
                    icon=":material/download:",
                    width="stretch",
                )
                layout.note(export.purpose)
    if review.is_share_safe:
        layout.notice("Share-safe: the card and the files hold no text, path or private name, only your title.")
    else:
        layout.notice(
            "These quote the transcript, with likely secrets masked. Switch on Share-safe to leave all text out.",
            "warning",
        )


if __name__ == "__main__":
    render()
