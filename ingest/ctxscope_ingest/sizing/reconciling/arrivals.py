"""Sizes the blocks that enter between two calls, and adjusts them to the recorded growth where that is plausible."""

from collections.abc import Mapping

from ctxscope_ingest.model import Block, Call
from ctxscope_ingest.sizing.reconciling.estimators import SizeEstimator, recorded_output
from ctxscope_ingest.sizing.reconciling.shares import apportion, spread, total

SLACK = 150
"""The tokens by which any step may be off, because of message framing and short reminders that the log omits."""
_MAX_SHRINK = 0.5
_MAX_GUESS_GROWTH = 2


def size_output(call: Call, estimator: SizeEstimator) -> dict[Block, int]:
    """Sizes what a call wrote. If recorded output set the sizes, returns what each block's text alone would give."""
    for block in call.output:
        block.tokens = estimator.estimate(block)
    recorded = recorded_output(call)
    if recorded is None:
        # An early snapshot is still a lower bound.
        if not (call.usage and not call.output_is_final and call.usage.output > total(call.output) > 0):
            return {}
        recorded = call.usage.output
    by_text = {block: block.tokens if block.text else 0 for block in call.output}
    thinking = [block for block in call.output if block.category == "thinking"]
    visible = [block for block in call.output if block.category != "thinking"]
    reasoning = (call.usage and call.usage.reasoning) or recorded - total(visible)
    if thinking and visible and 0 < reasoning < recorded:
        spread(thinking, reasoning - total(thinking))
        spread(visible, recorded - reasoning - total(visible))
    else:
        spread(call.output, recorded - total(call.output))
    return by_text


def empty_unsent(blocks: list[Block], shortfall: int) -> None:
    """Empties each of these blocks if the recorded input is better explained without it."""
    for block in sorted(blocks, key=lambda block: -block.tokens):
        if shortfall > max(block.tokens / 2, SLACK):
            shortfall -= block.tokens
            block.text, block.tokens, block.counted, block.basis = None, 0, 0, "estimated"


class NewBlocks:
    """The blocks that are new in a step and are still in the window at the call that ends it."""

    def __init__(self, blocks: list[Block], by_text: Mapping[Block, int], tolerance: float) -> None:
        self.blocks = blocks
        self._by_text = by_text
        # Recorded outputs and copies of earlier blocks have known sizes, so only the others are adjusted.
        loose = [block for block in blocks if block not in by_text and block.kind != "preserved"]
        self._counted = [block for block in loose if block.text is not None]
        self._guessed = [block for block in loose if block.text is None]
        self._noise = round(tolerance * total(self._counted)) + SLACK

    def absorb(self, gap: int) -> int:
        """Resizes the blocks to close the gap between recorded and estimated input. Returns the gap that is left."""
        return self._grow(gap) if gap >= 0 else -self._shrink(-gap)

    def squeeze(self, shortfall: int) -> None:
        """Takes all of a shortfall from the blocks, because nothing else can have given it. Known sizes yield last."""
        loose = self._counted + self._guessed
        taken = min(shortfall, max(total(loose) - len(loose), 0))
        spread(loose, -taken)
        spread(self.blocks, taken - shortfall)

    def _grow(self, surplus: int) -> int:
        if unsized := [block for block in self._guessed if not block.tokens]:
            spread(unsized, surplus)
        elif self._guessed and surplus <= self._noise + _MAX_GUESS_GROWTH * total(self._guessed):
            spread(self._guessed if surplus > self._noise else self._guessed + self._counted, surplus)
        elif self.blocks and surplus <= self._noise:
            spread(self._counted or self.blocks, surplus)
        else:
            return surplus
        return 0

    def _shrink(self, shortfall: int) -> int:
        loose = self._counted + self._guessed
        if shortfall <= min(self._noise, _MAX_SHRINK * total(loose)):
            spread(loose, -shortfall)
            return 0
        # Tokens with no text behind them go first: an image's estimate, or output that was not sent back.
        doubtful = [self._doubtful(block) for block in self.blocks]
        vouched = total(self.blocks) - sum(doubtful)
        if shortfall - sum(doubtful) > min(_MAX_SHRINK * vouched + SLACK, vouched - len(self.blocks)):
            return shortfall
        taken = min(shortfall, sum(doubtful))
        for block, share in zip(self.blocks, apportion(taken, doubtful), strict=True):
            block.tokens -= share
        spread(self.blocks, taken - shortfall)
        return 0

    def _doubtful(self, block: Block) -> int:
        if block in self._by_text:
            return max(block.tokens - self._by_text[block], 0)
        return block.tokens * 3 // 4 if block.text is None else 0
