"""Each provider's usage as a `Usage`, whose input fields do not overlap."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ctxscope_ingest.model import Call, Usage
from ctxscope_ingest.reading.fields import Json, as_count, as_dict, dicts, dig

_WRITES = (
    "cache_creation_input_tokens", "cache_creation_tokens", "cache_write_input_tokens", "cache_write_tokens",
    "cacheWriteTokens",
)  # fmt: skip
_BY_LIFETIME = ("cache_creation", "cache_creation_token_details", "cache_write_tokens_details")
_SHORT_WRITES = ("ephemeral_5m_input_tokens", "ttl_30m_tokens")
_LONG_WRITES = ("ephemeral_1h_input_tokens", "ttl_12h_tokens")
_ANY_READ = re.compile(r"cache.?(?:read|hit)|(?<!un)(?<!non)(?<!non_)cached", re.IGNORECASE)
_ANY_WRITE = re.compile(r"cache.?(?:write|creat)", re.IGNORECASE)
_BESIDE_INPUT = re.compile(r"creat|(?:read|write).?input", re.IGNORECASE)
"""Anthropic's and Bedrock's words for cache counts, which their input counts leave out."""


def read_usage(value: object) -> Usage | None:
    """Recognises the provider by the names of the fields. Returns None if no input is recorded."""
    fields = as_dict(value)
    if "prompt_tokens" in fields:
        usage = _chat(fields)
    elif "promptTokenCount" in fields or "prompt_token_count" in fields:
        usage = _gemini(fields)
    elif "input_token_details" in fields or "output_token_details" in fields:
        usage = _langchain(fields)
    elif "input_tokens_details" in fields or "cached_input_tokens" in fields:
        usage = _responses(fields)
    elif "input_tokens" in fields and ("cache_read_input_tokens" in fields or "cache_creation" in fields):
        usage = _anthropic(fields)
    else:
        usage = _any_spelling(fields)
    return usage if usage.input else None


def inclusive_usage(total: int, read: int = 0, write: int = 0, output: int = 0, reasoning: int = 0) -> Usage:
    """Builds usage from an input total that includes the cache. Cache counts too big to fit are added on top."""
    uncached = next(rest for rest in (total - read - write, total - read, total) if rest >= 0)
    return Usage(uncached, read, write, output=output, reasoning=reasoning or None)


def cache_counts(fields: Json) -> tuple[int, int]:
    """The cache's reads and writes, whatever their names. Where there are several, the largest is the total."""
    names = _cache_names(fields)
    reads = [name for name in names if not _ANY_WRITE.search(name)]
    return _largest(fields, *reads), _largest(fields, *filter(_ANY_WRITE.search, names))


def _cache_names(fields: Json) -> list[str]:
    names = (name for name in fields if "token" in name.lower() and "cost" not in name.lower())
    flat = (name for name in names if not isinstance(fields[name], dict | list))
    return [name for name in flat if _ANY_READ.search(name) or _ANY_WRITE.search(name)]


def with_long_writes(usage: Usage, tokens: int) -> Usage:
    """Moves this many of the cache writes to the longer lifetime."""
    moved = min(tokens, usage.cache_write_5m)
    if not moved:
        return usage
    return Usage(usage.uncached, usage.cache_read, usage.cache_write_5m - moved, moved, usage.output, usage.reasoning)


def _omits_cache_writes(fields: Json) -> bool:
    """Whether this usage shows a LiteLLM version that leaves Claude's cache writes out of `prompt_tokens`."""
    return "prompt_tokens" in fields and as_count(fields["prompt_tokens"]) < sum(_chat_cache(fields))


def add_omitted_writes(calls: Iterable[tuple[Call, object]]) -> None:
    """Adds cache writes to every call's input, if the logged usage of any call shows that they were left out."""
    logged = [(call, as_dict(fields)) for call, fields in calls]
    if any(_omits_cache_writes(fields) for _, fields in logged):
        for call, fields in logged:
            if call.usage and "prompt_tokens" in fields and not _omits_cache_writes(fields):
                call.usage = replace(call.usage, uncached=call.usage.uncached + _chat_cache(fields)[1])


def _chat_cache(fields: Json) -> tuple[int, int]:
    details = as_dict(fields.get("prompt_tokens_details"))
    read = _largest(fields, "cache_read_input_tokens", "prompt_cache_hit_tokens", "cache_read_tokens", "cached_tokens")
    return read or as_count(details.get("cached_tokens")), _writes(fields) or _writes(details)


def _chat(fields: Json) -> Usage:
    reasoning = as_count(dig(fields, "completion_tokens_details", "reasoning_tokens") or fields.get("reasoning_tokens"))
    output = as_count(fields.get("completion_tokens"))
    usage = inclusive_usage(as_count(fields["prompt_tokens"]), *_chat_cache(fields), output, reasoning)
    return _with_tiers(usage, fields, as_dict(fields.get("prompt_tokens_details")))


def _responses(fields: Json) -> Usage:
    details = as_dict(fields.get("input_tokens_details"))
    usage = inclusive_usage(
        as_count(fields.get("input_tokens")),
        as_count(details.get("cached_tokens") or fields.get("cached_input_tokens")),
        _writes(details) or _writes(fields),
        as_count(fields.get("output_tokens")),
        as_count(dig(fields, "output_tokens_details", "reasoning_tokens") or fields.get("reasoning_output_tokens")),
    )
    return _with_tiers(usage, fields, details)


def _anthropic(fields: Json) -> Usage:
    usage = Usage(
        as_count(fields.get("input_tokens")),
        as_count(fields.get("cache_read_input_tokens")),
        _writes(fields),
        output=as_count(fields.get("output_tokens")),
        reasoning=_thinking(fields) or None,
    )
    return _with_tiers(usage, fields)


def _thinking(fields: Json) -> int:
    details = fields.get("output_tokens_details")
    return _largest(details, "thinking_tokens", "reasoning_tokens") if isinstance(details, dict) else 0


def _langchain(fields: Json) -> Usage:
    details = as_dict(fields.get("input_token_details"))
    usage = inclusive_usage(
        as_count(fields.get("input_tokens")),
        _largest(details, "cache_read", "priority_cache_read", "flex_cache_read"),
        _largest(details, "cache_creation", "priority_cache_creation", "flex_cache_creation") or _writes(details),
        as_count(fields.get("output_tokens")),
        as_count(dig(fields, "output_token_details", "reasoning")),
    )
    return _with_tiers(usage, details)


def _gemini(fields: Json) -> Usage:
    thoughts = _largest(fields, "thoughtsTokenCount", "thoughts_token_count")
    return inclusive_usage(
        _largest(fields, "promptTokenCount", "prompt_token_count"),
        _largest(fields, "cachedContentTokenCount", "cached_content_token_count"),
        output=_largest(fields, "candidatesTokenCount", "candidates_token_count") + thoughts,
        reasoning=thoughts,
    )


def _any_spelling(fields: Json) -> Usage:
    """The input is taken to include the cache, unless the names or the stated total show that it does not."""
    names = fields.keys() & {"input_tokens", "inputTokens", "promptTokens"}
    if not names:
        return Usage()
    tokens = _largest(fields, *names)
    output = _largest(fields, "output_tokens", "outputTokens", "completionTokens")
    reasoning = _thinking(fields) or as_count(fields.get("reasoningTokens"))
    counts = fields | as_dict(fields.get("inputTokenDetails"))
    read, write = cache_counts(counts)
    write = write or _writes(fields)
    is_beside = _largest(fields, "total_tokens", "totalTokens") == tokens + read + write + output
    if is_beside or any(map(_BESIDE_INPUT.search, _cache_names(counts))):
        usage = Usage(tokens, read, write, output=output, reasoning=reasoning or None)
    else:
        usage = inclusive_usage(tokens, read, write, output, reasoning)
    by_lifetime = dicts(fields.get("cacheDetails"))
    hour = sum(as_count(each.get("inputTokens")) for each in by_lifetime if each.get("ttl") == "1h")
    return with_long_writes(usage, hour or _share(fields, _LONG_WRITES))


def _writes(fields: Json) -> int:
    """The total of the cache writes, or the sum of their lifetimes' shares where a log has only those."""
    return _largest(fields, *_WRITES) or _share(fields, _SHORT_WRITES) + _share(fields, _LONG_WRITES)


def _share(fields: Json, keys: tuple[str, ...]) -> int:
    largest = _largest(fields, *keys)
    for name in _BY_LIFETIME:
        if name in fields and isinstance(fields[name], dict):
            largest = max(largest, _largest(fields[name], *keys))
    return largest


def _with_tiers(usage: Usage, *holders: Json) -> Usage:
    if not usage.cache_write_5m:
        return usage
    return with_long_writes(usage, max(_share(holder, _LONG_WRITES) for holder in holders))


def _largest(fields: Json, *keys: str) -> int:
    largest = 0
    for key in keys:
        if key in fields:
            largest = max(largest, as_count(fields[key]))
    return largest
