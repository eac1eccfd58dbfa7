"""The recommendation in words: what to change, what it saves, what it risks and how far to trust it."""

from ctxscope.replay import parse_scenario
from ctxscope.replay.strategies.carry import Carry
from ctxscope.text import labels
from ctxscope.text.outcome import odds_phrase
from ctxscope.text.tuning import amounts, change_phrase, name
from ctxscope.text.unchecked import CANNOT_BE_CHECKED
from ctxscope.tuning.compacting import together
from ctxscope.tuning.holdout import Spread
from ctxscope.tuning.recommended import Recommended, hides_output
from ctxscope.tuning.trials import Trial

_PUBLISHED = (
    "Published reruns with summaries or clearing made 5% more calls at the median, and from 13% fewer to 121% more."
)
"""The Complexity Trap's 13 comparisons, of about 500 tasks each."""
_WITHOUT_SETTINGS = (
    "The findings of a session give steps that you can take by hand. "
    "To see what a change to the agent's code could save, optimize for any harness (--target any)."
)
_LEAST_FOR_PERCENTILES = 10


def headline(answer: Recommended) -> str:
    if answer.strategies:
        trial = measured(answer)
        hidden = ", but the model never sees some tool output" if trial.unseen_tokens and hides_output(trial) else ""
        return f"{name(answer)}: {change_phrase(trial, trial.saving_with_refetch)} ({amounts(trial)}){hidden}."
    if answer.reason == "no_text":
        return f"There is no text, so {CANNOT_BE_CHECKED}. No setting is recommended: any might lose what was needed."
    if answer.reason == "over_ceiling":
        return f"No setting stays under a peak of {labels.short(answer.goal.max_peak)} within the bounds."
    if answer.reason == "did_not_hold_up":
        return "Change nothing: the best setting did not hold up on the sessions that it was not tuned on."
    if lack := no_settings(answer):
        return f"No setting is recommended: {lack}."
    return f"Change nothing: no setting within the bounds saves {labels.percent(answer.least_saving)} or more."


def no_settings(answer: Recommended) -> str:
    """Empty unless there was nothing to try, which does not mean that nothing would pay."""
    harness = answer.goal.harness
    return f"ctxscope knows none for {harness.title}" if harness and not harness.settings else ""


def detail(answer: Recommended) -> str:
    """One line to stand under the headline, where the reasons are out of sight."""
    if not answer.strategies:
        return "Switch on a strategy to see what it would have done."
    harness = answer.goal.harness
    where = f"The settings for {harness.title} are under the chart." if harness else ""
    added = f"Compactions: {compactions(answer)}" if answer.adds_compactions else ""
    return " ".join(filter(None, ["Recommended, from a simulation of this session.", added, where]))


def measured(answer: Recommended) -> Trial:
    """The figures to quote. A setting looks best where it was tuned, so with several sessions they are the others'."""
    return answer.held_out.trial if answer.held_out and answer.strategies else answer


def reasons(answer: Recommended) -> dict[str, str]:
    """What stands under the headline, by heading."""
    if answer.reason == "no_text":
        return {}
    if not answer.strategies and no_settings(answer):
        return {"Instead": _WITHOUT_SETTINGS}
    if not answer.strategies:
        turned_down = {"Turned down": _turned_down(answer)} if answer.held_out else {}
        return turned_down | {"The bounds": bounds(answer)}
    said = {
        "Saving": saving(answer),
        "Compactions": compactions(answer),
        "At risk": risk(answer),
        "Worst session": worst_session(answer),
        "Break-even": break_even(answer),
        "Harness": any_harness(answer),
    }
    return {heading: sentence for heading, sentence in said.items() if sentence}


def any_harness(answer: Recommended) -> str:
    """Sessions of several harnesses have no settings in common, so nothing limits their answer."""
    is_open = answer.held_out and answer.reason != "chosen" and answer.goal.harness is None
    return "It is for an agent of your own: a ready-made one may have no such setting." if is_open else ""


def bounds(answer: Recommended) -> str:
    harness, calls = answer.goal.harness, labels.plural(answer.goal.calls_per_compaction, "call")
    runs = f"that {harness.title} can run and " if harness else ""
    if harness and not harness.setting_for("carry"):
        return f"Only settings {runs}that add no compaction, since it has no way to carry instructions through one."
    return f"Only settings {runs}that compact at most once in {calls}, or as often as the recording did."


def saving(answer: Recommended) -> str:
    paid = "with re-fetches paid for" if answer.is_checked else "without the re-fetches of sessions that have no text"
    if not answer.held_out:
        tuned_on = "this one session" if len(answer.parts) == 1 else "these sessions, with none left to test it on"
        return f"Simulated {paid}. It was tuned on {tuned_on}, so expect less on others."
    spread, trial = answer.held_out.spread, answer.held_out.trial
    sessions = labels.plural(len(trial.parts), "session")
    where = sessions if answer.reason == "chosen" else f"the {sessions} that it was not tuned on"
    if len(trial.parts) == 1:
        return f"Simulated on {where}, {paid}."
    return f"Simulated on {where}, {paid}. {spread_sentence(spread)}"


def spread_sentence(spread: Spread) -> str:
    is_few = len(spread.savings) < _LEAST_FOR_PERCENTILES
    low, high = map(labels.percent, (min(spread.savings), max(spread.savings)) if is_few else (spread.low, spread.high))
    which = "the range is" if is_few else "four in five save"
    return f"The median session saves {labels.percent(spread.median)}; {which} {low} to {high}."


def compactions(answer: Recommended) -> str:
    trial = _everywhere(answer)
    if not (trial.adds_compactions or trial.subagents.added):
        return "No more than were recorded."
    own = together(trial.conversations)
    sentence = f"{own.replayed:,} instead of {own.recorded:,}"
    if own.replayed:
        sentence += f", one in {labels.plural(own.calls // own.replayed, 'call')}"
    if trial.subagents.added:
        sentence += f"; {trial.subagents.added:,} more in sub-agents"
    if len(trial.parts) > 1 and trial.adds_compactions:
        most = max(trial.conversations, key=lambda each: each.added)
        return f"{sentence}. The largest rise in one session is from {most.recorded} to {most.replayed}."
    return f"{sentence}."


def risk(answer: Recommended) -> str:
    trial, ceiling = _everywhere(answer), answer.goal.max_peak
    said = []
    if ceiling and trial.peak > ceiling:
        said.append(f"Another session still reaches {labels.short(trial.peak)}, over the ceiling.")
    elif _sends_the_same(trial):
        return "Nothing: the model gets the same windows, and only the bill changes."
    if unchecked := sum(not part.is_checked for part in trial.parts):
        said.append(
            f"{labels.plural(unchecked, 'session has', 'sessions have')} no text, so {CANNOT_BE_CHECKED} there."
        )
    if trial.new_misses:
        verb = "is" if trial.new_lost == trial.new_misses else "may be"
        often = "once" if trial.new_misses == 1 else f"{trial.new_misses:,} times"
        said.append(f"A fact {verb} gone when the agent needs it, {often}.")
    if trial.unseen_tokens and hides_output(trial):
        said.append(f"The model never sees {labels.short(trial.unseen_tokens)} tokens of tool output.")
    if trial.with_odds:
        odds = odds_phrase(trial.expected_lost, trial.typed_count)
        said.append(f"{odds[0].upper()}{odds[1:]} (an estimate).")
    if others := trial.removed - trial.with_odds:
        said.append(f"{labels.plural(others, 'pin or other instruction', 'pins or other instructions')} may be lost.")
    if _repeats_instructions(trial) and not trial.removed:
        said.append("Your instructions are repeated after each compaction.")
    return " ".join(said) or "No loss was detected, but a model also uses text that it never quotes."


def worst_session(answer: Recommended) -> str:
    if not answer.held_out:
        return ""
    session, trial = answer.held_out.worst
    worse, count = answer.held_out.worse, len(answer.held_out.sessions)
    result = f"{labels.shorten(session)}: {change_phrase(trial, trial.saving_with_refetch)} ({amounts(trial)})."
    if not worse:
        return f"{result} None of the {count:,} gets worse."
    return f"{result} {worse:,} of {count:,} {'gets' if worse == 1 else 'get'} worse."


def break_even(answer: Recommended) -> str:
    trial = measured(answer)
    if _sends_the_same(trial) or not trial.break_even_calls:
        return ""
    share = labels.percent(trial.break_even_calls / trial.compacting.calls)
    return f"{labels.plural(trial.break_even_calls, 'extra call')} ({share} more) would erase the saving. {_PUBLISHED}"


def _turned_down(answer: Recommended) -> str:
    assert answer.held_out
    trial, everywhere = answer.held_out.trial, answer.held_out.everywhere
    said = (
        f"{name(trial)}: {change_phrase(trial, trial.saving_with_refetch)} ({amounts(trial)}) on "
        f"{labels.plural(len(trial.parts), 'other session')}, of which "
        f"{labels.percent(answer.held_out.spread.share_worse)} get worse."
    )
    if everywhere.adds_compactions:
        said += f" Compactions: {compactions(answer)}"
    return said


def _everywhere(answer: Recommended) -> Trial:
    return answer.held_out.everywhere if answer.held_out else answer


def _repeats_instructions(trial: Trial) -> bool:
    """Asking a summary to keep them is no guarantee."""
    return any(isinstance(each, Carry) and each.way == "repeat" for each in parse_scenario(trial.strategies))


def _sends_the_same(trial: Trial) -> bool:
    return all(strategy.cache_ttl for strategy in parse_scenario(trial.strategies))
