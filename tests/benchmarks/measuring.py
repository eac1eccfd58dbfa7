"""Times processes and functions, and prints figures beside their targets."""

import gc
import json
import os
import resource
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from dataclasses import dataclass

import psutil

CTXSCOPE = (sys.executable, "-m", "ctxscope")

# A child's peak memory starts at its parent's, so a small process in between starts the command.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, mebibytes]))
"""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} CPU), {self.mebibytes:.0f} MiB"


@dataclass(frozen=True)
class Figure:
    """One line of the report. With neither bound it is only reported."""

    label: str
    value: float
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None
    unit: str = "×"

    @property
    def is_missed(self):
        is_over = self.at_most is not None and self.value > self.at_most
        return is_over or (self.at_least is not None and self.value < self.at_least)

    def __str__(self):
        bounds = [
            f"{sign} {bound:g}" for sign, bound in (("≤", self.at_most), ("≥", self.at_least)) if bound is not None
        ]
        verdict = f"{' '.join(bounds)} {'MISSED' if self.is_missed else 'met'}" if bounds else ""
        digits = 0 if self.value >= 100 or isinstance(self.value, int) else 3 if self.value < 0.2 else 2
        return f"  {self.label:46}{self.value:8.{digits}f} {self.unit:4}{verdict:15}{self.detail}".rstrip()


def run(*command, **environment):
    """One whole process, from its start to its exit. The keywords are added to its environment."""
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return Run(*json.loads(done.stdout))


def fastest(*trials, rounds=3):
    """The best result of each trial. They take turns, so that a busy spell of the machine falls on all alike."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [min(column) for column in zip(*results, strict=True)]


def cpu_clock():
    """The seconds of this process and of its children that have ended, since one of them counts a large file."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_seconds(function, *arguments):
    gc.collect()
    start = cpu_clock()
    function(*arguments)
    return cpu_clock() - start


def mebibytes_of_all(*command):
    """The sum of the peaks of a command and of every process that it starts. `Run` has only the largest."""
    peaks = {}
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                for each in (process, *process.children(recursive=True)):
                    peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss)
            time.sleep(0.005)
    return sum(peaks.values()) / 2**20


def entries(run):
    """The length of its threads' logs: every block that enters, leaves or changes size, every event and every call."""
    return sum(len(thread.log) for thread in run.session.threads)


def allocated(function, *arguments):
    """The most MiB that the call holds at once."""
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
