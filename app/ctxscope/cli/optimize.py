"""`ctxscope optimize`"""

import shlex

import click

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.cli import output
from ctxscope.cli.config import show_config, target_option
from ctxscope.cli.options import Reader, Size, evidence_option, json_option, reading_options
from ctxscope.privacy.scan_names import masked_scan
from ctxscope.report.team import with_titles
from ctxscope.text import labels, recommended
from ctxscope.text import tuning as words
from ctxscope.text.outcome import FROZEN_ACTIONS
from ctxscope.tuning.holdout import Holdout, Spread
from ctxscope.tuning.trials import Trial
from ctxscope.workspace.many import Recommendation, TuningRequest, optimize_paths

_ANSWERS = ("No detected loss", "With re-fetches")


@click.command("optimize")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@evidence_option
@click.option("--max-peak", type=Size(), help="A ceiling on the window of every call, such as 120k.")
@click.option(
    "--calls-per-compaction",
    type=click.IntRange(min=1),
    default=CALLS_PER_COMPACTION,
    show_default=True,
    metavar="N",
    help="Compact at most once in this many calls, or as often as the recording did.",
)
@click.option("--frontier", is_flag=True, help="Also show the cheapest scenarios, however often they compact.")
@target_option
@json_option
@reading_options
def command(
    paths: tuple[str, ...],
    pins: tuple[str, ...],
    max_peak: int | None,
    calls_per_compaction: int,
    frontier: bool,
    target_name: str | None,
    as_json: bool,
    reader: Reader,
) -> None:
    """Recommend one change, with its saving, its risk and its settings.

    With several sessions, it tunes on some of them and reports on the others.
    """
    request = TuningRequest(pins, max_peak, target_name, calls_per_compaction, with_frontier=frontier or as_json)
    with output.progress() as report:
        found = optimize_paths(paths, reader.options, reader.thread, request, report, output.show_warnings)
    if as_json:
        output.show_json(found.as_json(with_settings=True))
        return
    _show_recommended(found)
    was_searched = found.is_checked and not recommended.no_settings(found.answer)
    if frontier and was_searched:
        output.show_text("")
        _show_cheapest(found)
    for reason in found.holdout.left_out if found.holdout else ():
        output.show_note(f"Left out: {reason}")
    if was_searched:
        output.show_text("")
        output.show_note(FROZEN_ACTIONS + " --frontier shows scenarios outside the bounds too." * (not frontier))


def _show_recommended(found: Recommendation) -> None:
    answer = found.answer
    if found.scan:
        answer = with_titles(answer, answer, found.scan, masked_scan(found.scan))
    output.show_headline(found.headline)
    specs = {"Strategies": " ".join(f"-s {shlex.quote(spec)}" for spec in answer.strategies)}
    if said := recommended.reasons(answer) | (specs if answer.strategies else {}):
        output.show_figures(said)
    if config := found.settings.get(answer.strategies):
        output.show_text("")
        output.show_headline(f"Settings for {config.target.title}")
        show_config(config)


def _show_cheapest(found: Recommendation) -> None:
    output.show_headline(words.across_headline(found, found.holdout) if found.holdout else words.headline(found))
    answers = zip(_ANSWERS, (found.best, found.best_with_refetch), strict=True)
    rows = {"As recorded": found.baseline} | {name: trial for name, trial in answers if trial}
    output.show_table(
        "The cheapest scenarios, however often they compact",
        [
            "",
            "Strategies",
            ">Peak",
            ">Compactions",
            ">Without re-fetches",
            ">With re-fetches",
            ">Needed but gone",
            ">Maybe",
            ">Never seen",
        ],
        ([name, *_cells(trial)] for name, trial in rows.items()),
    )
    for name, trial in rows.items():
        if trial.removed:
            output.show_note(f"{name}: {words.removal_phrase(trial)}")
    if found.holdout:
        _show_holdout(found.holdout, found.baseline)
    output.show_table(
        "The frontier: each scenario is cheaper than the one above, and puts more facts at risk",
        ["Strategies", ">Needed but gone", ">Without re-fetches", ">With re-fetches"],
        (
            [
                _named(t),
                t.new_misses,
                words.change_phrase(t, t.saving),
                words.change_phrase(t, t.saving_with_refetch),
            ]
            for t in found.frontier
        ),
    )
    target = found.harness
    scope = f"that {target.title} can run (--target any tries every strategy)" if target else "of every strategy"
    output.show_text("")
    output.show_note(f"Simulated: {labels.plural(len(found.trials), 'scenario')} {scope}.")


def _named(trial: Trial) -> str:
    return words.name(trial) + f" ({' + '.join(trial.strategies)})" * bool(trial.strategies)


def _cells(trial: Trial) -> list[object]:
    return [
        _named(trial),
        trial.peak,
        trial.compactions_all,
        words.amount(trial, trial.amount),
        words.amount(trial, trial.amount_with_refetch),
        trial.new_lost,
        trial.new_unknown,
        trial.unseen_tokens,
    ]


def _show_holdout(holdout: Holdout, baseline: Trial) -> None:
    def cells(spread: Spread) -> list[str]:
        return [
            words.change_phrase(baseline, spread.overall),
            labels.percent(spread.median),
            f"{labels.percent(spread.low)} to {labels.percent(spread.high)}",
            labels.percent(spread.share_worse),
            labels.percent(spread.share_with_new_misses),
        ]

    spreads = zip(_ANSWERS, (holdout.best, holdout.best_with_refetch), strict=True)
    if holdout.held_out:
        output.show_table(
            f"On the {labels.plural(len(holdout.held_out), 'other session')}, with re-fetches paid for",
            ["", ">Overall", ">Median saving", ">10th to 90th", ">Get worse", ">Lose facts"],
            ([name, *cells(spread)] for name, spread in spreads if spread),
        )
