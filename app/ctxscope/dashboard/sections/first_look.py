"""What a page can show before all the evidence is checked. It never says of the whole session that nothing is lost."""

from dataclasses import replace
from functools import partial

import streamlit as st

from ctxscope.analysis.evidence_rows import rows_for
from ctxscope.analysis.outcome import UncheckedOutcome
from ctxscope.charts.evidence import lifelines_figure
from ctxscope.charts.what_if import unchecked_figure
from ctxscope.dashboard import layout, state
from ctxscope.dashboard.widgets import zoomable
from ctxscope.privacy.share_safe import ShareSafe
from ctxscope.report.card import card_figure
from ctxscope.report.review import FirstReview
from ctxscope.text import glossary
from ctxscope.text.evidence import beginning_headline, first_calls
from ctxscope.text.key_figures import still_open
from ctxscope.text.outcome import recorded_headline, size_figures, unchecked_headline
from ctxscope.workspace import Workspace


def is_needed(workspace: Workspace) -> bool:
    """Once the text has been searched, a scenario is checked so quickly that a first look would only flicker."""
    if not workspace.specs:
        return not workspace.has_recommendation
    return not (workspace.private if isinstance(workspace, ShareSafe) else workspace).recording.evidence.is_indexed


def render_what_if(height: int, width: int) -> None:
    workspace = state.workspace()
    replay = workspace.replay()
    if workspace.specs:
        layout.answer(unchecked_headline(replay), "Checking what it would lose, and what that would cost…")
        sizes = size_figures(UncheckedOutcome(replay))
        layout.key_figures([still_open("Cost"), *sizes, still_open(glossary.NEEDED_BUT_GONE.name)], "first-look")
    else:
        layout.answer(recorded_headline(replay), "Trying other settings, to recommend one…")
    zoomable.chart(partial(unchecked_figure, replay, height=height, width=width), "first-look")


def render_evidence() -> None:
    """The first calls of a long session. Share-safe mode waits, since its labels belong to the whole session."""
    workspace = state.workspace()
    if _is_redraw() or workspace.is_share_safe or not (first := workspace.beginning()):
        return
    outcome = first.evaluate()
    if trails := rows_for(outcome.trace, "Highlights"):
        covered = first_calls(first.recording.session, workspace.recording.session)
        layout.answer(beginning_headline(outcome, covered), "Following the evidence through the rest…")
        title = f"Not finished yet: only {covered}"
        layout.chart(lifelines_figure(outcome.replay, trails, layout.palette(), title=title), "first-look")


def render_card() -> None:
    if not _is_redraw() and is_needed((review := FirstReview(state.workspace())).workspace):
        layout.chart(card_figure(review, replace(layout.palette(), draws_every_call=False)), "first-look")


def _is_redraw() -> bool:
    """The finished page of a moment ago says more, as when a followed session has grown by a call."""
    return layout.SHOWN_IN_FULL in st.session_state
