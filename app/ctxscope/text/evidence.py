"""Evidence in plain words. A story names sources such as paths, so it must be escaped like any transcript text."""

from ctxscope.analysis.evidence_rows import is_buried
from ctxscope.analysis.outcome import Outcome
from ctxscope.evidence import Trace, Trail
from ctxscope.evidence.compactions import Aftermath, FactFate
from ctxscope.evidence.facts import Fact, FactLine, Status
from ctxscope.evidence.fates import InstructionFate
from ctxscope.evidence.lifelines import Place
from ctxscope.evidence.restating import Difference
from ctxscope.evidence.trails import Absence
from ctxscope.pricing import Bill
from ctxscope.text import labels, unchecked
from ctxscope.text.outcome import cost_phrase, odds_phrase, token_phrase
from ctxscope_ingest.model import Block, Event, EventKind, Session

CAVEAT = "Only text that the agent repeated, or that you pin, is followed; a model also uses what it never quotes."

HOW_TO_READ = "A fact is text that the agent read and later repeated. Click a row to see what happened to it."

KEEP_ALL = "To repeat all your instructions after every compaction, run: ctxscope config PATH -s carry"

PLACE_LABELS: dict[Place, str] = {
    "original": "In the window",
    "again": "In the window, read again",
    "result": "In another tool result",
    "own": "In the model's own words",
    "summary": "Only in a summary or notes",
    "unknown": "Unknown",
    "subagent": "Only in a sub-agent",
    "nowhere": "Gone",
}
USE_LABELS: dict[Status, str] = {"kept": "Used", "unknown": "Needed, perhaps gone", "lost": "Needed but gone"}
INSTRUCTION_FATES: dict[InstructionFate, str] = {
    "altered": "altered",
    "gone": "gone",
    "paraphrased": "paraphrased",
    "unknown": "unknown",
    "quoted": "quoted",
    "kept": "still there",
}
_DIFFERENCES: dict[Difference, str] = {
    "negation": "seems to say the opposite",
    "number": "has another number",
    "name": "has another name or word",
}
FACT_FATES: dict[FactFate, str] = {
    "kept": "kept",
    "reinjected": "brought back",
    "read_again": "read again",
    "missing": "needed but gone",
    "unknown": "unknown",
}

_REMOVALS: dict[EventKind, str] = {
    "compaction": "dropped by the compaction",
    "clear": "cleared",
    "trim": "trimmed",
    "rewind": "rewound",
    "thinking_drop": "dropped with old thinking",
    "update": "replaced by a newer version",
    "notes": "left out of the notes",
    "select": "cut out as it entered",
    "delegate": "left out of the report",
}
_LISTED_CALLS = 4


def headline(outcome: Outcome) -> str:
    """The answer to "where did the facts go?", with no transcript text."""
    if not outcome.trace.is_checked:
        return unchecked.reason(outcome.replay)
    return _scenario_headline(outcome) if outcome.specs else _recorded_headline(outcome.trace)


def first_calls(beginning: Session, whole: Session) -> str:
    return f"the first {len(beginning.main.calls):,} of {len(whole.main.calls):,} calls"


def beginning_headline(outcome: Outcome, covered: str) -> str:
    sentence = headline(outcome)
    return f"In {covered}, {sentence[0].lower()}{sentence[1:]}"


def detail(outcome: Outcome) -> str:
    trace = outcome.trace
    if not outcome.specs:
        return CAVEAT
    parts = [f"{token_phrase(outcome.effect).capitalize()}, {cost_phrase(outcome.effect)}."]
    if trace.loss_odds:
        parts.append(f"Going by real summaries, {odds_phrase(trace.expected_lost, trace.typed_count)} (an estimate).")
    if trace.new_misses:
        parts.append(f"{_needed_phrase(trace).capitalize()}; {refetch_phrase(trace)}.")
    if trace.unseen_tokens:
        parts.append(f"{labels.short(trace.unseen_tokens)} tokens were removed before the model saw them.")
    return " ".join(parts if len(parts) > 1 else [*parts, CAVEAT])


def _needed_phrase(trace: Trace) -> str:
    fate = "gone or unknown" if trace.new_unknown else "gone"
    return f"a fact was needed but {fate} {labels.plural(len(trace.new_misses), 'time')}"


def refetch_phrase(trace: Trace) -> str:
    extra = trace.refetches
    price = f"{labels.short(extra.tokens)} tokens" if extra.usd is None else labels.dollars(extra.usd)
    return f"fetching again would add {labels.plural(extra.calls, 'call')} and {price}"


def verdict(trail: Trail) -> str:
    """Such as "lost at call 9"."""
    if trail.fate in ("altered", "paraphrased", "quoted"):
        return INSTRUCTION_FATES[trail.fate]
    if trail.status == "lost" and trail.lost_at and not trail.went_into:
        return f"lost at call {trail.lost_at:,}"
    return "kept when used" if trail.status == "kept" and trail.fact.uses and not trail.fate else trail.status


def tag(trail: Trail) -> str:
    """One word for what is followed."""
    if trail.source is None or trail.fact.kind != "instruction":
        return "pinned" if trail.pinned else "fact"
    is_own = trail.fact.is_sentence or trail.source.category == "user"
    return "user" if is_own else "skill" if trail.source.kind == "skill" else "rule"


def row_verdict(trail: Trail) -> str:
    """What became of it, in a few words that can stand beside its row."""
    if not trail.fact.is_checked:
        return "not checked"
    if trail.fate and trail.fate != "gone":
        return INSTRUCTION_FATES[trail.fate]
    if trail.status == "kept":
        return "there when needed" if trail.fact.uses else "still there"
    if trail.status != "lost":
        return "not in the log" if trail.status == "absent" else "unknown"
    if trail.misses:
        return "needed but gone"
    return f"gone at call {trail.lost_at:,}" if trail.lost_at and not trail.went_into else "gone"


def group(trail: Trail) -> str:
    """The heading that its row stands under."""
    if trail.pinned:
        return "Your pins"
    return "Your instructions" if trail.fact.kind == "instruction" else "Facts that the agent used"


def name(fact: Fact, line: FactLine, source: Block | None) -> str:
    """A rule or a skill goes by its source, since its text opens with the harness's wrapping."""
    if fact.kind == "instruction" and not fact.is_sentence and source and source.category != "user":
        return labels.shorten(source.source)
    return line.text


def passage_note(fate: InstructionFate | None, difference: Difference | None, passage: str) -> str:
    """What a summary says about an instruction or, with no fate, about a lost fact."""
    passage = passage.removeprefix("- ")
    if difference:
        return f"The summary {_DIFFERENCES[difference]}: {passage}"
    return f"{'The summary says' if fate and fate != 'gone' else 'The nearest passage of the summary'}: {passage}"


def carrier(trail: Trail) -> str:
    """What a fact of unknown status went into: a summary, a note, a report or a brief."""
    block = trail.went_into
    return "brief" if block and block.role == "tool_call" else (block and block.kind) or "report"


def story(session: Session, trail: Trail) -> str:
    """Such as "Read at call 3 from json/decoder.py, cleared at call 9, needed at call 18."."""
    if not trail.fact.is_checked:
        return "There is no text to look for it in, so it cannot be checked."
    if trail.source is None:
        return _absence(session)
    left_at = trail.lost_at or (None if trail.status == "kept" else trail.judged_at)
    earlier = [each for each in trail.absences if left_at is None or each.back_at <= left_at]
    clauses = [_arrival(trail, trail.source), *_absences(earlier), *_departure(trail), *_need(trail)]
    later = trail.absences[len(earlier) :]
    if later and later[0].left_at == trail.lost_at:
        clauses.append(f"back at call {later.pop(0).back_at:,}")
    sentence = ", ".join([*clauses, *_absences(later)]) + "."
    if is_buried(trail):
        return f"{sentence} Kept, but buried under {trail.depth:,} tokens at call {trail.judged_at:,}."
    if trail.status == "unknown":
        return f"{sentence} Whether it survives depends on text that we do not have."
    if trail.misses and not trail.new:
        return f"{sentence} The model guessed it, or the log omits a copy."
    return sentence


def compaction_headline(aftermath: Aftermath) -> str:
    if not aftermath.is_checked:
        return unchecked.NO_TEXT
    counts = [f"{count:,} {label}" for fate, label in INSTRUCTION_FATES.items() if (count := aftermath.count(fate))]
    if not counts:
        return "The log shows no instruction in the window before it."
    return f"Of {labels.plural(len(aftermath.instructions), 'instruction')} in the window: {', '.join(counts)}."


def compaction_facts(aftermath: Aftermath, bill: Bill) -> str:
    if not aftermath.is_checked:
        return ""
    counts = [f"{count:,} {label}" for fate, label in FACT_FATES.items() if (count := aftermath.count_facts(fate))]
    if not counts:
        return "No later call repeats a fact that the window held."
    sentence = f"Of {labels.plural(len(aftermath.facts), 'fact')} needed afterwards: {', '.join(counts)}."
    if not aftermath.reread_tokens:
        return sentence
    usd = aftermath.reread_usd(bill)
    price = "" if usd is None else f", which cost {labels.dollars(usd)} in all"
    return f"{sentence} Reading again brought in {labels.short(aftermath.reread_tokens)} tokens{price}."


def _recorded_headline(trace: Trace) -> str:
    used = [trail for trail in trace.evidence if trail.fact.uses]
    facts = _facts_clause(used) if used else "no call repeats a fact from outside"
    sentence = f"{_instructions_clause(trace.instructions)}; {facts}." if trace.instructions else f"{facts}."
    return sentence[0].upper() + sentence[1:]


def _instructions_clause(instructions: list[Trail]) -> str:
    total = labels.plural(len(instructions), "instruction")
    altered = sum(trail.fate == "altered" for trail in instructions)
    if gone := sum(trail.status == "lost" for trail in instructions) - altered:
        also = f" and {altered:,} {'was' if altered == 1 else 'were'} altered" if altered else ""
        return f"{gone:,} of {total} left the window{also}"
    if altered:
        return f"a summary altered {altered:,} of {total}"
    if unknown := sum(trail.status == "unknown" for trail in instructions):
        return f"{unknown:,} of {total} went into a summary that the log does not show"
    return f"{'your instruction' if len(instructions) == 1 else f'all {total}'} stayed in the window"


def _facts_clause(used: list[Trail]) -> str:
    total = labels.plural(len(used), "fact")
    if gone := sum(trail.status == "lost" for trail in used):
        return f"{gone:,} of {total} {'was' if gone == 1 else 'were'} needed but gone"
    if unknown := sum(trail.status != "kept" for trail in used):
        return f"{unknown:,} of {total} may have been gone when needed"
    return f"{'the one fact was' if len(used) == 1 else f'all {total} were'} there when needed"


def _scenario_headline(outcome: Outcome) -> str:
    followed = len(outcome.trace.pins) + len(outcome.trace.facts)
    total = labels.plural(followed, "fact")
    if outcome.verdict == "kept":
        return f"This scenario has no detected loss{f' among {total}' if followed else ''}."
    fates = (
        ("loses {}", outcome.facts_lost, outcome.instructions_lost),
        ("leaves {} unknown", outcome.facts_unknown, outcome.instructions_unknown),
    )
    clauses = []
    for verb, facts, instructions in fates:
        counts = [f"{facts:,} of {total}"] if facts else []
        counts += [labels.plural(instructions, "instruction")] if instructions else []
        clauses += [verb.format(" and ".join(counts))] if counts else []
    return f"This scenario {', and '.join(clauses)}."


def _arrival(trail: Trail, source: Block) -> str:
    origin = labels.shorten(source.source, 48)
    if trail.entered_at is None:
        return f"Read from {origin} by a sub-agent, and never reported"
    at = f"at call {trail.entered_at:,}"
    if source.category == "subagent":
        return f"Read by a sub-agent and reported {at}" if trail.subagent else f"Reported by a sub-agent {at}"
    if trail.subagent:
        return f"Read {at} from {origin} by a sub-agent"
    if source.role == "tool_result" and trail.fact.is_sentence:
        return f"Given by the user in an answer {at}"
    if source.role == "user":
        return f"Given by the user {at}"
    if source.role in ("assistant", "tool_call"):
        return f"Written by the model before call {trail.entered_at:,}"
    return f"{'Read' if source.role == 'tool_result' else 'Loaded'} {at} from {origin}"


def _departure(trail: Trail) -> list[str]:
    if trail.lost_at is None:
        return []
    compactions = "compactions" if len(trail.carried_at) > 1 else "compaction"
    clauses = [f"carried by the {compactions} at {_calls(trail.carried_at)}"] if trail.carried_at else []
    at = f"at call {trail.lost_at:,}"
    if trail.went_into is None:
        verb = "altered by the summary" if trail.fate == "altered" else _removal(trail.removed_by)
        return [*clauses, f"{verb} {at}"]
    clauses.append("left to a sub-agent's brief" if carrier(trail) == "brief" else f"left to a {carrier(trail)} {at}")
    return [*clauses, "which later left too"] if trail.status == "lost" else clauses


def _absences(absences: list[Absence]) -> list[str]:
    if len(absences) > _LISTED_CALLS:
        return [f"out of the window at calls {', '.join(f'{each.left_at}–{each.back_at - 1}' for each in absences)}"]
    return [f"{_removal(each.removed_by)} at call {each.left_at:,}, back at call {each.back_at:,}" for each in absences]


def _removal(event: Event | None) -> str:
    return _REMOVALS.get(event.kind, "removed") if event else "out of the window"


def _need(trail: Trail) -> list[str]:
    if trail.misses:
        return [f"needed at {_calls([miss.call for miss in trail.misses])}"]
    if trail.fate:
        form = "" if trail.fate == "kept" else f", {trail.fate}"
        return [f"still there at the last call{form}"] if trail.status == "kept" else []
    if trail.fact.uses:
        return [f"used at {_calls(trail.used_at)}"]
    return ["still there at the last call"] if trail.status == "kept" else []


def _absence(session: Session) -> str:
    if any(block.category in ("startup", "history") and block.tokens for block in session.main.blocks):
        return "Not in the log. It may be in the start-up content or earlier history that the log omits."
    return "Not in the log."


def _calls(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"call {numbers[0]:,}"
    if len(numbers) > _LISTED_CALLS:
        return f"{len(numbers):,} calls from {numbers[0]:,} to {numbers[-1]:,}"
    return f"calls {', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
