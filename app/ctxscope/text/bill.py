"""Words for a bill and a window limit."""

from ctxscope.analysis.run import Run
from ctxscope.analysis.summary import main_model
from ctxscope.pricing import Bill, Part, WindowLimit
from ctxscope.pricing.book import REVIEW_MODEL
from ctxscope.pricing.nearest import nearest_priced
from ctxscope.text import labels
from ctxscope_ingest.model import ORDINARY_TERMS, ReadWarning

PART_LABELS: dict[Part, str] = {
    "reads": "Cache reads",
    "writes": "Cache writes",
    "rewrites": "Rewrites caused by the strategy",
    "input": "Plain input",
    "summaries": "Summary calls",
    "subagents": "Sub-agents",
    "output": "Output",
}
_TERM_LABELS = {"fast": "fast-mode", "us": "US-only", "priority": "priority", "flex": "flex", "batch": "batch"}
_LIMIT_SOURCES = {
    "override": "set by you",
    "log": "stated in the log or its /context table",
    "compaction": "inferred from where it compacted",
    "peak": "inferred from its peak",
    "harness": "what the agent gives this model",
    "model": "the model's limit",
}


def prices_note(bill: Bill) -> str:
    """For a footer: whose prices, of what date, and whether the model is assumed. Empty if the cost is unknown."""
    if bill.cost_usd is None:
        return ""
    note = f"Prices of {bill.priced_on} from {' and '.join(bill.price_sources)}"
    if bill.assumed_model:
        note += f", assuming {bill.assumed_model}"
    for name, calls in bill.terms.items():
        note += f", with {_TERM_LABELS.get(name, repr(name))} rates for {labels.plural(calls, 'call')}"
    if bill.unpriced_terms:
        note += f", without the unknown rates for {' and '.join(map(repr, bill.unpriced_terms))}"
    if bill.left_out_calls:
        note += f", without {labels.plural(bill.left_out_calls, 'call')} of Codex's guardian"
    return note


def all_warnings(run: Run) -> list[ReadWarning]:
    """The warnings from reading a session, and one for each thing about its calls that could not be priced."""
    session = run.session
    calls = (call for thread in session.threads for call in thread.calls)
    # Most sessions have nothing of the kind, and need not wait for a bill.
    if not any(call.terms != ORDINARY_TERMS or call.model == REVIEW_MODEL for call in calls):
        return session.warnings
    messages = [
        f"no rate is known for {name!r}, so {labels.plural(count, 'call')} under that term got the ordinary rates; "
        'give its factor under "terms" in a price file'
        for name, count in run.bill.unpriced_terms.items()
    ]
    if count := run.bill.left_out_calls:
        messages.append(
            f"no price is known for {REVIEW_MODEL}, so the cost leaves out {labels.plural(count, 'call')} "
            "of Codex's guardian; add the model with --prices"
        )
    return [*session.warnings, *(ReadWarning(session.name, None, message) for message in messages)]


def model_label(run: Run) -> str:
    """The logged model, and the one that the prices assume if there is one."""
    logged, assumed = main_model(run.session.main), run.session.overrides.model
    if assumed is None:
        return logged or "not logged"
    return f"{assumed} (assumed{f'; the log names {logged}' if logged not in (None, assumed) else ''})"


def unknown_reason(bill: Bill) -> str | None:
    """Why the cost is unknown, and what to do about it. None if it is known."""
    if bill.cost_usd is not None:
        return None
    if bill.unpriced_model is None:
        return "The log names no model. Give one with --model."
    unknown = f"No price is known for {bill.unpriced_model[:80]!r}."
    if nearest := nearest_priced(bill.unpriced_model):
        return f"{unknown} Assume the nearest priced model with --model {nearest}, or add yours with --prices."
    return f"{unknown} Assume another with --model, or add it with --prices."


def limit_explanation(limit: WindowLimit) -> str:
    return _LIMIT_SOURCES[limit.source]
