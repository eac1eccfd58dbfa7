"""Finds the branches of a tree that grow side by side in one file, as two terminals on one session make them."""

from collections.abc import Sequence
from itertools import pairwise

ROOT = -1
MAX_INHERITING = 20
"""Later branches begin midway, since each copy of the shared history costs as much as the history itself."""

_MAX_SWITCHES = 20
"""Each switch within one thread copies a whole branch back into the window, so frequent ones take quadratic time."""


def live_branches(parents: Sequence[int]) -> list[int] | None:
    """Takes each node's parent, as an earlier position or `ROOT`, and numbers each node's branch from 0.

    A node stays in its parent's branch if its elder siblings are done by then, as after a plain rewind. The result is
    None if the file switches seldom enough to be read as one thread.
    """
    if sum(parent != node for node, parent in enumerate(parents, ROOT)) <= _MAX_SWITCHES:
        return None  # only a node that does not follow the one before it can switch
    # Each list has one place more, at its end, for the root.
    last_descendant, busy_until = [*range(len(parents)), ROOT], [ROOT] * (len(parents) + 1)
    for node in reversed(range(len(parents))):
        last_descendant[parents[node]] = max(last_descendant[parents[node]], last_descendant[node])
    branches, count = [0] * (len(parents) + 1), 1
    for node, parent in enumerate(parents):
        if busy_until[parent] < node:
            branches[node], busy_until[parent] = branches[parent], last_descendant[node]
        else:
            branches[node], count = count, count + 1
    branches.pop()
    return branches if sum(one != other for one, other in pairwise(branches)) > _MAX_SWITCHES else None


def switching_warning(count: int) -> str:
    return f"it keeps switching between {count:,} branches, so each was read as a thread of its own"
