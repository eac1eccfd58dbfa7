"""`now` on a 100 MB Claude Code transcript against `analyze`, and a repeated status line against `--help`."""

import json
import shlex
from functools import partial

from tests.benchmarks.inputs import DENSE, LIFELIKE, PADDED
from tests.benchmarks.measuring import CTXSCOPE, Figure, fastest, run


def figures(inputs):
    for shape in (DENSE, PADDED, LIFELIKE):
        path = inputs.transcript(shape.calls_in_100_mb, shape)
        now, analyze = fastest(*(partial(run, *CTXSCOPE, name, path) for name in ("now", "analyze")))
        ratio = now.cpu_seconds / analyze.cpu_seconds
        # Most of `now` is start-up, which is more than a quarter of what `analyze` needs for the lifelike input.
        most = None if shape is LIFELIKE else 0.25
        yield Figure(f"{shape.name}: CPU time / analyze", ratio, f"{now}; analyze {analyze}", most)
        yield Figure("  the same by the clock, with analyze on two cores", now.seconds / analyze.seconds)
    # A status line that fails is quick too, so grep makes sure that it gave a size. The help gets the same pipes.
    piped = f"printf %s {shlex.quote(json.dumps({'transcript_path': str(path)}))} | {shlex.join(CTXSCOPE)}"
    line, help_ = (
        partial(run, "sh", "-c", f"{piped} {end}") for end in ("now --status-line | grep %", "--help | grep .")
    )
    first = line()
    repeated, least = fastest(line, help_, rounds=7)
    ratio = repeated.cpu_seconds / least.cpu_seconds
    yield Figure("repeated status line: CPU time / --help", ratio, f"{repeated}; --help {least}", 2)
    yield Figure("status line after a change", first.cpu_seconds, "of CPU time", unit="s")
