"""Share-safe mode: a workspace whose results hold no text and no private name, and all the same figures."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ctxscope.analysis.findings import Finding
from ctxscope.analysis.run import Run
from ctxscope.analysis.two_runs import TwoRuns
from ctxscope.privacy.findings import relabelled_finding
from ctxscope.privacy.relabelling import Relabeller
from ctxscope.privacy.run import ShareSafeRun
from ctxscope.replay import Specs
from ctxscope.workspace import Workspace
from ctxscope.workspace.open_session import Results
from ctxscope.workspace.recent import Recent
from ctxscope_ingest.errors import UsageError

_RUNS_KEPT = 4


class ShareSafe(Workspace):
    """Wraps a workspace and shares its choices. The thread, specs and pins read as labels, and take labels or names.

    Change the options on the wrapped workspace, and then wrap it afresh.
    """

    is_share_safe = True

    def __init__(self, private: Workspace, relabeller: Relabeller | None = None) -> None:
        self.private, self.choices = private, private.choices
        self._relabeller, self._runs, self._results = relabeller or Relabeller(), Recent(_RUNS_KEPT), Results()
        self.labels = self._relabeller.labels
        self._safe_whole = self._shown(private.whole)  # first, so that a label does not depend on the chosen thread

    def refreshed(self) -> ShareSafe:
        """For a workspace that has taken up a later read. Each name keeps its label."""
        return ShareSafe(self.private, self._relabeller)

    @property
    def thread(self) -> str | None:
        return self.choices.thread and self.opened.session.main.id

    @thread.setter
    def thread(self, thread_id: str | None) -> None:
        self.private.thread = thread_id and self.labels.reveal(thread_id)

    @property
    def specs(self) -> tuple[str, ...]:
        with suppress(UsageError):
            return self.labels.specs(self.choices.specs)
        return ()  # a link's scenario that cannot be read cannot be relabelled either

    @specs.setter
    def specs(self, specs: Iterable[str]) -> None:
        self.private.specs = self.labels.revealed_specs(specs)

    @property
    def pins(self) -> tuple[str, ...]:
        return tuple(self.labels.label("pin", pin) for pin in self.choices.pins)

    @pins.setter
    def pins(self, pins: Iterable[str]) -> None:
        self.private.pins = map(self.labels.reveal, pins)

    @property
    def whole(self) -> Run:
        return self._safe_whole

    @property
    def opened(self) -> ShareSafeRun:
        run = self.private.opened
        return self._safe_whole if run is self.private.whole else self._shown(run)

    def adopted(self, specs: Specs) -> Run | None:
        run = self.private.adopted(self.labels.revealed_specs(specs)) if self.choices.adopted else None
        recording = self.recording
        assert isinstance(recording, ShareSafeRun)
        return self._runs.get(run, lambda: ShareSafeRun(run, self._relabeller, recording)) if run else None

    def findings(self, is_simulated: bool = True) -> list[Finding]:
        return [relabelled_finding(each, self._safe_whole.relabelled) for each in self.private.findings(is_simulated)]

    def beside(self, other: Workspace) -> TwoRuns:
        """Give the other workspace as it is. It gets the same labels, so "file 3" is one file in both runs."""
        pins = tuple(self.labels.label("pin", pin) for pin in self.private.beside(other).pins)
        return TwoRuns(self.opened, self._shown(other.opened), pins)

    def _shown(self, run: Run) -> ShareSafeRun:
        return self._runs.get(run, lambda: ShareSafeRun(run, self._relabeller))
