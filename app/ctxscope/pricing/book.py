"""The prices that apply to one session: the user's file first, then the list."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ctxscope.pricing.catalog import list_price
from ctxscope.pricing.rates import LEFT_OUT, Price
from ctxscope.pricing.terms import under_terms
from ctxscope_ingest.model import Session, Terms

if TYPE_CHECKING:
    from ctxscope.pricing.price_file import ModelEntry, PriceFile

REVIEW_MODEL = "codex-auto-review"
"""Codex's guardian runs on it. It has no public price, which should not hide the cost of the session that it guards."""

_SLOT_SECONDS = 1800  # list prices change at midnight, and off-peak ones on the half hour


class UnknownPriceError(Exception):
    def __init__(self, model: str | None) -> None:
        self.model = model


class PriceBook:
    def __init__(self, recording: Session) -> None:
        self._file: PriceFile | None = None
        self._prices: dict[tuple[str | None, float, Terms], Price] = {}
        self._has_other_model = recording.main.model != REVIEW_MODEL
        self.today = datetime.now(UTC)
        """The date for calls that have none."""
        self._stored = recording.results.prices if recording.results else {}
        self._stored_entries: dict[str, ModelEntry] = {}
        if self._stored:
            from ctxscope.pricing.price_file import stored_entries  # it needs pydantic

            self._stored_entries = stored_entries(recording.name, self._stored)
        if recording.overrides.price_file is not None:
            from ctxscope.pricing.price_file import read_price_file  # it needs pydantic

            self._file = read_price_file(recording.overrides.price_file)

    def own_entry(self, model: str) -> ModelEntry | None:
        return (self._file and self._file.find(model)) or self._stored_entries.get(model)

    def listed_name(self, model: str) -> str:
        """In a file without text, the public model that a label stands for. Any other name is returned as it is."""
        stored = self._stored.get(model)
        return (stored and stored.listed_as) or model

    def price(self, model: str | None, time: datetime | None, terms: Terms) -> Price:
        time = time or self.today
        key = model, time.timestamp() // _SLOT_SECONDS, terms
        return self._prices.get(key) or self._prices.setdefault(key, self._look_up(model, time, terms))

    def _look_up(self, model: str | None, time: datetime, terms: Terms) -> Price:
        if model is None:
            raise UnknownPriceError(None)
        entry, stored, model = self.own_entry(model), self._stored_entries.get(model), self.listed_name(model)
        price = entry.price(model) if entry else list_price(model, time)
        if price and stored and entry is stored:
            price = replace(price, source="the sender's prices")
        if price is None and model == REVIEW_MODEL and self._has_other_model:
            return LEFT_OUT
        if price is None:
            raise UnknownPriceError(model)
        own_factors = {name.lower(): factor for name, factor in entry.terms.items()} if entry else {}
        return under_terms(price, model, time, terms, own_factors)
