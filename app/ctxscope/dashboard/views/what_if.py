"""The What if page."""

from functools import partial

import plotly.graph_objects as go
import streamlit as st

from ctxscope.analysis.outcome import Outcome
from ctxscope.charts.scenarios import spending_figure
from ctxscope.charts.theme import Palette
from ctxscope.charts.what_if import outcome_figure
from ctxscope.dashboard import layout, navigation, state
from ctxscope.dashboard.sections import first_look, real_summary, scenario_table, strategy_controls, tuning_tools
from ctxscope.dashboard.widgets import pins, zoomable
from ctxscope.dashboard.widgets.recommendation import choose_bound, show_config, show_reasons
from ctxscope.evidence.trails import Trail
from ctxscope.replay.scenarios import scenario_name
from ctxscope.replay.settings import availability, export
from ctxscope.text import glossary, labels, recommended
from ctxscope.text.gaps import at_least, gaps_note
from ctxscope.text.key_figures import KeyFigure, tone_of
from ctxscope.text.outcome import FROZEN_ACTIONS, cost_basis, headline, moved, size_figures

_CONTROLS_WIDTH = 300
_CHART_WIDTH, _CHART_HEIGHT = 1030, 470
_LOSSES_SHOWN = 5
_TOOLS = {
    "Compare scenarios": scenario_table.render,
    "Find the cheapest": tuning_tools.render_optimizer,
    "Sweep a parameter": tuning_tools.render_sweep,
    "Export settings": tuning_tools.render_export,
}


def render() -> None:
    with st.container(horizontal=True, key="workbench", wrap=False):
        with layout.card("strategies", width=_CONTROLS_WIDTH, gap="xsmall"):
            _controls()
        with st.container(gap="xsmall"), layout.errors_shown():
            outcome = _show_answer()
            _show_pins(outcome)
            _show_losses(outcome)
            real_summary.render(outcome)
            _show_money(outcome)
    with st.container(key="tools", gap=None):
        st.html('<div id="tools"></div>')
        tool = st.segmented_control(
            "Tool", list(_TOOLS), default=next(iter(_TOOLS)), required=True, key="tool", label_visibility="collapsed"
        )
    with layout.errors_shown():
        _TOOLS[tool]()
    layout.note(FROZEN_ACTIONS)


def _controls() -> None:
    heading = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
    strategy_controls.render()
    heading.html('<strong class="cs-controls-title">Strategies</strong>', width="content")
    if state.workspace().specs:
        heading.button("Reset", type="tertiary", on_click=setattr, args=(state.workspace(), "specs", ()))
    scenario_table.presets()
    st.html('<a class="cs-jump" href="#tools">Compare, find the cheapest, export ↓</a>')
    if st.button("Make a review card", icon=":material/arrow_forward:", icon_position="right", type="tertiary"):
        navigation.go("report")


def _show_answer() -> Outcome:
    """Where it takes a while, a first look stands in its place until it is ready."""
    workspace, place = state.workspace(), st.empty()
    if first_look.is_needed(workspace):
        with place.container(gap="xsmall"):
            first_look.render_what_if(_CHART_HEIGHT, _CHART_WIDTH)
        with layout.progress() as report:
            report(0, "Finding the facts that the agent used")
            _ = workspace.evaluate().effect if workspace.specs else workspace.recommend(progress=report)
    with place.container(gap="xsmall"):
        recorded, outcome = workspace.evaluate(()), workspace.evaluate()
        if outcome.specs:
            _show_outcome(recorded, outcome)
        else:
            _show_recommendation(recorded)
    return outcome


def _show_outcome(recorded: Outcome, outcome: Outcome) -> None:
    session = outcome.recording.session
    named = f"{scenario_name(outcome.specs)} ({' + '.join(outcome.specs)})."
    layout.answer(headline(outcome.effect), " ".join(filter(None, [named, availability(session, outcome.specs)])))
    layout.key_figures([_cost(outcome), *size_figures(outcome), _needed_but_gone(outcome)])
    _show_chart(recorded, outcome)
    if remarks := [*outcome.replay.session.remarks, *filter(None, [gaps_note(session)])]:
        layout.notice(" ".join(remarks))


def _show_recommendation(recorded: Outcome) -> None:
    """With no switch on, the page shows the recording and the one scenario that is recommended."""
    workspace = state.workspace()
    with layout.progress() as report:
        answer = workspace.recommend(progress=report)
    specs, harness = answer.strategies, answer.goal.harness
    outcome = workspace.evaluate(specs)
    _ = outcome.effect  # or the new headline would stand over the first look's chart while this is worked out
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        layout.answer(recommended.headline(answer), recommended.detail(answer))
        if specs:
            st.button("Explore it", type="primary", on_click=setattr, args=(workspace, "specs", specs))
    _show_chart(recorded, outcome)
    if answer.reason == "no_text":
        return
    with layout.card("recommended", gap="xsmall"):
        show_reasons(answer)
        if specs and harness:
            show_config(export(recorded.replay.session, specs, harness, workspace.pins), "recommended")
        choices = workspace.choices
        choose_bound(choices.calls_per_compaction, "bound", partial(setattr, choices, "calls_per_compaction"))


def _show_chart(recorded: Outcome, outcome: Outcome) -> None:
    def draw(palette: Palette) -> go.Figure:
        anew = partial(outcome_figure, recorded, outcome, palette, height=_CHART_HEIGHT, width=_CHART_WIDTH)
        return state.workspace().remember_chart(("what-if figure", outcome.specs, palette), anew)

    zoomable.chart(draw, "what-if")


def _cost(outcome: Outcome) -> KeyFigure:
    saving, basis = outcome.saving, cost_basis(outcome)
    if saving is None:
        return KeyFigure("Cost", labels.UNKNOWN, basis, "needs a model")
    label = "Cost"
    if saving.refetch_usd:
        label, meaning = glossary.WITH_REFETCHES
        basis = f"{meaning} Without them it is {labels.dollars(saving.after_usd)}. {basis}"
    note = f"{moved(-saving.usd)} {labels.dollars(saving.before_usd)}"
    tone = None if saving.is_tie else tone_of(-saving.usd)
    cost = at_least(outcome.recording.session, labels.dollars(saving.with_refetch_usd))
    return KeyFigure(label, cost, basis, note, tone)


def _needed_but_gone(outcome: Outcome) -> KeyFigure:
    trace, (label, meaning) = outcome.trace, glossary.NEEDED_BUT_GONE
    if not trace.is_checked:
        return KeyFigure(label, labels.UNKNOWN, meaning, "no text to check")
    others = " ".join(f"{term.name}: {term.meaning}" for term in (glossary.MAYBE_GONE, glossary.NEVER_SEEN))
    note = f"{labels.short(trace.unseen_tokens)} tokens never seen" if trace.unseen_tokens else "of the facts it used"
    if trace.new_unknown:
        note = f"and maybe {trace.new_unknown:,} more"
    return KeyFigure(label, labels.plural(trace.new_lost, "time"), f"{meaning} {others}", note)


def _show_pins(outcome: Outcome) -> None:
    trails = outcome.trace.pins
    with layout.card("pins", gap="xsmall"):
        for number, pin in enumerate(trails, 1):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                _show_trail(outcome, pin, "Pin" if len(trails) == 1 else f"Pin {number}")
                pins.unpin_button(pin.text, number, outcome.recording.session)
        pins.pin_input()


def _show_trail(outcome: Outcome, trail: Trail, name: str) -> None:
    status = trail.status if outcome.specs or trail.status == "absent" else f"{trail.status} as recorded"
    pins.show_trail(outcome.replay.session, trail, f"{name} {status}")


def _show_losses(outcome: Outcome) -> None:
    trails = outcome.trails_at_risk
    if not trails:
        return
    count = f"The first {_LOSSES_SHOWN} of {len(trails):,}; the Evidence page has all. " * (len(trails) > _LOSSES_SHOWN)
    layout.section("What it puts at risk", f"{count}These were found in the session, with nothing pinned.")
    with layout.card("losses", gap="xsmall"):
        for trail in trails[:_LOSSES_SHOWN]:
            _show_trail(outcome, trail, "Instruction" if trail.fact.kind == "instruction" else "Fact")


def _show_money(outcome: Outcome) -> None:
    if outcome.specs and outcome.spending:
        layout.section("The bill", "An edit breaks the prompt cache, so fewer tokens can cost more.")
        layout.chart(spending_figure(outcome, layout.palette()), "spending")
        layout.note(cost_basis(outcome))


if __name__ == "__main__":
    render()
