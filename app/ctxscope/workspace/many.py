"""Optimizing one session or several. Python, the command and the Sessions page differ only in where theirs are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.analysis.focus import focus
from ctxscope.harnesses import ANY, Harness, target_for
from ctxscope.pricing.savings import LEAST_SAVING
from ctxscope.replay import Specs
from ctxscope.replay.settings import Config, export
from ctxscope.scanning.in_memory import scan_sessions
from ctxscope.scanning.scan import scan
from ctxscope.scanning.table import Scan, ScanEntry, SessionRow
from ctxscope.text import recommended as words
from ctxscope.text.plain_text import plain
from ctxscope.tuning.frontier import Optimum, optimize
from ctxscope.tuning.holdout import Holdout, Opener, Split, try_on_all
from ctxscope.tuning.recommended import Recommended, Shortlist
from ctxscope.tuning.search import Goal
from ctxscope.tuning.trials import Trial, run_trial
from ctxscope.workspace.opening import SAMPLE_PREFIX, Reader, reader_of
from ctxscope.workspace.workspace import Workspace
from ctxscope_ingest.errors import InputError, UsageError
from ctxscope_ingest.loading import find_sessions, read
from ctxscope_ingest.model import ReadWarning, Session
from ctxscope_ingest.options import Progress, ReadOptions
from ctxscope_ingest.reading.fields import Json

_TUNING_SHARE_OF_WORK = 0.7


@dataclass(frozen=True, slots=True)
class TuningRequest:
    pins: tuple[str, ...] = ()
    max_peak: int | None = None
    target: str | None = None
    """The name of a harness, or "any". None is the agent that wrote all the sessions."""
    calls_per_compaction: int = CALLS_PER_COMPACTION
    with_frontier: bool = True
    """Without it, `best` and `best_with_refetch` are not looked for, which saves most of the time."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Recommendation(Optimum):
    answer: Recommended
    holdout: Holdout | None
    """With several sessions, how the answers did on those that they were not tuned on."""
    settings: Mapping[tuple[str, ...], Config]
    """The harness's settings for each answer that changes something, by that answer's strategies."""
    scan: Scan | None = None
    """With several sessions, their rows. The answers name each session as its row does."""

    @property
    def recommended(self) -> Recommended | None:
        """None where even changing nothing cannot be advised: there is no text, or it is over the ceiling."""
        return None if self.answer.reason in ("no_text", "over_ceiling") else self.answer

    @property
    def harness(self) -> Harness | None:
        return self.answer.goal.harness

    @property
    def headline(self) -> str:
        return words.headline(self.answer)

    def __repr__(self) -> str:
        lines = [self.headline, *(f"{heading}: {said}" for heading, said in words.reasons(self.answer).items())]
        if self.answer.strategies:
            lines.append(f"Strategies: {list(self.answer.strategies)}")
        return "\n".join(map(plain, lines))

    def as_json(self, *, with_settings: bool = False) -> Json:
        def answer(trial: Trial) -> Json:
            config = self.settings.get(trial.strategies)
            return trial.as_json() | ({"config": config and config.as_json()} if with_settings else {})

        return ({"target": self.harness.name if self.harness else ANY} if with_settings else {}) | {
            "evidence_checked": self.is_checked,
            "unit": self.baseline.unit,
            "baseline": self.baseline.as_json(),
            "recommended": self.recommended and answer(self.recommended),
            "best": self.best and answer(self.best),
            "best_with_refetch": self.best_with_refetch and answer(self.best_with_refetch),
            "frontier": [trial.as_json() for trial in self.frontier],
            "holdout": self.holdout and self.holdout.as_json(),
        }


def optimize_sessions(sessions: Sequence[Session], request: TuningRequest) -> Recommendation:
    """For sessions that are in memory already."""
    readers = [(session.name, partial(_as_it_is, session)) for session in sessions]
    return _optimize(_entries(readers, ReadOptions()), lambda reader: reader(ReadOptions()), request, None)


def optimize_scan(found: Scan, options: ReadOptions, request: TuningRequest, progress: Progress) -> Recommendation:
    """For the sessions of a scan, which has reported its broken files already."""
    return _optimize([each for each in found.entries if each.reader], lambda reader: reader(options), request, progress)


def optimize_paths(
    paths: Sequence[str],
    options: ReadOptions,
    thread: str | None,
    request: TuningRequest,
    progress: Progress | None,
    warn: Callable[[Sequence[ReadWarning]], None],
) -> Recommendation:
    """For files, folders, archives and samples."""
    readers = [(path, reader_of(path)) for path in paths if path.startswith(SAMPLE_PREFIX)]
    files = [path for path in paths if not path.startswith(SAMPLE_PREFIX)]
    catalogue = find_sessions(files, options)
    if files and not catalogue.sessions:
        raise catalogue.error()
    if len(catalogue.sessions) > 1:
        entries = scan(files, options).entries + scan_sessions(readers, options).entries
    else:
        readers += [(each.name, partial(read, [each], catalogue=catalogue)) for each in catalogue.sessions]
        entries = _entries(readers, options)
    warn([ReadWarning(each.row.session, None, f"left out: {each.row.error}") for each in entries if not each.reader])
    if not (readable := [each for each in entries if each.reader]):
        raise InputError(catalogue.name, "none of its sessions could be read.")

    def opened(reader: Reader) -> Session:
        session = focus(reader(options), thread)
        warn(session.warnings)
        return session

    return _optimize(readable, opened, request, progress)


def _as_it_is(session: Session, options: ReadOptions) -> Session:
    return session


def _entries(readers: Sequence[tuple[str, Reader]], options: ReadOptions) -> list[ScanEntry]:
    """A single session needs no place in an order, so it is not read just to be measured."""
    if len(readers) == 1:
        return [ScanEntry(SessionRow(name), reader=reader) for name, reader in readers]
    return scan_sessions(readers, options).entries


def _optimize(
    entries: Sequence[ScanEntry], opened: Callable[[Reader], Session], request: TuningRequest, progress: Progress | None
) -> Recommendation:
    if not entries:
        raise UsageError("There is no session to optimize.")
    if request.calls_per_compaction < 1:
        raise UsageError("The calls for each compaction must be 1 or more.")
    if len(entries) > 1 or not entries[0].reader:
        return _across(entries, opened, request, progress or _quietly)
    workspace = Workspace(opened(entries[0].reader))
    workspace.pins, workspace.choices.calls_per_compaction = request.pins, request.calls_per_compaction
    answer = workspace.recommend(request.max_peak, request.target, progress)
    if request.with_frontier:
        optimum = workspace.optimize(request.max_peak, request.target, progress)
    else:
        baseline = run_trial(workspace.recording, (), answer.unit)
        optimum = Optimum(baseline, request.max_peak, answer.least_saving, is_checked=answer.reason != "no_text")
    return _with_settings(optimum, answer, None, workspace.recording.session)


def _across(
    entries: Sequence[ScanEntry], opened: Callable[[Reader], Session], request: TuningRequest, progress: Progress
) -> Recommendation:
    def tuning(share: float, doing: str) -> None:
        progress(share * _TUNING_SHARE_OF_WORK, doing)

    def checking(share: float, doing: str) -> None:
        progress(_TUNING_SHARE_OF_WORK + share * (1 - _TUNING_SHARE_OF_WORK), doing)

    goal, split = _goal(entries, request), Split(*_openers(entries, opened))
    shortlist = Shortlist(split.tuning, goal, tuning)
    optimum = Optimum(shortlist.baseline, goal.max_peak, shortlist.least_saving, is_checked=shortlist.has_text)
    if request.with_frontier:
        optimum = optimize(split.tuning, goal, tuning)
    cheapest = [trial for trial in (optimum.best, optimum.best_with_refetch) if trial]
    tried = split.try_on_others([*shortlist.trials, *cheapest, shortlist.baseline], goal.pins, checking)
    answer = shortlist.decide(tried[: len(shortlist.trials)])
    spreads = {each.trial.strategies: each.spread for each in tried}
    answers = (answer, optimum.best, optimum.best_with_refetch)
    results = (spreads.get(trial.strategies) if trial else None for trial in answers)
    holdout = Holdout(split.tuned_on, split.held_out, tuple(split.left_out), *results)
    found = _with_settings(optimum, answer, holdout, split.tuning[0].session)
    return replace(found, scan=Scan([ScanEntry(entry.row) for entry in entries]))


def evaluate_scan(
    found: Scan, options: ReadOptions, specs: Specs, pins: Sequence[str] = (), progress: Progress | None = None
) -> Recommended:
    """A scenario of the user's own on every session of a scan, with the same figures as a recommended one."""
    entries = [each for each in found.entries if each.reader]
    openers, left_out = _openers(entries, lambda reader: reader(options))
    if not openers:
        raise UsageError(" ".join(["There is no session to replay.", *left_out[:1]]))
    tried = try_on_all(openers, specs, pins, progress or _quietly)
    return Recommended.of(tried.trial, "chosen", _goal(entries, TuningRequest(tuple(pins))), LEAST_SAVING, tried)


def _quietly(share: float, doing: str) -> None:
    pass


def _goal(entries: Sequence[ScanEntry], request: TuningRequest) -> Goal:
    harness = common_harness([entry.row for entry in entries], request.target)
    return Goal(request.pins, frozenset(), request.max_peak, harness, request.calls_per_compaction)


def _openers(entries: Sequence[ScanEntry], opened: Callable[[Reader], Session]) -> tuple[list[Opener], list[str]]:
    """By the tokens that they sent, without copied history, and then by name. Also why the others are left out."""

    def named(reader: Reader, name: str) -> Session:
        session = opened(reader)  # files in two folders may have one name, which the scan tells apart
        return session if session.name == name else replace(session, name=name)

    openers: list[Opener] = []
    left_out = []
    for entry in sorted(entries, key=lambda each: (-(each.row.cumulative_all or 0), each.row.session)):
        if entry.reader and entry.row.cumulative_all:
            openers.append(partial(named, entry.reader, entry.row.session))
        else:
            left_out.append(f"{entry.row.session}: {entry.row.error or 'it shares history with other sessions.'}")
    return openers, left_out


def _with_settings(optimum: Optimum, answer: Recommended, holdout: Holdout | None, session: Session) -> Recommendation:
    harness, scenarios = answer.goal.harness, (answer.strategies, *optimum.scenarios)
    settings = {specs: export(session, specs, harness, answer.goal.pins) for specs in scenarios if specs and harness}
    return Recommendation(**vars(optimum), answer=answer, holdout=holdout, settings=settings)


def common_harness(rows: Sequence[SessionRow], target: str | None = None) -> Harness | None:
    """The named harness, or else the agent that wrote all these sessions but those left out for lack of a price."""
    taking_part = [row for row in rows if row.cost_usd is not None] or rows
    return target_for([Session(format=row.format, name=row.session) for row in taking_part if row.format], target)
