"""One scenario with its cost and misses at 5,000 calls, for each entry of its log."""

import json
from statistics import median

import ctxscope
from ctxscope.analysis.run import Run
from ctxscope.replay import STRATEGIES
from tests.benchmarks.inputs import LIFELIKE, SHAPES
from tests.benchmarks.measuring import Figure, cpu_clock, cpu_seconds, entries

_USUAL_LINES, _MOST_LINES = 1, 2
"""What an entry may cost under the median strategy and under the slowest, in lines that `json` parses in that time."""
_MAKING_TEXT = ("select", "cap")


def figures(inputs):
    ctxscope.load("sample:coding")
    with inputs.transcript(500, LIFELIKE).open("rb") as lines:
        replies = [line for line in lines if line.startswith(b'{"type":"assistant"')]
    for shape in SHAPES:
        yield from _for_each_entry(shape.name, inputs.transcript(5_000, shape), replies)


def _for_each_entry(name, path, replies):
    """The first use of a strategy that makes excerpts also counts and searches them, which goes by the text's size."""
    start = cpu_clock()
    run = Run(ctxscope.load(path))
    loading = cpu_clock() - start
    indexing = cpu_seconds(_scenario, run, run.suggestions.strategy("cache"))
    yield Figure(f"{name}: indexing, once / loading", indexing / loading, f"{indexing:.2f} s against {loading:.2f} s")
    for each in _MAKING_TEXT:
        first = cpu_seconds(_scenario, run, run.suggestions.strategy(each))
        yield Figure(f"{name}: first {each} / loading and indexing", first / (loading + indexing), f"{first:.2f} s", 1)
    for attempt in ("first", "again"):
        line = min(cpu_seconds(_parse, replies * 10) for _ in range(3)) / len(replies) / 10
        costs = {each: _seconds_an_entry(run, run.suggestions.strategy(each)) for each in STRATEGIES}
        usual, slowest = median(costs.values()), max(costs, key=costs.get)
        for which, cost, most in (("median", usual, _USUAL_LINES), (slowest, costs[slowest], _MOST_LINES)):
            detail = f"{cost * 1e6:.1f} µs against {line * 1e6:.1f} µs"
            yield Figure(f"{name}, {attempt}, {which}: an entry / a line", cost / line, detail, most)


def _parse(lines):
    for line in lines:
        json.loads(line)


def _seconds_an_entry(run, strategy):
    return cpu_seconds(_scenario, run, strategy) / entries(run.replay([strategy]))


def _scenario(run, strategy):
    replay = run.replay([strategy])
    return replay.bill, replay.trace().new_misses
