"""The Timeline page."""

from functools import partial

import streamlit as st

from ctxscope.analysis.run import Run
from ctxscope.analysis.summary import Summary, summarise
from ctxscope.analysis.timeline import subagents
from ctxscope.charts.axis import by_time, has_times
from ctxscope.charts.timeline import subagents_figure, timeline_figure
from ctxscope.dashboard import layout, screen, state
from ctxscope.dashboard.sections import inspector
from ctxscope.dashboard.widgets import first_paint, pointer, stepper, zoomable
from ctxscope.text import labels, scope
from ctxscope.text.bill import limit_explanation, prices_note, unknown_reason
from ctxscope.text.gaps import at_least
from ctxscope.text.key_figures import KeyFigure
from ctxscope.text.summary import describe_call, headline
from ctxscope.text.tables import timeline_table
from ctxscope_ingest.model import Session

_SUBAGENTS_DRAWN = 3
_SHORT_CHART, _TALL_CHART = 390, 540


def render() -> None:
    run = state.run()
    summary, main = summarise(run), run.session.main
    call = state.chosen_call(default=summary.peak_call)
    layout.answer(headline(run))
    layout.key_figures([*_token_figures(run, summary), *_money_figures(run, summary)])
    with st.container(gap="xsmall", key="timeline-and-call"):
        against_time = has_times(main) and st.session_state.get("timeline-axis") == "By time"
        height = _SHORT_CHART if screen.current().is_short else _TALL_CHART
        # Before the chart, so that a click counts as soon as the chart can be seen.
        pointer.choose_calls(call, len(main.calls), "timeline", by_time(main) if against_time else None)
        zoomable.chart(partial(timeline_figure, run, main, against_time=against_time, height=height), "timeline")
        first_paint.stop_until_drawn()
        _call_controls(run, call)
    _caveats(run.session, summary)
    inspector.render(main, call)
    _subagents(run.session)
    _every_call(run)


def _token_figures(run: Run, summary: Summary) -> list[KeyFigure]:
    peak_help = "The most tokens that any one call was sent."
    if limit := run.limit():
        peak_help += f" The window limit of {labels.count(limit.tokens)} is {limit_explanation(limit)}."
    final_note = f"after {labels.plural(summary.compactions, 'compaction')}" if summary.compactions else "no compaction"
    others = summary.cumulative_all != summary.cumulative
    others_are = f"in {totals}" if (totals := scope.of_totals(run.session)) else "with sub-agents"
    in_all = at_least(run.session, labels.short(summary.cumulative_all))
    figures = [
        KeyFigure("Peak window", labels.count(summary.peak), peak_help, f"tokens, at call {summary.peak_call:,}"),
        KeyFigure(
            "Final window",
            labels.count(summary.final),
            "The tokens that the last call was sent.",
            "before a closing compaction" if summary.compacted_after_last_call else final_note,
        ),
        KeyFigure(
            "Total input",
            labels.count(summary.cumulative),
            "Every call is sent the whole window again; this is the sum over all calls, cached or not.",
            f"{in_all} {others_are}" if others else f"tokens, {summary.basis}",
        ),
    ]
    if summary.subagent_peak is not None:
        explained = "A sub-agent has a window of its own; only its report enters this one."
        count = f"largest of {summary.subagents:,}" if summary.subagents > 1 else "in its own window"
        figures.append(KeyFigure("Sub-agent peak", labels.count(summary.subagent_peak), explained, count))
    return figures


def _money_figures(run: Run, summary: Summary) -> list[KeyFigure]:
    costs = run.bill
    if costs.cost_usd is None:
        cost_help, cost_note = unknown_reason(costs) or "", "name a model under Assumptions"
    else:
        cost_help = f"Input and output of every thread, at API prices. {prices_note(costs)}."
        cost_note = "from recorded usage" if costs.basis == "recorded" else costs.basis
        if costs.unlogged_usd:
            cost_help += " The log omits the calls that wrote compaction summaries, so their cost is an estimate."
            cost_note = f"about {labels.dollars(costs.cost_usd + costs.unlogged_usd)} with summaries"
        cost_note = scope.of_totals(run.session) or cost_note
    return [
        KeyFigure("Cost", at_least(run.session, labels.dollars(costs.cost_usd)), cost_help, cost_note),
        KeyFigure(
            "Cache hit rate",
            labels.percent(summary.cache_hit_rate),
            "The share of input tokens that were read from the prompt cache, at a fraction of the full price.",
            "the log records no usage" if summary.cache_hit_rate is None else "of input tokens",
        ),
    ]


def _call_controls(run: Run, call: int) -> None:
    main = run.session.main
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="chosen-call"):
        stepper.buttons(call, len(main.calls), describe_call(run, main, call))
        st.segmented_control(
            "X axis",
            ("By call", "By time"),
            default="By call",
            required=True,
            key="timeline-axis",
            disabled=not has_times(main),
            label_visibility="collapsed",
            persist_state="session",
        )


def _caveats(session: Session, summary: Summary) -> None:
    if summary.compacted_after_last_call:
        layout.notice("A compaction came after the last call, so the log does not show the window that it left.")
    if any(event.kind == "drop" for event in session.main.events):
        layout.note("At an unexplained drop the recorded input fell, and the log does not say what left.")


def _subagents(session: Session) -> None:
    threads = subagents(session)
    if not threads:
        return
    drawn = threads[:_SUBAGENTS_DRAWN]
    which = f"The {len(drawn)} fullest of {len(threads):,}. " if len(threads) > len(drawn) else ""
    layout.section("Sub-agents", f"{which}Choose any in the thread list at the top to step through its calls.")
    layout.chart(subagents_figure(session, drawn, layout.palette()), "subagents")


def _every_call(run: Run) -> None:
    expander = st.expander("Every call as a table", key="every-call", on_change="rerun")
    if expander.open:
        table = timeline_table(run, run.session.main)
        formats = {str(name): st.column_config.NumberColumn(format="%,d") for name in table.select_dtypes("integer")}
        expander.dataframe(table, hide_index=True, column_config=formats, placeholder="unknown")


if __name__ == "__main__":
    render()
