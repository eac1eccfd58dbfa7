"""A session together with what is worked out from it: its bill, its limits and its evidence.

The replay and the evidence are imported where they are used, because a command that only shows the bill needs neither.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ctxscope.analysis.sources import SourceTotal, source_totals
from ctxscope.pricing import Bill, Pricing, WindowLimit
from ctxscope.pricing.stored import stored_limit
from ctxscope_ingest.model import Overrides, Session, Thread

if TYPE_CHECKING:
    from ctxscope.evidence import Evidence, Trace
    from ctxscope.replay import Replayer, Specs
    from ctxscope.replay.compaction import Estimate
    from ctxscope.replay.digests import Writer
    from ctxscope.replay.scenarios import Suggestions


class Run:
    """A recording or a replay. Each figure is worked out when it is first asked for, and goes when the run does."""

    def __init__(self, session: Session, recording: Run | None = None) -> None:
        self.session = session
        self._recording = recording or (Run(session.recording) if session.recording else None)
        self._stored_replay: Session | None = None
        if self._recording and session.results and session.results.scenario:
            self._recording._stored_replay = session

    @property
    def recording(self) -> Run:
        """The run that this one replays, or itself if it is no replay."""
        return self._recording or self

    def replay(self, specs: Specs, pins: Sequence[str] = ()) -> Run:
        """What the recording's actions would have sent under these strategies. With no pins, the session's own hold."""
        from ctxscope.replay import parse_scenario

        stored = self.recording._stored_replay
        if stored and parse_scenario(specs) == parse_scenario(stored.scenario):
            return Run(stored, self.recording)  # without the text, a new replay could differ from the sender's
        return Run(self.recording._replayer.replay(specs, pins), self.recording)

    def written_replay(self, specs: Specs, pins: Sequence[str], writer: Writer) -> Run:
        """A replay whose summaries, notes and reports have the text that `writer` gives them."""
        return Run(self.recording._replayer.replay(specs, pins, writer), self.recording)

    def assuming(self, overrides: Overrides) -> Run:
        """The same run under another model, window limit or price file."""
        recording = self._recording and self._recording.assuming(overrides)
        session = replace(self.session, overrides=overrides, recording=recording.session if recording else None)
        run = Run(session, recording)
        if "evidence" in vars(self):
            run.evidence = self.evidence  # it takes long to find, and no assumption changes it
        return run

    @cached_property
    def bill(self) -> Bill:
        return self.recording._pricing.bill(self.session)

    @cached_property
    def model_error(self) -> float | None:
        """How far the cache model is from the recording's bill, as a share of it. None without usage or a price."""
        return self.recording._pricing.model_error

    def limit(self, thread: Thread | None = None) -> WindowLimit | None:
        """How large the window of this thread, or of the first one, may grow. None where nothing shows it."""
        thread, recording = thread or self.session.main, self.recording
        return stored_limit(recording.session, thread) or recording._pricing.limit(thread)

    @cached_property
    def sources(self) -> list[SourceTotal]:
        """The tokens and dollars of each file, tool and other source, over every thread."""
        return source_totals(self.session, self.bill)

    @cached_property
    def evidence(self) -> Evidence:
        from ctxscope.evidence import Evidence
        from ctxscope.evidence.stored import RestoredEvidence

        kind = RestoredEvidence if self.recording.session.results else Evidence
        return kind(self.session, self._recording.evidence if self._recording else None)

    def trace(self, pins: Iterable[str] = (), dismissed: Iterable[str] = ()) -> Trace:
        """Follows the pins (the session's own if none is given), the facts that were used, and the instructions."""
        from ctxscope.evidence import Trace

        return Trace(self.evidence, pins, dismissed, lambda: self.bill)

    def compaction_estimates(self, thread: Thread, calls: Iterable[int], profile: str | None) -> dict[int, Estimate]:
        """For each of these calls, what compacting its window would leave. No profile means the session's own."""
        from ctxscope.replay.compaction import estimates

        return estimates(self.session, thread, calls, profile)

    @cached_property
    def suggestions(self) -> Suggestions:
        """Strategies and scenarios whose values suit the size of the recording."""
        from ctxscope.replay.scenarios import Suggestions

        return self._recording.suggestions if self._recording else Suggestions(self.session, self.bill)

    @cached_property
    def _pricing(self) -> Pricing:
        return Pricing(self.session)

    @cached_property
    def _replayer(self) -> Replayer:
        from ctxscope.replay import Replayer

        return Replayer(self.session, self._pricing)
