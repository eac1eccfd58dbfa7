"""`analyze` of a 100 MB Claude Code transcript, against the floor and against the peers that are installed."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import floor
from tests.benchmarks.inputs import LIFELIKE, SHAPES
from tests.benchmarks.measuring import CTXSCOPE, Figure, Run, fastest, mebibytes_of_all, run


def figures(inputs):
    for shape in (*SHAPES, LIFELIKE):
        name, path = shape.name, inputs.transcript(shape.calls_in_100_mb, shape)
        ours, least = fastest(
            partial(run, *CTXSCOPE, "analyze", path), partial(run, sys.executable, "-P", floor.__file__, path)
        )
        megabytes = path.stat().st_size / 1e6
        yield Figure(f"{name}, {megabytes:.0f} MB: time / floor", ours.seconds / least.seconds, f"floor {least}", 1)
        memory = mebibytes_of_all(*CTXSCOPE, "analyze", path)
        yield Figure(f"{name}: memory of both processes", memory, f"analyze {ours}", 250, unit="MiB")
        for peer, measure in (("agentsview", _agentsview), ("ccusage", _ccusage)):
            if shutil.which(peer):
                (theirs,) = fastest(partial(_in_scratch_home, measure, path), rounds=2)
                yield Figure(f"{name}: time / {peer}", ours.seconds / theirs.seconds, f"{peer} {theirs}")
            else:
                yield f"  {name}: {peer} is not on the PATH"


def _in_scratch_home(measure, transcript):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        project = home / ".claude" / "projects" / "shop"
        project.mkdir(parents=True)
        shutil.copy(transcript, project)
        return measure(home, partial(run, HOME=home, XDG_CONFIG_HOME=home, CLAUDE_CONFIG_DIR=home / ".claude"))


def _ccusage(home, run_at_home):
    return run_at_home("ccusage", "claude", "session", "--offline", "--json", "--mode", "calculate")


def _agentsview(home, run_at_home):
    """It indexes the transcript, and then reports from the index."""
    variables = {
        "AGENTSVIEW_DATA_DIR": home / "index",
        "CLAUDE_PROJECTS_DIR": home / ".claude" / "projects",
        "AGENTSVIEW_NO_DAEMON": 1,
        "AGENTSVIEW_TELEMETRY_ENABLED": 0,
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": 1,
    }
    sync = run_at_home("agentsview", "sync", **variables)
    usage = run_at_home("agentsview", "usage", "daily", "--offline", "--json", "--all", **variables)
    return Run(sync.seconds + usage.seconds, sync.cpu_seconds + usage.cpu_seconds, max(sync.mebibytes, usage.mebibytes))
