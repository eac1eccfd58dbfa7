"""Reads the terms that a request was served under, and the passes that Anthropic's server made to answer it."""

from dataclasses import replace

from ctxscope_ingest.model import ORDINARY_TERMS, UNNAMED_CATEGORY, ExtraPass, Terms, Usage
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, as_text, dicts, dig
from ctxscope_ingest.reading.messages.usage import read_usage

_ORDINARY = {"", "standard", "default", "auto", "standard_only", "on_demand", "global", "not_available"}
_LONGEST_TERM = 40


def term(value: object) -> str | None:
    """A speed, tier or region as the log names it, or None if it is the ordinary one."""
    name = value.strip().lower()[:_LONGEST_TERM] if isinstance(value, str) else ""
    return None if name in _ORDINARY else name


def read_terms(response: Json) -> Terms:
    """Anthropic states the terms in the response's usage, and OpenAI beside it."""
    usage = as_dict(response.get("usage"))
    speed, tier, region = [term(usage.get(k) or response.get(k)) for k in ("speed", "service_tier", "inference_geo")]
    if response.get("stop_reason") == "refusal" and not as_count(usage.get("output_tokens")):
        return Terms(speed, tier, region, term(dig(response, "stop_details", "category")) or UNNAMED_CATEGORY)
    return Terms(speed, tier, region) if speed or tier or region else ORDINARY_TERMS


def read_passes(response: Json, category: str | None = None) -> list[ExtraPass]:
    """Splits `usage.iterations` into the pass that is the call's window, followed by the others.

    The list is empty unless there were several. `category` is the reason for a refusal, where the log states it
    outside the response.
    """
    listed = dig(response, "usage", "iterations")
    if not listed or len(iterations := dicts(listed)) < 2:
        return []
    terms, model = read_terms(response), as_text(response.get("model")) or None
    declined = _declined(iterations, response, category)
    passes: list[tuple[Json, ExtraPass]] = []
    for index, fields in enumerate(iterations):
        usage = read_usage({"input_tokens": 0} | fields) or Usage(output=as_count(fields.get("output_tokens")))
        own_terms = replace(terms, declined=declined.get(index, None if usage.output else terms.declined))
        passes.append((fields, ExtraPass(as_text(fields.get("model")) or model, usage, own_terms)))
    _, window = passes.pop(next((index for index in range(len(passes)) if index not in declined), 0))
    if not window.usage.input:
        return []
    output, others = window.usage.output, []
    for fields, other in passes:
        if fields.get("type") in ("message", "fallback_message", None) and other.model == window.model:
            # A later pass of the same model continues the reply, so its output belongs to the call.
            output += other.usage.output
            others.append(replace(other, usage=replace(other.usage, output=0)))
        else:
            others.append(other)
    whole = read_usage(response.get("usage"))
    usage = replace(window.usage, output=output, reasoning=whole.reasoning if whole else None)
    return [replace(window, usage=usage), *others]


def _declined(iterations: list[Json], response: Json, category: str | None) -> dict[int, str]:
    """The category of each attempt that was declined before any output, by its place in the list."""
    served = next((index for index, each in enumerate(iterations) if each.get("type") == "fallback_message"), 0)
    handovers = [block for block in dicts(response.get("content")) if block.get("type") == "fallback"]
    stated = [term(dig(block, "trigger", "category")) for block in handovers]
    attempts = [(index, each) for index, each in enumerate(iterations[:served]) if each.get("type") == "message"]
    models = list(dict.fromkeys(as_text(each.get("model")) for _, each in attempts))
    categories = dict(zip(models, stated, strict=False))
    answered = {as_text(each.get("model")) for _, each in attempts if as_count(each.get("output_tokens"))}
    return {
        index: categories.get(as_text(each.get("model"))) or term(category) or UNNAMED_CATEGORY
        for index, each in attempts
        if as_text(each.get("model")) not in answered
    }
