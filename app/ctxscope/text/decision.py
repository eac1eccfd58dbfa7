"""Whether to adopt a scenario, in one line for a session's review card."""

from dataclasses import dataclass

from ctxscope.analysis.outcome import Effect, Outcome
from ctxscope.pricing.savings import LEAST_SAVING
from ctxscope.replay import parse_scenario
from ctxscope.text import labels, recommended
from ctxscope.text.key_figures import Tone
from ctxscope.text.outcome import cost_phrase, counted, evidence_phrase, token_phrase
from ctxscope.text.scan import listed
from ctxscope.text.tuning import amounts, change_phrase, name
from ctxscope.text.unchecked import CANNOT_BE_CHECKED
from ctxscope.tuning import compacting
from ctxscope.tuning.recommended import Recommended, hides_output

REJECT, WEIGH, ADOPT = "Do not adopt it.", "Adopt it only if you accept the risk.", "Worth adopting."
NO_DECISION = "No decision."


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: str
    reason: str
    tone: Tone | None = None


def on_scenario(outcome: Outcome, calls_per_compaction: int) -> Decision:
    """It must fit the window, save enough to tell, and keep the recommendation's bound on compactions."""
    effect, saving = outcome.effect, outcome.saving
    change = (cost_phrase(effect) if saving else token_phrase(effect)).capitalize()
    if effect.calls_over_window:
        return Decision(REJECT, f"{labels.plural(effect.calls_over_window, 'call')} would not fit the window.", "bad")
    share = saving.share if saving else -effect.token_change
    if share < LEAST_SAVING or (saving and saving.is_tie):
        return Decision(REJECT, f"{change}{', which is too little' * (share > 0)}.", "bad")
    conversations, _ = compacting.count(outcome.recording.session, outcome.replay.session)
    if over := [each for each in conversations if each.excess(calls_per_compaction)]:
        often = f"{labels.plural(over[0].replayed, 'time')} in {labels.plural(over[0].calls, 'call')}"
        return Decision(REJECT, f"{change}, but it compacts {often}, and each may lose an instruction.", "bad")
    if not effect.is_checked:
        return Decision(NO_DECISION, f"{change}, but {CANNOT_BE_CHECKED}.", "caution")
    if outcome.verdict != "kept":
        return Decision(WEIGH, _at_risk(effect), "caution")
    if outcome.trace.unseen_tokens and any(strategy.hides_output for strategy in parse_scenario(outcome.specs)):
        unseen = labels.short(outcome.trace.unseen_tokens)
        return Decision(WEIGH, f"The model never sees {unseen} tokens of tool output.", "caution")
    return Decision(ADOPT, f"{change}, and {evidence_phrase(effect)}.", "good")


def _at_risk(effect: Effect) -> str:
    counts = {
        "would be lost": (effect.facts_lost, effect.instructions_lost),
        "may be lost": (effect.facts_unknown, effect.instructions_unknown),
    }
    return ", and ".join(f"{counted(*pair)} {fate}" for fate, pair in counts.items() if any(pair)) + "."


def on_recommended(answer: Recommended) -> Decision:
    if answer.reason == "no_text":
        return Decision(NO_DECISION, f"There is no text, so {CANNOT_BE_CHECKED}.", "caution")
    if lack := recommended.no_settings(answer):
        return Decision(NO_DECISION, f"It takes a setting, and {lack}.")
    if not answer.strategies:
        return Decision("Change nothing.", f"No safe setting would save {labels.percent(answer.least_saving)} or more.")
    saving = f"{change_phrase(answer, answer.saving_with_refetch).capitalize()} in a simulation ({amounts(answer)})"
    added = sum(each.added for each in answer.conversations)
    risks = [labels.plural(added, "more compaction")] * bool(added)
    risks += ["some output hidden"] * bool(answer.unseen_tokens and hides_output(answer))
    risks += [labels.plural(answer.new_misses, "re-fetch", "re-fetches")] * bool(answer.new_misses)
    risks += [f"{labels.plural(answer.removed, 'instruction')} at risk"] * bool(answer.removed)
    cost = f", with {listed(risks)}" if risks else ""
    return Decision(f"Try “{name(answer)}”.", f"{saving}{cost}.")
