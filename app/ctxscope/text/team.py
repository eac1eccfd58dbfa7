"""The team card's case in short sentences: what to change, what it saves and what it risks."""

from ctxscope.replay import parse_scenario
from ctxscope.scanning.overview import Overview
from ctxscope.text import labels, recommended
from ctxscope.text.scan import listed
from ctxscope.text.tuning import amounts, change_phrase, name
from ctxscope.tuning.compacting import together
from ctxscope.tuning.recommended import Recommended

CHANGE, SAVES, RISKS, WHY = "Change", "Saves", "Risks", "Why"


def title(answer: Recommended) -> str:
    if not answer.strategies:
        return recommended.headline(answer).removesuffix(".")
    trial = recommended.measured(answer)
    return f"{name(answer)}: {change_phrase(trial, trial.saving_with_refetch)}"


def case(answer: Recommended, overview: Overview) -> dict[str, list[str]]:
    """Sentences by heading. The first under `CHANGE` and the first under `SAVES` are the ones to show large."""
    if not answer.strategies:
        reasons = list(recommended.reasons(answer).values())
        return {CHANGE: ["Nothing."], WHY: [recommended.headline(answer), *reasons]}
    return {CHANGE: _change(answer), SAVES: _saves(answer, overview), RISKS: _risks(answer)}


def _change(answer: Recommended) -> list[str]:
    names = list(dict.fromkeys(strategy.label for strategy in parse_scenario(answer.strategies)))
    action = listed([names[0], *(name[0].lower() + name[1:] for name in names[1:])])
    if answer.reason == "chosen":
        return [f"{action}.", f"A chosen scenario: {' + '.join(answer.strategies)}"]
    harness = answer.goal.harness
    where = f"Recommended, and {harness.title} can run it." if harness else recommended.any_harness(answer)
    return [f"{action}.", *filter(None, [where])]


def _saves(answer: Recommended, overview: Overview) -> list[str]:
    trial = recommended.measured(answer)
    share, count = trial.saving_with_refetch, len(trial.parts)
    first = change_phrase(trial, share).capitalize()
    monthly = overview.monthly(overview.total * abs(share)) if overview.is_priced else None
    if monthly:
        rounded = labels.dollars(monthly) if monthly < 10 else f"${monthly:,.0f}"
        first += f", about {rounded} {'less' if share > 0 else 'more'} a month"
    is_held_out = answer.held_out and answer.reason != "chosen"
    tuning = "" if answer.reason == "chosen" else " it was not tuned on" if is_held_out else " it was tuned on"
    said = [f"{first}.", f"On the {labels.plural(count, 'session')}{tuning}: {amounts(trial)}."]
    if answer.held_out and count > 1:
        said.append(recommended.spread_sentence(answer.held_out.spread))
    return said


def _risks(answer: Recommended) -> list[str]:
    """Over all the sessions."""
    trial, measured = answer.held_out.everywhere if answer.held_out else answer, recommended.measured(answer)
    said = []
    if trial.calls_over_window and answer.reason == "chosen":
        said.append(f"{labels.plural(trial.calls_over_window, 'call')} would not fit the window.")
    if trial.adds_compactions:
        own = together(trial.conversations)
        every = labels.plural(own.calls // own.replayed, "call")
        said.append(f"{labels.plural(own.replayed, 'compaction')} instead of {own.recorded:,}: one in {every}.")
    said.append(recommended.risk(answer))
    if answer.held_out and (worse := answer.held_out.worse):
        _, worst = answer.held_out.worst
        most = change_phrase(worst, worst.saving_with_refetch)
        verb = "gets" if worse == 1 else "get"
        said.append(f"{worse:,} of {len(trial.parts):,} sessions {verb} worse; the worst is {most}.")
    if recommended.break_even(answer):
        share = labels.percent(measured.break_even_calls / measured.compacting.calls)
        said.append(f"The saving is gone if the agent makes {share} more calls.")
    return said
