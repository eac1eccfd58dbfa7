import pytest

from tests.random_sessions import random_session, reads
from tests.replaying import simulate


@pytest.mark.parametrize("idle", ["compact:trigger=30k", "clear:trigger=30k,keep=1", "trim:tokens=30k"])
def test_a_strategy_that_others_leave_no_work_gives_the_replays_peak(idle):
    """The recording peaks at 42,000. Restarted before calls 3 and 5, the window holds at most one read."""
    replay = simulate(reads(*[10_000] * 4), ["restart:at=3|5", idle])

    (remark,) = (each for each in replay.remarks if each.startswith(idle.partition(":")[0]))
    assert ("30,000" in remark, "12,000" in remark) == (True, True)


@pytest.mark.parametrize(("tools", "remarks"), [("read|mcp__*", 0), ("read|Fetch*", 1), ("mcp__*", 2)])
def test_a_name_that_matches_no_tool_is_remarked_on_unless_it_stands_for_all_mcp_tools(tools, remarks):
    assert len(simulate(reads(10_000), [f"cap:tokens=1k,tools={tools}"]).remarks) == remarks


@pytest.mark.parametrize("idle", ["compact:trigger=900k", "clear:trigger=900k", "trim:tokens=900k"])
def test_beside_keep_all_an_idle_strategy_gives_the_larger_peak(idle):
    session = random_session(0, 50)
    replay = simulate(session, ["keep-all", idle])
    peak = max(thread.peak for thread in replay.threads)

    (remark,) = (each for each in replay.remarks if each.startswith(idle.partition(":")[0]))
    assert peak > max(thread.peak for thread in session.threads)
    assert (f"{peak:,}" in remark, "keep-all" in remark) == (True, False)
