"""The one place where Python's cycle collector is tuned. Only ctxscope's own processes call it, never the library."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS_BETWEEN_RUNS = 200_000


def tune_collector() -> None:
    """A long session is millions of objects and little garbage. By default the collector walks them over and over."""
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_RUNS)
    atexit.register(gc.freeze)  # or Python takes them all apart before it exits


@contextmanager
def no_collections() -> Iterator[None]:
    """For a command that builds one session, prints and ends, and so leaves no garbage worth looking for."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the next allocation would start a collection of all that was built
        gc.enable()


def collect_ahead() -> None:
    """Call it where nobody waits. It does the collection that would otherwise fall in the middle of the next click."""
    new_objects, young_collections, _ = gc.get_count()
    if new_objects > _NEW_OBJECTS_BETWEEN_RUNS / 4:
        gc.collect(1 if young_collections >= gc.get_threshold()[1] else 0)


def give_back_memory() -> None:
    """Call it after dropping a session. The tuned collector would seldom find it, and glibc keeps what is freed."""
    import ctypes

    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
