"""Taking up one new call of a 100 MB transcript that is being followed, against loading it. Both are CPU time."""

import gc
import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean

import ctxscope
from ctxscope.workspace import Workspace
from ctxscope.workspace.following import follower_of, take_up
from ctxscope_ingest.loading import find_sessions
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.session_files import SessionFiles
from tests.benchmarks.codex_agent import CALLS_IN_100_MB
from tests.benchmarks.inputs import LIFELIKE, SHAPES
from tests.benchmarks.measuring import Figure, cpu_clock

_NEW_CALLS = 40
_CALLS_SINCE_SWITCH = 100
_MOST = 0.03


def figures(inputs):
    ctxscope.load("sample:coding")
    sessions = [
        (each.name, each.calls_in_100_mb, partial(inputs.transcript, shape=each)) for each in (*SHAPES, LIFELIKE)
    ]
    for name, calls, written in [*sessions, ("Codex", CALLS_IN_100_MB, inputs.rollout)]:
        with tempfile.TemporaryDirectory() as folder:
            yield from _against_loading(name, calls, Path(shutil.copy(written(calls), folder)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(inputs.transcript(LIFELIKE.calls_in_100_mb, LIFELIKE), folder))
        earlier = _cut_last_calls(path, _NEW_CALLS + _CALLS_SINCE_SWITCH)
        with path.open("ab") as file:
            file.writelines(lines.replace(b"claude-sonnet-4-6", b"claude-opus-4-6") for lines in earlier)
        yield from _against_loading("after a model switch", LIFELIKE.calls_in_100_mb, path)


def _against_loading(name, calls, path):
    new_calls, options = _cut_last_calls(path), ReadOptions()
    catalogue = find_sessions(path)
    files = SessionFiles(catalogue.sessions[0], catalogue)
    follower = follower_of(files, [path], options)
    loading, workspace = _cpu_seconds(partial(Workspace.open, files, options))
    take_up(workspace, follower, keep=True)
    times = []
    for lines in new_calls:
        with path.open("ab") as file:
            file.write(lines)
        times.append(_cpu_seconds(lambda: follower.has_changed() and take_up(workspace, follower, keep=True))[0])
    assert len(workspace.whole.session.main.calls) == calls
    detail = f"{mean(times):.3f} s, at most {max(times):.2f} s; loading {loading:.2f} s"
    yield Figure(f"{name}: one new call / the load", mean(times) / loading, detail, _MOST)
    yield Figure(f"{name}: finding that nothing changed", _cpu_seconds(follower.has_changed)[0] * 1000, unit="ms")


def _cut_last_calls(path, calls=_NEW_CALLS):
    """Shortens the file, and returns the lines that it lost, a call at a time."""
    lines = path.read_bytes().splitlines(keepends=True)
    is_reply = [line.startswith(b'{"type":"assistant"') or b'"type":"reasoning"' in line[:200] for line in lines]
    starts = [at for at in range(1, len(lines)) if is_reply[at] and not is_reply[at - 1]][-calls:]
    path.write_bytes(b"".join(lines[: starts[0]]))
    return [b"".join(lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _cpu_seconds(function):
    gc.collect()
    start = cpu_clock()
    result = function()
    return cpu_clock() - start, result
