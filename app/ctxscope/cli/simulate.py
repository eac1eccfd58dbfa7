"""`ctxscope simulate`"""

import click

from ctxscope.analysis.budget import Budget
from ctxscope.analysis.outcome import Outcome
from ctxscope.analysis.summary import summarise
from ctxscope.cli import model, output
from ctxscope.cli.budget import budget_json, budget_options, enforce
from ctxscope.cli.model_options import ask_option, model_options
from ctxscope.cli.options import Reader, evidence_option, json_option, reading_options, strategy_option
from ctxscope.cli.session_json import session_json
from ctxscope.llm import Model
from ctxscope.replay import STRATEGIES, parse_scenario
from ctxscope.replay.scenarios import scenario_name
from ctxscope.text import labels, unchecked
from ctxscope.text.budget import breach_sentence
from ctxscope.text.evidence import story
from ctxscope.text.glossary import NEEDED_BUT_GONE
from ctxscope.text.outcome import FROZEN_ACTIONS, cost_basis, gone_phrase, headline, outcome_json, spent_label

_FACTS_SHOWN = 8


class _ListingStrategies(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Strategies"):
            formatter.write_text(
                "Write a strategy as name:key=value,key=value. Sizes take k or M, tool names are separated "
                "by |, and double quotes protect a comma inside a value."
            )
            for name, strategy in STRATEGIES.items():
                formatter.write_paragraph()
                formatter.write_dl([(name, strategy.description())])
                if strategy.parameters():
                    with formatter.indentation():
                        formatter.write_dl([(each.usage, each.help) for each in strategy.parameters()])


@click.command("simulate", cls=_ListingStrategies)
@click.argument("path")
@strategy_option
@evidence_option
@budget_options
@model_options
@ask_option
@json_option
@reading_options
def command(
    path: str,
    strategies: tuple[str, ...],
    pins: tuple[str, ...],
    budget: Budget,
    llm: Model | None,
    question: str | None,
    as_json: bool,
    reader: Reader,
) -> None:
    """Replay a session under other context strategies."""
    scenario = parse_scenario(strategies)
    workspace = reader.open(path, pins)
    consultation = model.consult(workspace, strategies, llm, question) if llm else None
    outcome = consultation.outcome if consultation else workspace.evaluate(scenario)
    breaches = [breach_sentence(outcome.replay, breach) for breach in budget.breaches(outcome.replay, workspace.trace)]
    if as_json:
        for remark in outcome.replay.session.remarks:
            click.echo(f"Note: {output.plain(remark)}", err=True)
        document = session_json(outcome.replay) | outcome.trace.as_json() | {"outcome": outcome_json(outcome)}
        output.show_json(document | budget_json(budget, breaches) | model.as_json(consultation))
    else:
        _show(workspace.evaluate(()), outcome)
        model.show(consultation)
    enforce(breaches)


def _show(recorded: Outcome, outcome: Outcome) -> None:
    output.show_headline(headline(outcome.effect))
    named = f"{scenario_name(outcome.specs)} ({' + '.join(outcome.specs)})"
    output.show_text(named if outcome.specs else "No strategy was given, so this is the recording. Add one with -s.")
    for remark in outcome.replay.session.remarks:
        output.show_text(f"Note: {remark}")
    _show_figures(recorded, outcome)
    _show_money(outcome)
    _show_evidence(outcome)
    output.show_text("")
    output.show_note(f"{cost_basis(outcome)} {FROZEN_ACTIONS}")


def _show_figures(recorded: Outcome, outcome: Outcome) -> None:
    def column(side: Outcome) -> dict[str, object]:
        summary, paid = summarise(side.replay), side.saving if side.trace.is_checked else None
        return {
            "Calls": summary.calls,
            "Peak": summary.peak,
            "Final": summary.final,
            "Largest sub-agent's peak": side.subagent_peak,
            "Total input, all threads": side.cumulative_all,
            "Compactions": summary.compactions,
            "Calls over the window": labels.count(side.calls_over_window),
            "Cost with re-fetches": labels.dollars(paid.with_refetch_usd if paid else None),
            "Cost without them": labels.dollars(side.bill.total_usd),
        }

    before, after = column(recorded), column(outcome)
    rows = [[name, before[name], after[name]] for name in before if (before[name], after[name]) != (None, None)]
    conversations = sum(thread.kind == "conversation" for thread in outcome.recording.session.threads)
    scope = f" (calls, peak and final are of the first of {conversations:,} conversations; see --thread)"
    output.show_table("Before and after" + scope * (conversations > 1), ["", ">As recorded", ">Simulated"], rows)


def _show_money(outcome: Outcome) -> None:
    if spending := outcome.spending:
        rows = ([spent_label(part), *map(labels.dollars, usd)] for part, usd in spending.items())
        output.show_table("Where the money goes", ["", ">As recorded", ">Simulated"], rows)


def _show_evidence(outcome: Outcome) -> None:
    trace = outcome.trace
    at_risk = outcome.trails_at_risk
    if trace.pins or at_risk:
        output.show_table(
            "Evidence" if len(at_risk) <= _FACTS_SHOWN else f"Evidence ({_FACTS_SHOWN} of {len(at_risk):,} at risk)",
            ["Status", "Text", "What happened"],
            (
                [
                    trail.status + " (pinned)" * trail.pinned,
                    labels.shorten(trail.text, 48),
                    story(outcome.replay.session, trail),
                ]
                for trail in (*trace.pins, *at_risk[:_FACTS_SHOWN])
            ),
        )
    if not trace.is_checked:
        output.show_text(f"\n{unchecked.reason(outcome.replay)}")
        return
    output.show_figures(
        {
            NEEDED_BUT_GONE.name: gone_phrase(trace.new_lost, trace.new_unknown),
            "Removed before the model saw it": f"{trace.unseen_tokens:,} tokens",
            "Median depth of evidence at use": (
                "no kept fact is used" if trace.median_depth is None else f"{trace.median_depth:,} tokens"
            ),
        }
    )
