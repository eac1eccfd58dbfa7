"""Whole-number arithmetic that loses no token to rounding."""

from collections.abc import Sequence
from operator import attrgetter

from ctxscope_ingest.model import Block

_TOKENS = attrgetter("tokens")


def apportion(amount: int, weights: Sequence[int]) -> list[int]:
    """Shares that sum to `amount`, in proportion to the weights, or equal if all are zero.

    No share exceeds its weight unless `amount` exceeds their sum.
    """
    if not any(weights):
        weights = [1] * len(weights)
    whole, running, given = sum(weights), 0, 0
    shares = []
    for weight in weights:
        running += weight
        shares.append(amount * running // whole - given)
        given += shares[-1]
    return shares


def total(blocks: Sequence[Block]) -> int:
    return sum(map(_TOKENS, blocks))


def spread(blocks: Sequence[Block], change: int) -> None:
    """Changes the blocks' total by `change`, in proportion to their sizes."""
    if len(blocks) == 1:
        blocks[0].tokens += change
    elif change:
        sizes = apportion(total(blocks) + change, [block.tokens for block in blocks])
        for block, size in zip(blocks, sizes, strict=True):
            block.tokens = size
