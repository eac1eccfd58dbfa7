"""A response's usage, which each of its lines repeats and only the last may have complete."""

from dataclasses import replace

from ctxscope_ingest.formats.claude_code.lines import Response
from ctxscope_ingest.model import UNNAMED_CATEGORY, ExtraPass, Terms, Usage
from ctxscope_ingest.reading.fields import Json, as_dict, as_text, dig
from ctxscope_ingest.reading.messages.terms import read_passes, read_terms, term
from ctxscope_ingest.reading.messages.usage import read_usage


def passes_of(message: Json) -> list[ExtraPass]:
    """The pass that is the call's window, and then any others that were billed with it."""
    if passes := read_passes(message):
        return passes
    usage = read_usage({"input_tokens": 0} | as_dict(message.get("usage"))) or Usage()
    return [ExtraPass(as_text(message.get("model")) or None, usage, read_terms(message))]


def note_usage(response: Response, message: Json, passes: list[ExtraPass]) -> None:
    """Keeps the fullest usage that the response's lines give."""
    window, known = passes[0], response.usage
    if window.usage.input and (known is None or window.usage.output >= known.output):
        response.usage, response.extra_passes = window.usage, tuple(passes[1:])
        response.model, response.terms = window.model or response.model, window.terms or response.terms
        response.is_final = bool(message.get("stop_reason")) or (response.is_final and known == window.usage)
    response.model = response.model or window.model
    if "diagnostics" in message and (reason := dig(message, "diagnostics", "cache_miss_reason")):
        response.cache_miss_reason = as_text(dig(reason, "type") or reason)


def name_refusal(response: Response, category: object) -> bool:
    """Gives the category of a refusal notice to the attempts that lack one. Says whether there were any."""

    def named(terms: Terms) -> Terms:
        return replace(terms, declined=term(category) or terms.declined) if _is_unnamed(terms) else terms

    found = any(map(_is_unnamed, (response.terms, *(extra.terms for extra in response.extra_passes))))
    response.terms = named(response.terms)
    response.extra_passes = tuple(
        replace(each, terms=each.terms and named(each.terms)) for each in response.extra_passes
    )
    return found


def _is_unnamed(terms: Terms | None) -> bool:
    return terms is not None and terms.declined == UNNAMED_CATEGORY
