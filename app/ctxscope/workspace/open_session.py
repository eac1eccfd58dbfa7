"""One open session: what was read, what the user chose, and the results that are worth keeping."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.analysis.focus import focus
from ctxscope.analysis.run import Run
from ctxscope.workspace.opening import Reader
from ctxscope.workspace.recent import Recent
from ctxscope_ingest.model import Overrides, Session
from ctxscope_ingest.options import ReadOptions

if TYPE_CHECKING:
    from ctxscope.evidence import Trace
    from ctxscope.replay import Strategy

_THREADS_KEPT, _REPLAYS_KEPT, _TRACES_KEPT, _CHARTS_KEPT, _FIGURES_KEPT = 2, 4, 6, 4, 256


@dataclass(frozen=True, slots=True)
class Adopted:
    """A replay with real text in its summaries, which is shown in place of the plain one for the same scenario."""

    run: Run
    strategies: tuple[Strategy, ...]
    pins: tuple[str, ...]
    stamp: object = field(default_factory=object)
    """Stands for it in the keys of caches, which must not keep the replay alive."""


@dataclass(slots=True)
class Choices:
    """What the user has chosen in a session, in its real words."""

    thread: str | None = None
    """Only this conversation or sub-agent, with those that it started. None is every thread."""
    specs: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    dismissed: frozenset[str] = frozenset()
    """The keys of the facts and instructions that are set aside."""
    adopted: Adopted | None = None
    calls_per_compaction: int = CALLS_PER_COMPACTION
    """The recommendation's bound."""


@dataclass(slots=True)
class Results:
    """Replays, traces and charts are large, so few are kept. Figures are small."""

    threads: Recent = field(default_factory=lambda: Recent(_THREADS_KEPT))
    replays: Recent = field(default_factory=lambda: Recent(_REPLAYS_KEPT))
    traces: Recent = field(default_factory=lambda: Recent(_TRACES_KEPT))
    charts: Recent = field(default_factory=lambda: Recent(_CHARTS_KEPT))
    figures: Recent = field(default_factory=lambda: Recent(_FIGURES_KEPT))


class OpenSession:
    """All that is needed to show a session as it was recorded. `Workspace` adds the rest, which is slower to import."""

    def __init__(self, session: Session, reader: Reader | None = None, options: ReadOptions | None = None) -> None:
        """A replay, such as an exported one, opens as its recording with its scenario switched on."""
        self.choices = Choices(specs=session.scenario, pins=session.pins, dismissed=frozenset(session.dismissed))
        self._reader = reader
        self._own_overrides = session.overrides
        self._whole = Run(session)
        self._results = Results()
        self.options = ReadOptions()
        if options:
            self.options = replace(options, progress=None)
            self.assume(options.overrides)

    @classmethod
    def open(cls, reader: Reader, options: ReadOptions, thread: str | None = None) -> Self:
        opened = cls(reader(replace(options, overrides=Overrides())), reader, options)
        opened.thread = thread
        return opened

    def reload(self, options: ReadOptions) -> None:
        """Takes up other options and keeps the choices. The files are read again only if that changes the result."""
        unchanged = replace(options, overrides=self.options.overrides, progress=None) == self.options
        if self._reader and not unchanged:
            session = self._reader(replace(options, overrides=Overrides()))
            self._whole, self._results, self._own_overrides = Run(session), Results(), session.overrides
        self.assume(options.overrides)
        self.options = replace(options, progress=None)

    def replace_session(self, session: Session, reader: Reader | None) -> None:
        """Takes a later read of the same files. The choices stay, as far as it still has what they name."""
        self._reader, self._own_overrides = reader, session.overrides
        self._whole, self._results = Run(session), Results()
        self.choices.thread = self.thread if self.thread in session.threads_by_id else None
        self.choices.adopted = None
        self.assume(self.options.overrides)

    def assume(self, given: Overrides) -> None:
        """What the user does not assume stays as the session came, such as a sample's model."""
        own = self._own_overrides
        overrides = Overrides(given.model or own.model, given.window or own.window, given.price_file or own.price_file)
        if overrides != self._whole.session.overrides:
            whole = self._whole.assuming(overrides)
            whole.limit()  # refuses a wrong price file here, before anything depends on it
            self._whole, self._results = whole, Results()
        self.options = replace(self.options, overrides=given)

    @property
    def thread(self) -> str | None:
        return self.choices.thread

    @thread.setter
    def thread(self, thread_id: str | None) -> None:
        self.choices.thread = thread_id and self._whole.session.thread(thread_id).id

    @property
    def specs(self) -> tuple[str, ...]:
        """The scenario that is switched on."""
        return self.choices.specs

    @specs.setter
    def specs(self, specs: Iterable[str]) -> None:
        self.choices.specs = tuple(specs)

    @property
    def pins(self) -> tuple[str, ...]:
        """Text that the user wants followed. With none, the session's own is."""
        return self.choices.pins

    @pins.setter
    def pins(self, pins: Iterable[str]) -> None:
        self.choices.pins = tuple(dict.fromkeys(pins))

    @property
    def dismissed(self) -> frozenset[str]:
        return self.choices.dismissed

    def dismiss(self, *names: str) -> None:
        """Sets facts or instructions aside. Each is named by its key, or by an id such as `fact-3`."""
        self.choices.dismissed |= {self.recording.evidence.key_of(name) for name in names}

    def restore_dismissed(self) -> None:
        self.choices.dismissed = frozenset()

    @property
    def whole(self) -> Run:
        """The recording with every thread, whichever is chosen."""
        return self._whole.recording

    @property
    def opened(self) -> Run:
        """What the file holds for the chosen thread: the recording, or the replay that was exported."""
        whole, thread = self._whole, self.choices.thread

        def narrowed() -> Run:
            session = focus(whole.session, thread)
            return whole if session is whole.session else Run(session)

        return self._results.threads.get(thread, narrowed)

    @property
    def recording(self) -> Run:
        return self.opened.recording

    def trace(self, run: Run) -> Trace:
        pins, dismissed = self.pins, self.dismissed
        return self._results.traces.get((run, pins, dismissed), lambda: run.trace(pins, dismissed))
