"""List prices and context windows from genai-prices, which is slow to import and so is imported late."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from ctxscope.pricing.rates import CacheKind, Price, Rates
from ctxscope_ingest.sizing.families import gpt_version

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, ModelPrice

_KEYS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_LONGEST_ID = 200
_LONG_CONTEXT = 200_000
_UNLISTED_LONG_CONTEXT = ("claude-sonnet-4-0",)  # its 1M window had the surcharge that is listed for Sonnet 4.5
_REQUEST_ENDS_FROM = (5, 6)
_TWELVE_HOUR_WRITE = 2.5  # times the input rate; the list has no column for it
_MAKERS = ("anthropic", "openai", "google", "deepseek", "x-ai", "mistral", "moonshotai", "zai", "minimax")
_ROUTE = re.compile(r"^.*/|^(?:[a-z-]+\.)?(?:anthropic|openai)\.|^[a-z_-]+:(?=[a-z])")
_SUFFIX = re.compile(r"\[\w+\]$|@\w+$|(?<=\d)-v\d+(?::\d+)?$")
_VERSION_FIRST = re.compile(r"^claude-([4-9]-\d)-(opus|sonnet|haiku)")
_SNAPSHOT = re.compile(r"-(?:\d{8}|\d{4}-\d\d-\d\d|latest)$")


def load_list() -> DataSnapshot:
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def normalise(model: str) -> str:
    """The maker's own id, without a gateway's prefix (`us.anthropic.`, `openai/`) or suffix (`[1m]`, `-v1:0`)."""
    name = _SUFFIX.sub("", _ROUTE.sub("", model.strip().lower()[-_LONGEST_ID:]))
    if not name.startswith("claude"):
        return name
    return _VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-"))


def spellings(model: str) -> list[str]:
    """The ids to look a model up by, the most exact first."""
    name = normalise(model)
    return list(dict.fromkeys([model.lower(), name, _SNAPSHOT.sub("", name)]))


def list_price(model: str, time: datetime) -> Price | None:
    info = _find(model)
    return _price(model, info, info.get_prices(time)) if info else None


def listed_change(model: str, time: datetime, term: dict[str, str]) -> tuple[Price, Price] | None:
    """The model's ordinary price and its price under a term, such as `{"speed": "fast"}`. None if that is not listed.

    The list dates a term's rates from the day on which they were checked, so an earlier call gets that day's pair.
    """
    info = _find(model)
    variants = [variant for variant in info.price_variants or () if variant.when == term] if info else []
    if info is None or not variants:
        return None
    first_day = min(getattr(variant.constraint, "start_date", time.date()) for variant in variants)
    time = max(time, datetime(first_day.year, first_day.month, first_day.day, tzinfo=UTC))
    ordinary, changed = (_price(model, info, info.get_prices(time, context)) for context in (None, term))
    return (ordinary, changed) if ordinary and changed else None


@lru_cache(maxsize=1)
def priced_models() -> tuple[str, ...]:
    """The ids of the makers' own models that have a price."""
    ids = (model.id for provider in load_list().providers if provider.id in _MAKERS for model in provider.models)
    return tuple(name for name in ids if list_price(name, datetime.now(UTC)))


def _price(model: str, info: ModelInfo, prices: ModelPrice) -> Price | None:
    from genai_prices import __version__

    if getattr(prices, "input_mtok", None) is None:
        return None
    starts = {tier.start for key in _KEYS for tier in getattr(getattr(prices, key, None), "tiers", ())}
    kind = cache_kind(model, getattr(prices, "cache_read_mtok", None) is not None)
    base = _rates(prices, 0, kind)
    tiers = tuple((start, _rates(prices, start + 1, kind)) for start in sorted(starts, reverse=True))
    if info.id in _UNLISTED_LONG_CONTEXT and not tiers:
        tiers = ((_LONG_CONTEXT, _long_context(base)),)
    return Price(base, tiers, kind, f"genai-prices {__version__}")


def list_window(model: str) -> int | None:
    info = _find(model)
    return info.context_window if info else None


def cache_kind(model: str, has_read_price: bool) -> CacheKind:
    if not has_read_price:
        return "none"
    if "claude" in model.lower():
        return "breakpoints"
    return "request_ends" if (gpt_version(model) or (0, 0)) >= _REQUEST_ENDS_FROM else "prefix"


def _rates(prices: ModelPrice, input_tokens: int, kind: CacheKind) -> Rates:
    def rate(key: str) -> float | None:
        price = getattr(prices, key, None)
        if price is None:
            return None
        passed = [tier.price for tier in getattr(price, "tiers", ()) if input_tokens > tier.start]
        return float(passed[-1] if passed else getattr(price, "base", price))

    plain, output, read, write, write_1h = map(rate, _KEYS)
    if kind == "request_ends" and plain and write and write_1h is None:
        write_1h = _TWELVE_HOUR_WRITE * plain
    return Rates.per_million(plain or 0, output or 0, read, write, write_1h)


def _long_context(base: Rates) -> Rates:
    return Rates(2 * base.input, 1.5 * base.output, 2 * base.cache_read, 2 * base.cache_write, 2 * base.cache_write_1h)


@lru_cache(maxsize=256)
def _find(model: str) -> ModelInfo | None:
    for name, provider in _candidates(model):
        try:
            return load_list().find_provider_model(name, None, provider, None)[1]
        except LookupError:
            continue
    return None


def _candidates(model: str) -> Iterator[tuple[str, str | None]]:
    """(id, provider): the maker's own price first, then that of a host which the id names."""
    yield normalise(model), None
    yield _SNAPSHOT.sub("", normalise(model)), None
    host, slash, name = model.lower().partition("/")
    if slash:
        yield name, host
        yield model, "openrouter"
