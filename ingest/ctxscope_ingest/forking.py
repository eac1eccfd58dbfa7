"""Copies work that is under way, so that the original and the copy can each go on from there."""

from collections import defaultdict
from typing import Any, TypeVar

from ctxscope_ingest.model import Thread

T = TypeVar("T")


class Forkable:
    """A fork gets its own copy of each list, set, dict, `Thread` and `Forkable` that this holds.

    A `defaultdict` must hold lists, and those are copied too. Everything else is shared, and so must not change. The
    exception is a counter of ids, which gives both sides ids that differ.
    """


def forked(state: T) -> T:
    """Much quicker than `deepcopy`, since it copies no block, call or line."""
    made: dict[int, Any] = {}

    def fork(value: Any) -> Any:
        if type(value) in (list, set, dict):
            return value.copy()
        if type(value) is defaultdict:
            return defaultdict(list, zip(value, map(list, value.values()), strict=True))
        if not isinstance(value, (Forkable, Thread)):
            return value
        if id(value) not in made:
            made[id(value)] = twin = object.__new__(type(value))
            vars(twin).update({name: fork(each) for name, each in vars(value).items()})
        return made[id(value)]

    result: T = fork(state)
    made.clear()  # `fork` refers to itself, so only the cycle collector would free these
    return result
