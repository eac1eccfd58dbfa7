"""Turns a draft's counts into sizes that sum to each call's recorded input. docs/prices.md has the rules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from ctxscope_ingest.model import Thread
from ctxscope_ingest.sizing.reconciling.estimators import Sample, SizeEstimator, fit_estimators, samples_of
from ctxscope_ingest.sizing.reconciling.hints import SizeHints
from ctxscope_ingest.sizing.reconciling.reconciler import UsageReconciler
from ctxscope_ingest.sizing.reconciling.steps import steps_of

__all__ = ["SizeHints", "SizedStart", "StaleSizesError", "Unsized", "reconcile"]


class StaleSizesError(Exception):
    """The sizes that were kept of some thread no longer hold. They are dropped, so reading again succeeds."""


@dataclass(eq=False)
class SizedStart:
    """The start of a growing thread up to one of its calls, kept so that the next read need size only the rest."""

    call: int
    reconciler: UsageReconciler | None = None
    """None until the thread has been sized."""
    samples: list[Sample] = field(default_factory=list)
    estimators: dict[str | None, SizeEstimator | None] = field(default_factory=dict)
    """Those that the sizes rest on, by model."""


@dataclass(eq=False)
class Unsized:
    """A thread as its reader wrote it."""

    thread: Thread
    hints: SizeHints
    ids: Iterator[int]
    """For the blocks and events that sizing adds."""
    earlier: SizedStart | None = None
    """With one, the thread's log begins at that call."""
    to_keep: SizedStart | None = None


def reconcile(threads: list[Unsized]) -> None:
    """Rewrites each thread's log in place, with every block's size and every call's input."""
    steps = {each: list(steps_of(each.thread.log)) for each in threads}
    # The step that ends with the call at which a log begins was taken last time.
    samples = {
        each: each.earlier.samples + samples_of(steps[each][1:]) if each.earlier else samples_of(steps[each])
        for each in threads
    }
    estimators = fit_estimators(chain.from_iterable(samples.values()))
    current = [each for each in threads if _still_holds(each, estimators)]
    for each in current:
        reconciler = (each.earlier and each.earlier.reconciler) or UsageReconciler(each.ids)
        kept = each.to_keep
        fork = reconciler.run(each.thread, steps[each], estimators, each.hints, kept.call if kept else None)
        if kept:
            kept.reconciler, kept.samples = fork, [one for one in samples[each] if one[0].number <= kept.call]
            kept.estimators = {model: estimators.get(model) for model in {call.model for call in each.thread.calls}}
    if len(current) < len(threads):
        raise StaleSizesError


def _still_holds(thread: Unsized, estimators: Mapping[str | None, SizeEstimator]) -> bool:
    earlier = thread.earlier
    if not (earlier and earlier.reconciler):
        return True
    is_same_fit = all(estimators.get(model) == used for model, used in earlier.estimators.items())
    return is_same_fit and earlier.reconciler.began_alike(thread.thread, thread.hints)
