"""What `ctxscope analyze` prints."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ctxscope.analysis.budget import Budget
from ctxscope.analysis.run import Run
from ctxscope.analysis.summary import Summary, basis_of, summarise
from ctxscope.analysis.timeline import changes_at
from ctxscope.cli import output
from ctxscope.cli.budget import budget_json, enforce
from ctxscope.cli.options import Reader
from ctxscope.cli.session_json import session_json
from ctxscope.text import labels
from ctxscope.text.bill import model_label, prices_note, unknown_reason
from ctxscope.text.gaps import at_least, gaps_note
from ctxscope.text.summary import describe_call, events_before, headline
from ctxscope.workspace.open_session import OpenSession
from ctxscope_ingest.model import Session, Thread
from ctxscope_ingest.reading.fields import Json

if TYPE_CHECKING:
    from ctxscope.evidence import Trail

_TIMELINE_ROWS = 12
_TOP_ROWS = 10
_BAR_WIDTH = 24


def show(path: str, call: int | None, pins: tuple[str, ...], budget: Budget, as_json: bool, reader: Reader) -> None:
    needs_text = bool(pins or budget.require_evidence)
    reader = replace(reader, options=replace(reader.options, keeps_results=needs_text))
    workspace = reader.open_as(OpenSession, path, pins)
    run = workspace.opened
    if call is not None:
        run.session.main.call(call)  # refuses a number that is no call
    breaches = _breaches(workspace, budget) if budget.is_set else []
    trails = workspace.trace(run).pins if needs_text else []
    if as_json:
        output.show_json(_document(run, call, trails) | budget_json(budget, breaches))
    elif call is None:
        _show_run(run)
    else:
        _show_call(run, call)
    if trails and not as_json:
        _show_pins(run, trails)
    enforce(breaches)


def _breaches(workspace: OpenSession, budget: Budget) -> list[str]:
    from ctxscope.text.budget import breach_sentence  # it imports the evidence, which most runs do without

    return [breach_sentence(workspace.opened, breach) for breach in budget.breaches(workspace.opened, workspace.trace)]


def _show_pins(run: Run, trails: list[Trail]) -> None:
    from ctxscope.text.evidence import story

    rows = ([trail.status, labels.shorten(trail.text, 48), story(run.session, trail)] for trail in trails)
    output.show_table("Pinned evidence", ["Status", "Text", "What happened"], rows)


def _document(run: Run, call: int | None, trails: list[Trail]) -> Json:
    document = session_json(run)
    document["sources"] = [
        {"source": total.source, "category": total.category, "carried": total.carried, "cost_usd": total.cost_usd}
        for total in run.sources
    ]
    if trails:
        document["evidence"] = [trail.as_json() for trail in trails]
    if call is not None:
        document["blocks"] = [
            {
                "category": span.block.category,
                "source": span.block.source,
                "tokens": span.tokens_at(call),
                "basis": span.block.basis,
                "entered_at": span.first,
                "line": span.block.line,
            }
            for span in run.session.main.snapshot(call)
        ]
    return document


def _show_run(run: Run) -> None:
    session, figures = run.session, summarise(run)
    output.show_headline(headline(run))
    output.show_figures(_key_figures(run, figures))
    _show_timeline(session.main, figures.peak_call)
    _show_categories(session.main, figures.peak_call, f"The window at its peak, call {figures.peak_call:,}")
    output.show_table(
        "Heaviest sources over the whole run (size × calls held)",
        ["Source", "Category", ">Blocks", ">Total input", ">Share", ">Cost"],
        (
            [
                labels.shorten(total.source, 48),
                labels.CATEGORY_LABELS[total.category],
                total.blocks,
                total.carried,
                labels.percent(total.carried / figures.cumulative_all),
                labels.dollars(total.cost_usd),
            ]
            for total in run.sources[:_TOP_ROWS]
        ),
    )
    if len(session.threads) > 1:
        _show_threads(session)
    _show_basis(run)


def _key_figures(run: Run, figures: Summary) -> dict[str, str]:
    session, costs = run.session, run.bill
    cost = unknown_reason(costs) or f"{at_least(session, labels.dollars(costs.cost_usd))} ({costs.basis})"
    if costs.unlogged_usd:
        cost += f", and about {labels.dollars(costs.unlogged_usd)} for summary calls that the log omits"
    final_note = ", before a compaction whose result is not yet recorded" if figures.compacted_after_last_call else ""
    everything = at_least(session, labels.count(figures.cumulative_all))
    in_all = f" ({everything} in all threads)" if len(session.threads) > 1 or session.gaps else ""
    return {
        "Session": f"{session.name} ({session.format}{', scripted' if session.scripted else ''})",
        "Model": model_label(run),
        "Calls": f"{figures.calls:,}, with {labels.plural(figures.compactions, 'compaction')}",
        "Peak": f"{labels.count(figures.peak)} tokens",
        "Final": f"{labels.count(figures.final)} tokens{final_note}",
        "Total input": f"{labels.count(figures.cumulative)} tokens{in_all}",
        "Cost": cost,
        "Cache hit rate": labels.percent(figures.cache_hit_rate),
    }


def _show_timeline(thread: Thread, peak_call: int) -> None:
    last = len(thread.calls)
    turning = [event.call for event in thread.events if event.kind in ("compaction", "rewind")][:_TOP_ROWS]
    evenly = range(1, last + 1, -(-last // _TIMELINE_ROWS))
    shown = sorted(n for n in {*evenly, last, peak_call, *turning, *(n - 1 for n in turning)} if 1 <= n <= last)
    peak = thread.peak
    output.show_table(
        "Timeline" if len(shown) == last else f"Timeline ({len(shown)} of {last:,} calls; --json has them all)",
        [">Call", ">Tokens", "", "Just before"],
        (
            [n, thread.call(n).input, _bar(thread.call(n).input, peak), ", ".join(events_before(thread, n))]
            for n in shown
        ),
    )


def _show_categories(thread: Thread, call: int, title: str) -> None:
    totals, size = thread.category_totals[call - 1], thread.call(call).input
    output.show_table(
        title,
        ["Category", ">Tokens", ">Share", ""],
        (
            [labels.CATEGORY_LABELS[category], tokens, labels.percent(tokens / size), _bar(tokens, size)]
            for category, tokens in sorted(totals.items(), key=lambda item: -item[1])
            if tokens
        ),
    )


def _show_threads(session: Session) -> None:
    threads = session.threads[: 2 * _TOP_ROWS]
    output.show_table(
        f"Threads ({len(threads)} of {len(session.threads):,}; choose one with --thread)",
        ["Id", "What", ">Calls", ">Peak", ">Cumulative"],
        ([each.id, labels.thread_label(each), len(each.calls), each.peak, each.cumulative] for each in threads),
    )


def _show_call(run: Run, call: int) -> None:
    thread = run.session.main
    output.show_headline(describe_call(run, thread, call))
    _show_categories(thread, call, "By category")
    changes = sorted(changes_at(thread, call), key=lambda change: -abs(change.tokens))
    output.show_table(
        f"The largest of {labels.plural(len(changes), 'change')} since the call before",
        ["Source", ">Tokens", "Why"],
        (
            [
                labels.shorten(each.block.source),
                labels.signed(each.tokens),
                each.event.label if each.event else "Entered",
            ]
            for each in changes[:_TOP_ROWS]
        ),
    )
    output.show_table(
        "Blocks in window order",
        ["Category", "Source", ">Tokens", "Basis", ">Since call", ">Line"],
        (
            [
                labels.CATEGORY_LABELS[span.block.category],
                labels.shorten(span.block.source, 48),
                span.tokens_at(call),
                span.block.basis,
                span.first,
                span.block.line,
            ]
            for span in thread.snapshot(call)
        ),
    )
    _show_basis(run)


def _show_basis(run: Run) -> None:
    session, costs = run.session, run.bill
    prices = "" if costs.cost_usd is None else f" {prices_note(costs)}."
    output.show_text("")
    output.show_note(f"{labels.basis_note(basis_of(session, session.main), session.scripted)}.{prices}")
    if left_out := gaps_note(session):
        output.show_note(left_out)


def _bar(tokens: int, full: int) -> str:
    return "█" * round(_BAR_WIDTH * tokens / max(full, 1))
