"""What a scenario would have done, in words and as JSON."""

from collections.abc import Iterable

from ctxscope.analysis.comparison import ScenarioRow
from ctxscope.analysis.outcome import Effect, Outcome, Spent, UncheckedOutcome
from ctxscope.analysis.run import Run
from ctxscope.pricing import Bill, Saving
from ctxscope.replay.scenarios import Scenario
from ctxscope.text import glossary, labels
from ctxscope.text.bill import PART_LABELS, prices_note, unknown_reason
from ctxscope.text.gaps import at_least
from ctxscope.text.key_figures import KeyFigure, tone_of
from ctxscope.text.unchecked import CANNOT_BE_CHECKED
from ctxscope_ingest.reading.fields import Json

FROZEN_ACTIONS = (
    "The agent's actions are frozen: this shows tokens, dollars and whether evidence is present, not task success. "
    "Only text that the agent repeated, or that you pin, is followed."
)
_NEGLIGIBLE = 0.005
_FROM_TEXT = (
    "cost_with_refetch_usd", "saving_with_refetch", "new_misses", "new_lost", "new_unknown",
    "facts_lost", "facts_unknown", "instructions_lost", "instructions_unknown", "expected_instructions_lost",
)  # fmt: skip


def spent_label(part: Spent) -> str:
    return "Re-fetches" if part == "refetches" else PART_LABELS[part]


def headline(effect: Effect) -> str:
    """Such as "42% fewer tokens, 20% more expensive, 1 fact lost"."""
    sentence = joined([token_phrase(effect), cost_phrase(effect), risk_phrase(effect), window_phrase(effect)])
    return sentence[0].upper() + sentence[1:]


def unchecked_headline(replay: Run) -> str:
    """What holds of a replay whatever the evidence will show. The price depends on that, through re-fetches."""
    phrase = token_phrase(UncheckedOutcome(replay))
    return phrase[0].upper() + phrase[1:]


def recorded_headline(run: Run) -> str:
    tokens, usd = at_least(run.session, labels.short(run.session.cumulative_all)), run.bill.total_usd
    cost = "" if usd is None else f" and cost {at_least(run.session, labels.dollars(usd))}"
    return f"As recorded, the run was sent {tokens} tokens{cost}."


def joined(phrases: Iterable[str]) -> str:
    """With commas between them, leaving out the empty ones."""
    return ", ".join(filter(None, phrases))


def token_phrase(effect: Effect | UncheckedOutcome) -> str:
    return _token_phrase(effect.token_change)


def _token_phrase(change: float) -> str:
    return f"{size_of(change)} {'more' if change > 0 else 'fewer'} tokens" if change else "same tokens"


def cost_phrase(effect: Effect) -> str:
    """The change in price once re-fetches are paid for. It says so if there are any."""
    saving = effect.saving
    if saving is None:
        return "cost unknown"
    doubt = " (within the margin of error)" if saving.is_tie and abs(saving.share) >= _NEGLIGIBLE else ""
    return saving_phrase(saving) + " with re-fetches" * bool(saving.refetch_usd) + doubt


def saving_phrase(saving: Saving) -> str:
    """Such as "9% cheaper". It follows from the two prices of `price_change`, however uncertain they are."""
    if not saving.usd:
        return "same cost"
    if saving.is_tie and abs(saving.share) < _NEGLIGIBLE:
        return "about the same cost"
    return f"{size_of(saving.share)} {'cheaper' if saving.usd > 0 else 'more expensive'}"


def price_change(saving: Saving) -> str:
    return f"{labels.dollars(saving.before_usd)} → {labels.dollars(saving.with_refetch_usd)}"


def risk_phrase(effect: Effect) -> str:
    """Like `evidence_phrase`, with an estimate in place of "at risk" for the instructions that have odds."""
    if not effect.instructions_with_odds:
        return evidence_phrase(effect)
    lost = counted(effect.facts_lost, effect.instructions_lost)
    others = effect.instructions_unknown - effect.instructions_with_odds
    unknown = counted(effect.facts_unknown, others, "other instruction")
    odds = odds_phrase(effect.expected_lost, effect.typed_count)
    return joined([lost and f"{lost} lost", f"{odds} (an estimate)", unknown and f"{unknown} at risk"])


def odds_phrase(expected_lost: float, typed_count: int) -> str:
    """Such as "about 2 of your 9 instructions would be lost". Say beside it that it is an estimate."""
    if typed_count == 1:
        return f"about a {expected_lost:.0%} chance that your instruction would be lost"
    about = f"about {round(expected_lost):,}" if round(expected_lost) else "probably none"
    return f"{about} of your {typed_count:,} instructions would be lost"


def evidence_phrase(effect: Effect) -> str:
    return joined(evidence_phrases(effect))


def evidence_phrases(effect: Effect) -> list[str]:
    """One or two phrases, the worst news first, such as "1 fact lost" and "2 instructions at risk"."""
    if not effect.is_checked:
        return [CANNOT_BE_CHECKED]
    counts = {
        "lost": counted(effect.facts_lost, effect.instructions_lost),
        "at risk": counted(effect.facts_unknown, effect.instructions_unknown),
    }
    # The recording itself may have lost a pin, which "no detected loss" would seem to deny.
    harmless = "no new loss" if effect.has_lost_pin else "no detected loss"
    return [f"{count} {status}" for status, count in counts.items() if count] or [harmless]


def gone_phrase(lost: int, unknown: int) -> str:
    """How often a fact was needed but gone, such as "2 times, and maybe 5 more"."""
    if not lost:
        return f"maybe {labels.plural(unknown, 'time')}" if unknown else "never"
    return labels.plural(lost, "time") + f", and maybe {unknown:,} more" * bool(unknown)


def window_phrase(effect: Effect) -> str:
    """Empty unless some calls would not fit the window."""
    return f"{labels.plural(effect.calls_over_window, 'call')} over the window" if effect.calls_over_window else ""


def cost_basis(outcome: Outcome) -> str:
    """How the dollars were compared, or why they could not be."""
    saving, recorded = outcome.saving, outcome.recording.bill
    if saving is None:
        return unknown_reason(outcome.bill) or unknown_reason(recorded) or ""
    prices = ". ".join(filter(None, [prices_note(outcome.bill), unlogged_note(recorded)]))
    if saving.model_error is None:
        return f"{prices}. The log records no usage, so the cache model prices both sides."
    return (
        f"{prices}. A scenario's cost is the recorded bill, changed by what a cache model says. That model is "
        f"{abs(saving.model_error):.1%} off this session's bill, so a saving under that is within the margin of error."
    )


def unlogged_note(recorded: Bill) -> str:
    """Why the recording costs more here than its logged usage does. Empty if it does not."""
    usd = recorded.unlogged_usd
    return f"The recording's cost includes about {labels.dollars(usd)} for unlogged summary calls" if usd else ""


def outcome_json(outcome: Outcome) -> Json:
    return row_json(ScenarioRow.of(Scenario("", outcome.specs), outcome))


def row_json(row: ScenarioRow) -> Json:
    effect, paid = row.effect, row.effect.saving
    saving = paid and paid.without_refetch
    figures = {
        "strategies": list(row.scenario.specs),
        "headline": headline(effect),
        "peak": row.peak,
        "subagent_peak": row.subagent_peak,
        "cumulative_all": row.cumulative_all,
        "token_change": effect.token_change,
        "calls_over_window": effect.calls_over_window,
        "cost_usd": row.cost_usd,
        "unlogged_usd": row.unlogged_usd,
        "cost_with_refetch_usd": paid and (row.cost_usd or 0) + paid.refetch_usd,
        "cost_parts": row.cost_parts or None,
        "saving_usd": saving and saving.usd,
        "saving_share": saving and saving.share,
        "saving_with_refetch": paid and paid.share,
        "is_tie": saving and saving.is_tie,
        "new_misses": (row.new_lost or 0) + (row.new_unknown or 0),
        "new_lost": row.new_lost,
        "new_unknown": row.new_unknown,
        "facts_lost": effect.facts_lost,
        "facts_unknown": effect.facts_unknown,
        "instructions_lost": effect.instructions_lost,
        "instructions_unknown": effect.instructions_unknown,
        "expected_instructions_lost": round(effect.expected_lost, 2),
        "unseen_tokens": row.unseen_tokens,
        "median_depth": row.median_depth,
        "remarks": list(row.remarks),
        "evidence_checked": effect.is_checked,
    }
    return figures if effect.is_checked else figures | dict.fromkeys(_FROM_TEXT)


def size_of(change: float) -> str:
    """Rounded first, because a change may pass 100% and so ">99%" would mean nothing."""
    return labels.percent(round(abs(change), 2) or abs(change))


def counted(facts: int, instructions: int, called: str = "instruction") -> str:
    counts = ((facts, "fact"), (instructions, called))
    return " and ".join(labels.plural(number, noun) for number, noun in counts if number)


def moved(change: float) -> str:
    return "was" if not change else "down from" if change < 0 else "up from"


def size_figures(after: UncheckedOutcome) -> list[KeyFigure]:
    """The total input and the peak, each with what it was."""
    before = UncheckedOutcome(after.recording)
    peak_note = f"was {labels.short(before.peak)}"
    if after.subagent_peak is not None:
        peak_note += f"; sub-agent {labels.short(after.subagent_peak)}"
    over = f" {labels.plural(after.calls_over_window, 'call')} would not fit." if after.calls_over_window else ""
    total_note = f"{moved(after.token_change)} {labels.short(before.cumulative_all)}"
    total, peak = glossary.TOTAL_INPUT, glossary.PEAK
    return [
        KeyFigure(
            total.name, labels.short(after.cumulative_all), total.meaning, total_note, tone_of(after.token_change)
        ),
        KeyFigure(peak.name, labels.short(after.peak), peak.meaning + over, peak_note, "bad" if over else None),
    ]
