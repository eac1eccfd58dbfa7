"""Evidence: where did the facts go?"""

import streamlit as st

from ctxscope.analysis.compactions import compaction_events
from ctxscope.analysis.comparison import AS_RECORDED
from ctxscope.analysis.evidence_rows import ROWS, VIEWS, View, is_buried, matrix, most_telling, rows_for
from ctxscope.analysis.outcome import Outcome
from ctxscope.analysis.run import Run
from ctxscope.charts.evidence import chart_rows, lifelines_figure
from ctxscope.charts.evidence_detail import depth_figure, matrix_figure
from ctxscope.dashboard import layout, state
from ctxscope.dashboard.sections import evidence_search, first_look
from ctxscope.dashboard.sections.compaction_evidence import show_compaction_evidence
from ctxscope.dashboard.widgets import choice, pins, pointer
from ctxscope.dashboard.widgets import evidence_parts as parts
from ctxscope.evidence import Trace, Trail
from ctxscope.evidence.facts import Status
from ctxscope.evidence.handoffs import handoffs
from ctxscope.evidence.search import surroundings
from ctxscope.replay.scenarios import Scenario
from ctxscope.text import evidence as words
from ctxscope.text import labels
from ctxscope.workspace import Workspace
from ctxscope_ingest.model import Session

_MUST_CARRY_ROWS = 200


def render() -> None:
    workspace = state.workspace()
    parts.install_style()
    scenarios = _scenarios(workspace)
    place = st.empty()
    with place.container():
        first_look.render_evidence()
        with st.spinner("Following the evidence"):
            outcome = workspace.evaluate()
            is_checked, headline = outcome.trace.is_checked, words.headline(outcome)
            detail = words.detail(outcome) if outcome.specs else words.HOW_TO_READ
    with place:
        layout.answer(headline, detail if is_checked else "")
    query, trails = _controls(outcome.trace, scenarios)
    if query.strip():
        evidence_search.render(workspace.recording.session, query)
    if not is_checked:
        return
    if trails:
        _lifelines(outcome.replay, trails)
    else:
        layout.empty("Nothing to follow here", "Search for a few words that you remember, and pin a hit.")
    if dismissed := workspace.dismissed:
        st.button(f"Restore {len(dismissed):,} dismissed", type="tertiary", on_click=workspace.restore_dismissed)
    _must_carry(outcome.trace)
    _compactions(workspace.recording)
    _subagents(outcome)
    if trails and workspace.recording.evidence.has_text:
        _matrix(workspace, scenarios)


def _scenarios(workspace: Workspace) -> list[Scenario]:
    """The standard ones, after the scenario from the What if page if that is another."""
    standard = list(workspace.recording.suggestions.scenarios)
    chosen = Scenario.of("Your scenario", workspace.specs)
    is_listed = any(scenario.specs == chosen.specs for scenario in (AS_RECORDED, *standard))
    return standard if is_listed else [chosen, *standard]


def _choose(scenario: Scenario) -> None:
    state.workspace().specs = scenario.specs


def _controls(trace: Trace, scenarios: list[Scenario]) -> tuple[str, list[Trail]]:
    """Returns the search and the rows to draw."""
    options, specs = [AS_RECORDED, *scenarios], trace.session.scenario
    key, is_safe = state.widget_key("evidence-scenario"), state.workspace().is_share_safe
    st.session_state[key] = next(at for at, scenario in enumerate(options) if scenario.specs == specs)
    hint = "Switch off Share-safe to search" if is_safe else "Missing something? Search for words that you remember"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        query = st.text_input(
            "Search",
            placeholder=hint,
            disabled=is_safe,
            key=state.widget_key(evidence_search.QUERY),
            label_visibility="collapsed",
        )
        st.selectbox(
            "Scenario",
            range(len(options)),
            format_func=lambda at: options[at].name,
            key=key,
            on_change=lambda: _choose(options[st.session_state[key]]),
            label_visibility="collapsed",
            width=260,
        )
        view = st.segmented_control(
            "Rows",
            VIEWS,
            default=VIEWS[0],
            required=True,
            key="evidence-view",
            label_visibility="collapsed",
        )
        trails = rows_for(trace, view)
        return query or "", trails if view == "Highlights" else _page_of(trails, view)


def _page_of(trails: list[Trail], view: View) -> list[Trail]:
    if len(trails) <= ROWS:
        return trails
    names = [f"{at + 1:,}–{min(at + ROWS, len(trails)):,} of {len(trails):,}" for at in range(0, len(trails), ROWS)]
    key = state.widget_key(f"evidence-page-{view}")
    page = choice.select("Page", names, key, label_visibility="collapsed", width=180)
    return trails[page * ROWS : (page + 1) * ROWS]


def _lifelines(run: Run, trails: list[Trail]) -> None:
    key = state.widget_key(evidence_search.SELECTION)
    selected = next((trail for trail in trails if trail.id == st.session_state.get(key)), most_telling(trails))
    figure = lifelines_figure(run, trails, layout.palette(), selected.id)
    layout.chart(figure, "lifelines")
    rows = [row.id if isinstance(row, Trail) else None for row in chart_rows(trails)]
    pointer.choose_rows("lifelines", rows, lambda chosen: st.session_state.update({key: chosen}))
    told, *beside = st.columns(2 if is_buried(selected) else 1)
    with told, layout.card("story", height="stretch"):
        _story(run.session, selected)
    for column in beside:
        with column:
            layout.chart(depth_figure(run, selected, layout.palette()), "depth")


def _story(session: Session, trail: Trail) -> None:
    parts.story(trail.status, words.row_verdict(trail), words.story(session, trail))
    if text := surroundings(trail):
        parts.around(text)
    else:
        layout.transcript_text(trail.text)
    if len(trail.fact.lines) > 1:
        with st.expander(f"All {len(trail.fact.lines):,} lines that came and were used with it"):
            layout.transcript_text(trail.text)
    if trail.paraphrase:
        layout.text(words.passage_note(trail.fate, trail.difference, trail.paraphrase))
    workspace = state.workspace()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if not trail.pinned:
            pin, is_safe = evidence_search.pin, workspace.is_share_safe
            st.button("Pin", on_click=pin, args=(trail.line.text,), disabled=is_safe, help="Show it on What if too.")
            st.button("Dismiss", on_click=workspace.dismiss, args=(trail.key,), help="Leave it out of every count.")
        elif workspace.pins and workspace.pins != session.pins:
            st.button("Unpin", on_click=pins.unpin, args=(trail.text,))
        layout.note(words.CAVEAT)


def _must_carry(trace: Trace) -> None:
    unknown = [trail for trail in trace.evidence if trail.status == "unknown" and trail.went_into]
    unknown.sort(key=lambda trail: trail.lost_at or trail.judged_at)
    if not unknown:
        return
    layout.section(
        "What the summaries would have to keep",
        "These went into a summary, note or report whose text we do not have.",
    )
    with layout.card("must-carry"):
        parts.fates(
            parts.FateRow("unknown", words.carrier(trail), trail.lost_at or trail.judged_at, trail.text)
            for trail in unknown[:_MUST_CARRY_ROWS]
        )


def _compactions(run: Run) -> None:
    events = compaction_events(run.session.main)
    if not events:
        return
    title = "each recorded compaction" if len(events) > 1 else f"the recorded compaction at call {events[0].call:,}"
    layout.section(f"What came through {title}")
    chosen = 0
    if len(events) > 1:
        chosen = choice.select(
            "Compaction",
            [f"{at} of {len(events)}: {event.label} at call {event.call:,}" for at, event in enumerate(events, 1)],
            default=next((at for at, one in enumerate(run.evidence.aftermaths[: len(events)]) if one.lost), 0),
            key=state.widget_key("evidence-compaction"),
            label_visibility="collapsed",
            width=360,
        )
    show_compaction_evidence(run, run.session.main, events[chosen])


def _subagents(outcome: Outcome) -> None:
    rows = [
        {
            "Sub-agent": labels.thread_label(outcome.replay.session.thread(handoff.thread)),
            "Started at call": handoff.call,
            "Tokens read": handoff.read_tokens,
            "Tokens reported": handoff.report_tokens,
            "Facts in its report": handoff.quoted,
            "Used by the parent": handoff.reached,
            "Needed but gone": handoff.lost,
            "Needed, perhaps gone": handoff.unknown,
        }
        for handoff in handoffs(outcome.replay.evidence, outcome.trace)
    ]
    if rows:
        layout.section("What the sub-agents passed on", "Only a sub-agent's report enters its parent's window.")
        formats = {name: st.column_config.NumberColumn(format="%,d") for name in list(rows[0])[1:]}
        st.dataframe(rows, hide_index=True, column_config=formats, placeholder="unknown")


def _matrix(workspace: Workspace, scenarios: list[Scenario]) -> None:
    def statuses(specs: tuple[str, ...]) -> dict[str, Status]:
        return workspace.remember(("statuses", specs), lambda: workspace.evaluate(specs).trace.statuses)

    layout.section("What other strategies would keep", "Click a column to follow the evidence under that strategy.")
    columns = [AS_RECORDED, *scenarios]
    with st.spinner("Replaying each scenario"):
        table = matrix(workspace.trace(workspace.recording), columns, [statuses(each.specs) for each in columns])
    figure = matrix_figure(workspace.recording.session, table, layout.palette())
    layout.chart(figure, "evidence-matrix", on_click=lambda point: _choose(table.scenarios[point["x"]]))


if __name__ == "__main__":
    render()
