"""What a log entry costs at 5,000 calls against 500, inside one process, so that start-up flatters nothing."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import ctxscope
from ctxscope.analysis.run import Run
from ctxscope.cli.session_json import session_json
from ctxscope.replay import STRATEGIES
from tests.benchmarks.inputs import write_request_log
from tests.benchmarks.measuring import CTXSCOPE, Figure, allocated, cpu_seconds, entries, run
from tests.claude_transcript import alternating_branches

_MOST = 1.2
_TEN = 1, 10


def figures(inputs):
    paths = [*(inputs.transcript(500, seed=seed) for seed in range(10)), inputs.transcript(5_000)]
    runs = [Run(ctxscope.load(path)) for path in paths]
    sizes = list(map(entries, runs))
    yield _time("analyze", _analyze, paths, sizes, rounds=2)
    yield _memory("analyze", partial(allocated, _analyze), paths, sizes)
    yield _time("evidence", _evidence, runs, sizes, rounds=2)
    # Tracing the index's millions of small allocations would take minutes.
    yield _memory("evidence, whole process", lambda path: run(*CTXSCOPE, "evidence", path).mebibytes, paths, sizes)
    for name in STRATEGIES:
        strategy = runs[0].suggestions.strategy(name)
        replay, sizes = partial(_replay, strategy), [entries(each.replay([strategy])) for each in runs]
        yield _time(name, replay, runs, sizes, rounds=3)
        yield _memory(name, partial(allocated, replay), runs, sizes)
    yield from _alternating_branches()
    yield from _request_logs()


def _analyze(path):
    recording = Run(ctxscope.load(path))
    return session_json(recording), recording.sources


def _evidence(recording):
    """A new run remembers nothing, so the index is built each time."""
    return Run(recording.session).trace().as_json()


def _replay(strategy, recording):
    return recording.replay([strategy]).bill


def _time(name, work, subjects, sizes, rounds):
    """The last subject is the long one. The ten before it differ, or they would stay in the processor's cache."""
    *shorts, long = subjects

    def all_short():
        for short in shorts:
            work(short)

    work(shorts[0])
    times = [(cpu_seconds(all_short) / len(shorts), cpu_seconds(work, long)) for _ in range(rounds)]
    little, much = map(min, zip(*times, strict=True))
    return _growth(f"{name}: time", little * 1e3, much * 1e3, "ms", (mean(sizes[:-1]), sizes[-1]))


def _memory(name, mebibytes, subjects, sizes):
    return _growth(f"{name}: memory", mebibytes(subjects[0]), mebibytes(subjects[-1]), "MiB", (sizes[0], sizes[-1]))


def _growth(label, little, much, unit, sizes):
    longer = sizes[1] / sizes[0]
    return Figure(
        label, much / little / longer, f"{little:,.1f} → {much:,.1f} {unit} for {longer:.1f} times as many", _MOST
    )


def _alternating_branches():
    """Two terminals that take turns on one session file."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [alternating_branches(count).save(Path(folder, f"{count}.jsonl")) for count in (200, 2_000)]
        yield _time("2,000 branch switches against 200", _analyze, [*paths[:1] * 10, paths[1]], _TEN, rounds=3)
        yield _memory("2,000 branch switches against 200", partial(allocated, _analyze), paths, _TEN)


def _request_logs():
    """Ten times the requests are a hundred times the bytes, and ten times the distinct text."""
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "100.jsonl"), Path(folder, "1000.jsonl")
        write_request_log(short, 100)
        distinct = write_request_log(long, 1_000)
        ctxscope.load(short)
        yield _memory("1,000 requests against 100", partial(allocated, ctxscope.load), (short, long), _TEN)
        whole = run(*CTXSCOPE, "analyze", long)
        detail = f"{distinct / 1e6:.1f} MB distinct in {long.stat().st_size / 1e6:.0f} MB; {whole}"
        yield Figure("1,000 requests: analyze, whole process", whole.mebibytes, detail, unit="MiB")
