from datetime import timedelta

import pytest

from ctxscope.analysis.findings import KINDS, find_findings, top_finding
from ctxscope.analysis.run import Run
from ctxscope.privacy.share_safe import ShareSafe
from ctxscope.samples import load_sample
from ctxscope.text import remedies
from ctxscope.text.findings import WORDINGS, finding_json, headline, title
from ctxscope.workspace import Workspace
from ctxscope_ingest.model import Usage
from tests.random_sessions import Recorder, random_session, reads

SONNET = "claude-sonnet-4-6"
READ, WRITE, OUTPUT = 0.3e-6, 3.75e-6, 15e-6
KEY_LINE = "ledger_cutoff = settle_quarter(4817, strict=True)"


def start(startup=2_000, model=None):
    recorder = Recorder(model=model)
    recorder.system(startup)
    return recorder


def idle(recorder, calls):
    for _ in range(calls):
        recorder.call()
    return recorder


def step(recorder, tool, tokens, text, arguments=None, **fields):
    recorder.call()
    use = recorder.use(tool)
    use.text = arguments or f'{{"n":{use.id}}}'
    result = recorder.answer(use, tokens, text)
    for name, value in fields.items():
        setattr(result, name, value)
    return result


def read(recorder, lines, tokens=1_000, changed=None):
    text = "\n".join(f"{n}\tvalue_{n} = {'new' if n == changed else 'old'}" for n in lines)
    return step(recorder, "read", tokens, text, path="shop/cart.py", source="shop/cart.py")


def findings(session):
    """Each one is put into words too, so that a figure or remedy that the words lack fails the test."""
    found = Workspace(session).findings()
    assert all(finding_json(each)["detail"] for each in found)
    return found


def prospect(session, remedy, pins=()):
    workspace = Workspace(session)
    workspace.pins = pins
    return workspace.prospect(remedy)


def of_kind(kind, session):
    session = session.session() if isinstance(session, Recorder) else session
    return [each for each in findings(session) if each.kind == kind]


def untried(kind, recorder):
    (finding,) = (each for each in find_findings(Run(recorder.session())) if each.kind == kind)
    return finding


def only(kind, session):
    (finding,) = of_kind(kind, session)
    return finding


@pytest.mark.parametrize("model", [None, SONNET])
def test_a_healthy_session_has_no_findings(model):
    session = reads(*[800] * 30, model=model)
    assert findings(session) == []
    assert top_finding(Run(session)) is None
    assert headline([]).startswith("No findings")


def test_a_single_call_has_no_findings():
    assert findings(reads()) == []


def test_an_oversized_result_costs_its_write_and_each_later_read():
    finding = only("oversized-results", reads(8_000, 100, 100, model=SONNET))
    assert finding.calls == {"main": [2]}
    assert finding.tokens == 8_000 * 3
    assert finding.cost_usd == pytest.approx(8_000 * (WRITE + 2 * READ))
    assert finding.remedy.specs == ("cap:tokens=5k,tools=read",)


def test_a_result_at_the_threshold_is_not_oversized():
    assert not of_kind("oversized-results", reads(5_000, 100))


def test_a_finding_that_costs_next_to_nothing_is_left_out():
    assert not of_kind("oversized-results", reads(*[100] * 40, 6_000, startup=15_000))


def test_without_a_price_the_cost_is_unknown_and_the_share_is_of_tokens():
    finding = only("oversized-results", reads(8_000))
    assert finding.cost_usd is None
    assert finding.share == 8_000 / (2_000 + 10_000)


@pytest.mark.parametrize(("second", "specs"), [(range(50), ("dedupe",)), (range(10, 30), ())])
def test_lines_that_the_window_holds_are_read_twice(second, specs):
    recorder = start()
    read(recorder, range(50))
    read(recorder, second)
    finding = only("read-twice", idle(recorder, 2))
    assert (finding.calls, finding.tokens, finding.remedy.specs) == ({"main": [3]}, 2_000, specs)


def test_a_file_fetched_back_after_a_compaction_calls_for_notes():
    recorder = start()
    read(recorder, range(50))
    recorder.call()
    recorder.compact(100)
    read(recorder, range(50))
    finding = untried("read-twice", idle(recorder, 2))
    assert remedies.group(finding.remedy) == "Write notes"
    assert "after it had left" in title(finding)


def test_reading_again_after_a_rewind_is_not_reading_twice():
    recorder = start()
    first = read(recorder, range(50))
    recorder.call()
    recorder.rewind(first)
    read(recorder, range(50))
    assert not of_kind("read-twice", idle(recorder, 2))


def test_two_pages_of_a_file_are_neither_a_repeat_nor_two_versions():
    recorder = start()
    read(recorder, range(50))
    step(recorder, "edit", 5, "ok", path="shop/cart.py")
    read(recorder, range(50, 100))
    assert findings(idle(recorder, 2).session()) == []


def edited_and_read_again(clear_first):
    recorder = start()
    old = read(recorder, range(50))
    step(recorder, "edit", 5, "ok", path="shop/cart.py")
    if clear_first:
        recorder.clear([old])
    read(recorder, range(50), changed=7)
    return idle(recorder, 3)


def test_an_outdated_read_counts_from_the_call_at_which_the_new_one_joined_it():
    finding = only("two-versions", edited_and_read_again(clear_first=False))
    assert (finding.calls, finding.tokens, KINDS[finding.kind].is_observation) == ({"main": [4]}, 3_000, True)


def test_an_outdated_read_that_was_cleared_is_no_second_version():
    assert not of_kind("two-versions", edited_and_read_again(clear_first=True))


def read_long_before(answer, before=0, after=0):
    recorder = start(2_000 + before)
    step(recorder, "read", 3_000, f"{KEY_LINE}\nmore of the file")
    for _ in range(after // 1_000 or 5):
        step(recorder, "shell", 1_000 if after else 10, f"output {recorder.size}")
    recorder.call()
    recorder.say(10, answer)
    return recorder


def test_a_large_result_that_is_never_quoted_is_work_for_a_subagent():
    finding = only("never-quoted", read_long_before("All is well."))
    assert (finding.tokens, remedies.group(finding.remedy)) == (3_000 * 6, "Use sub-agents")


def test_a_large_result_that_is_quoted_is_no_finding():
    assert not of_kind("never-quoted", read_long_before(KEY_LINE))


def test_reading_back_its_own_code_and_quoting_that_counts_as_quoting():
    recorder = idle(start(), 1)
    recorder.say(10, KEY_LINE)
    step(recorder, "read", 3_000, f"12\t    {KEY_LINE}")
    idle(recorder, 5).say(10, KEY_LINE)
    assert not of_kind("never-quoted", recorder)


def test_evidence_from_the_middle_of_a_long_window_is_observed_with_no_cost():
    session = read_long_before(KEY_LINE, before=50_000, after=60_000).session()
    finding = only("buried-evidence", session)
    assert (finding.calls, finding.tokens, finding.cost_usd) == ({"main": [62]}, None, None)
    assert [each.figures["depth"] for each in finding.occurrences] == [pytest.approx(60_000, abs=50)]
    assert findings(session)[-1] == finding


@pytest.mark.parametrize(("before", "after"), [(0, 60_000), (10_000, 10_000)], ids=["at the start", "short window"])
def test_evidence_at_an_edge_or_in_a_short_window_is_not_buried(before, after):
    assert not of_kind("buried-evidence", read_long_before(KEY_LINE, before, after))


def test_heavy_startup_costs_only_what_lies_beyond_the_allowance():
    assert only("heavy-startup", reads(100, 100, startup=45_000)).tokens == 25_000 * 3


def test_usual_startup_is_not_heavy():
    assert not of_kind("heavy-startup", reads(100, 100, startup=29_000))


def with_tools(*used):
    recorder = start()
    recorder.define("read", 200)
    recorder.define("deploy", 1_500)
    for tool in used:
        recorder.step(10, tool=tool)
    return idle(recorder, 1)


def test_a_tool_that_is_never_called_costs_its_definition_at_every_call():
    finding = only("unused-tools", with_tools(*["read"] * 5))
    assert (finding.tokens, finding.remedy.specs) == (1_500 * 6, ("defer-tools",))
    assert ([each.block.tool for each in finding.occurrences], finding.figures) == (["deploy"], {"defined": 2})


@pytest.mark.parametrize("used", [["read"] * 4 + ["deploy"], ["read"]], ids=["called once", "too short to tell"])
def test_tools_are_not_called_unused_without_cause(used):
    assert not of_kind("unused-tools", with_tools(*used))


def with_skills(*invoked):
    recorder = start()
    listing = "- kit:lint: Checks the code.\n- kit:ship: Ships the build.\n"
    recorder.add(recorder.block("skills", "startup", 4_000, listing, kind="skill_listing"))
    for name in invoked:
        recorder.add(recorder.block("skills", "harness", 10, "Body", kind="skill", source=name))
    return idle(recorder, 5)


def test_a_skill_that_is_never_invoked_costs_its_share_of_the_listing():
    finding = only("unused-skills", with_skills("lint"))
    assert finding.tokens == 2_000 * 5
    assert finding.figures == {"unused": 1, "listed": 2}


def test_skills_of_one_name_in_two_plugins_are_two_skills():
    recorder = start()
    listing = "- kit:lint: Checks the code.\n- web:lint: Checks the pages.\n"
    recorder.add(recorder.block("skills", "startup", 4_000, listing, kind="skill_listing"))
    assert only("unused-skills", idle(recorder, 5)).figures == {"unused": 2, "listed": 2}


def test_skills_that_are_all_invoked_are_no_finding():
    assert not of_kind("unused-skills", with_skills("lint", "kit:ship"))


def with_hooks(tokens):
    recorder = start()
    for _ in range(4):
        recorder.add(recorder.block("injected", "harness", tokens, "lint", kind="hook", source="PostToolUse hook"))
        recorder.call()
    return recorder


def test_hooks_add_up():
    assert only("hooks", with_hooks(300)).tokens == 300 * (4 + 3 + 2 + 1)


def test_terse_hooks_are_no_finding():
    assert not of_kind("hooks", with_hooks(20))


def resuming(recorder):
    recorder.user(10)
    recorder.event("drop", "Unlogged drop")
    recorder.event("resume", "Session resumed")


def using_a_skill(recorder):
    recorder.add(recorder.block("skills", "harness", 10, "Body", kind="skill", source="review"))


def missing_the_cache(minutes=0, before=lambda recorder: None, **changes):
    """Call 3 sends 10,000 tokens afresh that call 2 had cached."""
    recorder = idle(start(10_000, SONNET), 2)
    before(recorder)
    recorder.cached = 0
    call = recorder.call()
    call.time += timedelta(minutes=minutes)
    for name, value in changes.items():
        setattr(call, name, value)
    return recorder


@pytest.mark.parametrize(
    ("circumstances", "cause", "specs"),
    [
        ({"minutes": 20}, "after short pauses", ("cache:ttl=1h",)),
        ({"minutes": 90}, "after a break", ("compact:at=2",)),
        ({"model": "claude-sonnet-4-5"}, "after a change of model", ()),
        ({"cache_miss_reason": "tools_changed"}, "after a change of set-up", ()),
        ({"before": lambda recorder: recorder.event("clear", "Cleared")}, "after the history changed", ()),
        ({"before": lambda recorder: recorder.user(10)}, "at a new prompt", ()),
        ({"minutes": 20, "model": "claude-sonnet-4-5"}, "after short pauses", ("cache:ttl=1h",)),
        ({"minutes": 90, "before": lambda recorder: recorder.use("shell")}, "while a tool call waited", ()),
        ({"before": resuming}, "after a resume", ()),
        ({"minutes": 90, "before": resuming}, "after a break", ("compact:at=2",)),
        ({"before": lambda recorder: recorder.event("thinking_drop", "Left")}, "when earlier thinking left", ()),
        ({"before": lambda recorder: recorder.event("drop", "Of no size")}, "with no logged cause", ()),
        ({"before": using_a_skill}, "around skills", ()),
        ({}, "with no logged cause", ()),
    ],
)
def test_a_cache_miss_costs_a_write_in_place_of_a_read_and_names_its_cause(circumstances, cause, specs):
    finding = untried("cache-misses", missing_the_cache(**circumstances))
    assert (title(finding), finding.calls, finding.remedy.specs) == (f"Cache misses {cause}", {"main": [3]}, specs)
    assert finding.cost_usd == pytest.approx(10_000 * (WRITE - READ))


def test_a_skill_is_blamed_at_the_next_message_and_no_later():
    recorder = start(10_000, SONNET)
    using_a_skill(recorder)
    idle(recorder, 2)
    for _ in range(2):
        recorder.user(10)
        recorder.cached = 0
        recorder.call()
    causes = {each.variant: each.calls["main"] for each in of_kind("cache-misses", recorder)}
    assert causes == {"skill": [3], "prompt": [4]}


def test_a_log_with_no_cache_traffic_is_told_to_turn_caching_on():
    session = reads(100, 100, startup=10_000, model=SONNET)
    for call in session.main.calls:
        call.usage = Usage(uncached=call.input)
    finding = only("cache-misses", session)
    assert (finding.tokens, finding.remedy.specs) == (10_000 + 10_100, ("cache:ttl=5m",))


def test_the_rewrite_after_a_compaction_is_no_cache_miss():
    assert not of_kind("cache-misses", missing_the_cache(before=lambda recorder: recorder.compact(100)))


def compacted(summary):
    recorder = start(10_000, SONNET)
    recorder.step(4_000, 4_000, 2_000)
    recorder.call()
    recorder.compact(summary)
    return idle(recorder, 2)


def test_a_compaction_that_freed_little_costs_its_request_and_its_rewrite():
    finding = only("weak-compaction", compacted(6_000))
    assert [each.figures for each in finding.occurrences] == [{"before": 20_000, "after": 16_000}]
    assert finding.cost_usd == pytest.approx(20_000 * READ + 6_000 * (OUTPUT + WRITE))


def test_a_compaction_that_freed_much_is_no_finding():
    assert not of_kind("weak-compaction", compacted(500))


def delegating(work, model):
    """A sub-agent with 15,000 tokens of start-up reads `work` tokens, and the parent then makes 40 more calls."""
    recorder = idle(start(2_000, model), 1)
    agent = recorder.subagent()
    agent.system(15_000)
    agent.step(work)
    agent.call()
    return idle(recorder, 40)


def test_a_subagent_with_a_small_job_costs_more_than_doing_it():
    finding = only("costly-subagent", delegating(100, None))
    spent, inline = 15_000 + 15_100, 2 * 2_000 + 100 + 40 * 100
    assert (finding.tokens, finding.calls) == (spent - inline, {"main": [1]})
    assert only("costly-subagent", delegating(100, SONNET)).cost_usd > 0


@pytest.mark.parametrize("model", [None, SONNET])
def test_a_subagent_that_kept_much_out_of_the_window_is_no_finding(model):
    assert not of_kind("costly-subagent", delegating(4_900, model))


def rerunning(results, between=lambda recorder: None):
    recorder = start()
    for result in results:
        step(recorder, "shell", 50, result, '{"command":"make test"}')
        between(recorder)
    return idle(recorder, 1)


def test_the_same_call_with_the_same_result_is_repeated_whatever_its_timings():
    finding = only("repeated-call", rerunning([f"2 failed in 0.{n}s" for n in range(3)]))
    assert finding.calls == {"main": [2, 3]}
    assert finding.tokens == (2_050 + 2 * 50) + (2_100 + 50)


@pytest.mark.parametrize(
    ("results", "between"),
    [
        (["3 failed", "2 failed", "1 failed"], lambda recorder: None),
        (["2 failed"] * 2, lambda recorder: None),
        (["2 failed"] * 3, lambda recorder: step(recorder, "edit", 5, "ok")),
        (["2 failed"] * 3, lambda recorder: recorder.user(5)),
        (["2 failed"] * 3, lambda recorder: idle(recorder, 6)),
    ],
    ids=["progress", "only twice", "edits between", "asked again", "far apart"],
)
def test_a_call_that_has_a_reason_to_recur_is_not_repeated(results, between):
    assert not of_kind("repeated-call", rerunning(results, between))


def test_repeats_in_history_from_before_the_first_call_are_not_this_threads():
    recorder = start()
    for number in range(3):
        fields = {"tool": "shell", "tool_call_id": f"c{number}"}
        recorder.add(recorder.block("tool_call", "tool_call", 10, '{"command":"make test"}', **fields))
        recorder.add(recorder.block("tool_result", "tool_result", 50, "2 failed", **fields))
    assert not of_kind("repeated-call", idle(recorder, 2))


def failing(errors, calls_after):
    recorder = start()
    for number in range(errors):
        step(recorder, "shell", 100, f"error {number}", is_error=True)
    return idle(recorder, calls_after)


def test_errors_that_stay_in_the_window_are_carried_along():
    assert only("errors-carried", failing(5, 10)).tokens == 100 * (14 + 13 + 12 + 11 + 10)


@pytest.mark.parametrize(("errors", "calls_after"), [(4, 30), (6, 2)], ids=["few", "recent"])
def test_few_or_recent_errors_are_not_carried_along(errors, calls_after):
    assert not of_kind("errors-carried", failing(errors, calls_after))


@pytest.fixture(scope="module")
def coding():
    return load_sample("coding")


def test_findings_are_ranked_by_saving_and_unknown_ones_come_last(coding):
    found = findings(coding)
    savings = [each.saving.usd for each in found if each.saving]
    assert 3 < len(savings) < len(found)
    assert savings == sorted(savings, reverse=True)
    assert {finding_json(each)["saving_usd"] for each in found[len(savings) :]} == {None}


def test_a_replay_has_the_findings_of_its_recording(coding):
    assert findings(Run(coding).replay("cap").session) == findings(coding)


def test_a_remedy_that_pays_says_what_it_saves():
    session = reads(8_000, 100, 100, model=SONNET)
    simulated = prospect(session, only("oversized-results", session).remedy)
    assert simulated.verdict == "pays"
    assert simulated.row.unseen_tokens == 3_000
    assert simulated.row.effect.saving.usd == pytest.approx(3_000 * (WRITE + 2 * READ))


def test_a_remedy_that_saves_under_three_percent_is_not_said_to_pay():
    session = reads(5_100, 100, 100, model=SONNET)
    assert prospect(session, only("oversized-results", session).remedy).verdict == "saves little"


def test_a_remedy_that_turns_out_dearer_gives_way_to_a_step_whose_saving_is_unknown():
    recorder = start(10_000, SONNET)
    recorder.call()
    recorder.cached = 0
    recorder.call().time += timedelta(minutes=20)
    for _ in range(20):
        recorder.step(4_000)
        recorder.calls[-1].time += timedelta(minutes=20)
    session = recorder.session()
    finding = only("cache-misses", session)
    assert (finding.remedy.specs, finding.saving) == ((), None)
    (dropped,) = finding.dropped
    assert prospect(session, dropped).row.effect.saving.usd < 0


def test_a_remedy_that_loses_a_pin_says_so():
    recorder = start(model=SONNET)
    step(recorder, "read", 20_000, "filler\n" * 500 + KEY_LINE + "\nfiller" * 500)
    session = idle(recorder, 3).session()
    assert prospect(session, only("oversized-results", session).remedy, (KEY_LINE,)).verdict == "has losses"


def test_every_kind_has_its_words():
    assert [name for name in WORDINGS if ":" not in name] == list(KINDS)


def private_everywhere():
    """Most kinds that name a source, with `secret` in every name."""
    recorder = start(40_000, SONNET)
    recorder.define("secret_idle", 9_000)
    recorder.define("mcp__secret__idle", 9_000)
    recorder.add(recorder.block("memory", "startup", 9_000, "secret", source="secret.md", path="secret.md"))
    recorder.add(recorder.block("injected", "harness", 9_000, "secret", kind="hook", source="secret hook"))
    for _ in range(6):
        step(recorder, "secret_tool", 6_000, "secret failure", '{"secret":1}', is_error=True)
    agent = recorder.subagent()
    agent.thread.id = "secret-agent"
    agent.system(90_000)
    step(agent, "read", 7_000, "secret text", source="secret.py", path="secret.py")
    agent.call()
    return idle(recorder, 10).session()


def test_share_safe_findings_have_the_same_figures_and_no_private_name():
    session = private_everywhere()
    safe = ShareSafe(Workspace(session))
    plain, covered = findings(session), safe.findings()
    assert len(plain) >= 8
    assert "secret" in str([finding_json(each) for each in plain])
    assert "secret" not in str([finding_json(each) for each in covered])
    assert "secret" not in repr(covered)
    for one, other in zip(plain, covered, strict=True):
        assert (title(one), one.cost_usd, one.saving) == (title(other), other.cost_usd, other.saving)
        if simulated := prospect(session, one.remedy):
            assert safe.prospect(other.remedy).row.effect == simulated.row.effect


@pytest.mark.parametrize("seed", range(12))
def test_every_finding_names_real_calls_and_a_scenario_that_runs(seed):
    session = random_session(seed, 60, model=SONNET if seed % 2 else None, compact_at=30_000)
    found = findings(session)
    assert found
    for finding in found:
        assert finding.kind in KINDS
        assert all(session.thread(each.thread).call(each.call) for each in finding.occurrences)
        assert finding.share is None or 0 <= finding.share <= 1
        simulated = prospect(session, finding.remedy)
        assert simulated.verdict != "does not pay" if finding.remedy.specs else simulated is None
        assert finding.saving is None or finding.saving.share > 0
