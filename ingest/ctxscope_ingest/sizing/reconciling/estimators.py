"""How counted tokens convert to a model's own, fitted on the session's recorded growth."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from operator import attrgetter, itemgetter

from ctxscope_ingest.model import NO_TIME, Block, Call
from ctxscope_ingest.sizing.families import Family, family_of
from ctxscope_ingest.sizing.reconciling.steps import UsageStep

_MIN_TEXT = 200
"""Framing and reminders swamp the ratio of a step with less text than this."""
_MIN_STEPS = 3
_MAX_WEIGHT = 4_000
"""Keeps one huge result from deciding the fit."""
_LOWEST_SCALE, _HIGHEST_RISE = 0.6, 1.7
"""Growth above this multiple of the family's usual scale is unlogged content, not the tokenizer."""
_TIGHTEST, _LOOSEST = 0.08, 0.35
_LONG_SESSION = 500
"""With more steps to fit on, a model's newest ones join its fit in batches. A fit that moved with every call would
change old sizes all through a session that is being followed."""
_CATEGORY = attrgetter("category")
_DESCRIPTION = re.compile(r'"description": ?"((?:[^"\\]|\\.)*+)"')


@dataclass(frozen=True, slots=True)
class SizeEstimator:
    family: Family
    scale: float
    tolerance: float = _LOOSEST
    """The share by which a step's text may outgrow its estimate before the excess is unexplained."""

    def estimate(self, block: Block) -> int:
        """Estimates a draft block's size. Its `tokens` so far covers only content that has no text."""
        schema = _schema_share(self.family, block.text) if block.category == "tools" else 1
        return block.tokens + round(block.counted * self.scale * schema) + _framing(self.family, block)


Sample = tuple[Call, tuple[float, int] | None]
"""A call with recorded usage and, if only text came before it, the growth per counted token with a weight for that."""
_Timed = tuple[datetime, tuple[float, int]]


def samples_of(steps: Sequence[UsageStep]) -> list[Sample]:
    return [(step.call, _sample(step)) for step in steps if step.call]


def fit_estimators(samples: Iterable[Sample]) -> dict[str | None, SizeEstimator]:
    """Fits an estimator for each model that has recorded usage."""
    by_model: dict[str | None, list[_Timed]] = defaultdict(list)
    for call, ratio in samples:
        own = by_model[call.model]
        if ratio:
            own.append((call.time or NO_TIME, ratio))
    if sum(map(len, by_model.values())) > _LONG_SESSION:
        by_model = {model: _whole_batches(own) for model, own in by_model.items()}
    return {model: _fit(family_of(model), [ratio for _, ratio in own]) for model, own in by_model.items()}


def _whole_batches(ratios: list[_Timed]) -> list[_Timed]:
    """A batch is the largest power of two that is at most half of them, so at least two thirds count."""
    batch = 1 << max(len(ratios).bit_length() - 2, 0)
    return sorted(ratios, key=itemgetter(0))[: len(ratios) - len(ratios) % batch]


def recorded_output(call: Call) -> int | None:
    """The recorded size of the blocks that a call wrote, unless it is an early snapshot or too small to be true."""
    if not (call.usage and call.output_is_final and call.output):
        return None
    unlogged_reasoning, visible = call.usage.reasoning or 0, 0
    for block in call.output:
        if block.category == "thinking":
            unlogged_reasoning = 0
        else:
            visible += block.counted
    size = call.usage.output - unlogged_reasoning
    return size if size > visible / 2 else None


def _schema_share(family: Family, definition: str | None) -> float:
    """A provider may shorten a tool's schema, but the model sees its descriptions whole."""
    if family.schema >= 1 or not definition:
        return family.schema
    return max(family.schema, sum(map(len, _DESCRIPTION.findall(definition))) / len(definition))


def _framing(family: Family, block: Block) -> int:
    if block.text is None or block.category in ("tools", "thinking"):
        return 0
    if block.role == "tool_call":
        return family.tool_call
    return family.tool_result if block.role == "tool_result" else family.message


def _sample(step: UsageStep) -> tuple[float, int] | None:
    before, after = step.previous, step.call
    if not (before and before.usage and after and after.usage) or before.model != after.model or step.removals:
        return None
    growth, blocks = after.usage.input - before.usage.input, step.added
    written = set(before.output)
    # Without thinking, a recorded output far above the text may be reasoning that is not sent back.
    if "thinking" in map(_CATEGORY, written) and written.issubset(blocks):
        output = recorded_output(before)
        if output is not None:
            growth, blocks = growth - output, [block for block in blocks if block not in written]
    counted, family = 0, family_of(after.model)
    for block in blocks:
        if block.text is None:
            return None
        counted, growth = counted + block.counted, growth - block.tokens - _framing(family, block)
    if counted < _MIN_TEXT:
        return None
    ratio = growth / counted
    return (ratio, min(counted, _MAX_WEIGHT)) if _LOWEST_SCALE <= ratio <= family.scale * _HIGHEST_RISE else None


def _fit(family: Family, ratios: list[tuple[float, int]]) -> SizeEstimator:
    if len(ratios) < _MIN_STEPS:
        # Two steps that agree override the family's usual scale, but one step alone does not.
        votes = sorted([family.scale, *(ratio for ratio, _ in ratios)])
        return SizeEstimator(family, votes[1] if len(ratios) == 2 else family.scale)
    scale = _weighted_median(ratios)
    deviation = _weighted_median([(abs(ratio / scale - 1), weight) for ratio, weight in ratios])
    return SizeEstimator(family, scale, min(_TIGHTEST + 5 * deviation, _LOOSEST))


def _weighted_median(values: list[tuple[float, int]]) -> float:
    ordered = sorted(values)
    running = list(accumulate(weight for _, weight in ordered))
    return ordered[bisect_left(running, running[-1] / 2)][0]
