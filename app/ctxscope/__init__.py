"""A profiler for an LLM agent's context window. `__all__` is the whole public Python surface."""

from typing import TYPE_CHECKING

from ctxscope.lazy import on_first_use
from ctxscope_ingest.errors import CtxscopeError

if TYPE_CHECKING:
    from ctxscope import recorders
    from ctxscope.api.functions import load, optimize, simulate, trace
    from ctxscope.api.notebook import compare, findings, plot, timeline
    from ctxscope.api.session import Session

__all__ = [
    "CtxscopeError",
    "Session",
    "compare",
    "findings",
    "load",
    "optimize",
    "plot",
    "recorders",
    "simulate",
    "timeline",
    "trace",
]

# Every command runs this file, so each name is imported on first use.
_MODULES = {
    "Session": "api.session",
    "recorders": "recorders",
    **dict.fromkeys(("load", "optimize", "simulate", "trace"), "api.functions"),
    **dict.fromkeys(("compare", "findings", "plot", "timeline"), "api.notebook"),
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # or a type checker would accept any name
    __getattr__ = on_first_use(__name__, _MODULES)
