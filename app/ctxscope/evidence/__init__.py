"""Finds the facts that a session's answers rested on, and follows them through it or through a replay of it."""

from typing import TYPE_CHECKING

from ctxscope.lazy import on_first_use

if TYPE_CHECKING:
    from ctxscope.evidence.evidence import Evidence
    from ctxscope.evidence.misses import Miss
    from ctxscope.evidence.refetch import Refetches
    from ctxscope.evidence.tracing import Trace
    from ctxscope.evidence.trails import Trail
else:
    __getattr__ = on_first_use(
        __name__,
        {"Evidence": "evidence", "Miss": "misses", "Refetches": "refetch", "Trace": "tracing", "Trail": "trails"},
    )

__all__ = ["Evidence", "Miss", "Refetches", "Trace", "Trail"]
