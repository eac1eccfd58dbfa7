"""`hook` on a 100 MB Claude Code transcript, against `analyze`."""

import json
import shlex
from functools import partial

from tests.benchmarks.inputs import LIFELIKE, SHAPES
from tests.benchmarks.measuring import CTXSCOPE, Figure, fastest, run


def figures(inputs):
    for shape in (*SHAPES, LIFELIKE):
        path = inputs.transcript(shape.calls_in_100_mb, shape)
        given = shlex.quote(json.dumps({"transcript_path": str(path)}))
        # A hook that fails is silent and quick, so grep makes sure that it printed.
        line = f"printf %s {given} | {shlex.join(CTXSCOPE)} hook session-start | grep ."
        hook, analyze = fastest(partial(run, "sh", "-c", line), partial(run, *CTXSCOPE, "analyze", path))
        # Only parsing the lifelike input and starting up take about a quarter of what `analyze` needs for it.
        most = None if shape is LIFELIKE else 0.25
        yield Figure(
            f"{shape.name}: time / analyze", hook.seconds / analyze.seconds, f"{hook}; analyze {analyze}", most
        )
