"""What a page can show before all the evidence is checked. It never says of the whole session that nothing is lost."""

from dataclasses import replace
from functools import partial

from ctxscope.analysis.evidence_rows import rows_for
from ctxscope.charts.evidence import lifelines_figure
from ctxscope.charts.what_if import unchecked_figure
from ctxscope.dashboard import layout, state
from ctxscope.dashboard.widgets import zoomable
from ctxscope.report.card import card_figure
from ctxscope.report.review import FirstReview
from ctxscope.text import glossary
from ctxscope.text.evidence import beginning_headline
from ctxscope.text.key_figures import KeyFigure
from ctxscope.text.outcome import recorded_headline, unchecked_headline


def is_needed() -> bool:
    """Once the text has been searched, a scenario is checked so quickly that a first look would only flicker."""
    workspace, private = state.workspace(), state.current().private
    if not workspace.specs:
        return not workspace.has_recommendation
    return not (private and private.recording.evidence.is_indexed)


def render_what_if(height: int, width: int) -> None:
    workspace = state.workspace()
    replay = workspace.replay()
    if workspace.specs:
        layout.answer(unchecked_headline(replay), "Checking what it would lose, and what that would cost…")
        labels = "Cost", glossary.TOTAL_INPUT.name, glossary.PEAK.name, glossary.NEEDED_BUT_GONE.name
        layout.key_figures([KeyFigure(label, "…", note="being worked out") for label in labels], "first-look")
    else:
        layout.answer(recorded_headline(replay), "Trying other settings, to recommend one…")
    zoomable.chart(partial(unchecked_figure, replay, height=height, width=width), "first-look")


def render_evidence() -> None:
    """The first calls of a long session. Share-safe mode waits, since its labels belong to the whole session."""
    workspace = state.workspace()
    if workspace.is_share_safe or not (first := workspace.beginning()):
        return
    outcome = first.evaluate()
    if trails := rows_for(outcome.trace, "Highlights"):
        calls = len(workspace.recording.session.main.calls)
        layout.answer(beginning_headline(outcome, calls), "Following the evidence through the rest…")
        layout.chart(lifelines_figure(outcome.replay, trails, layout.palette()), "first-look")


def render_card() -> None:
    palette = replace(layout.palette(), draws_every_call=False)
    layout.chart(card_figure(FirstReview(state.workspace()), palette), "first-look")
