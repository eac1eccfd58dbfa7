import random
from dataclasses import replace

import pytest
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from ctxscope_ingest.errors import UsageError
from tests.random_sessions import Recorder, reads
from tests.replaying import bill, simulate

SONNET = "claude-sonnet-4-6"


def steps(session):
    return [call.input for call in session.main.calls if call.purpose == "step"]


def last_window(session):
    return [span.block for span in session.main.snapshot(len(session.main.calls))]


def read(recorder, path, tokens, text="contents"):
    (result,) = recorder.step(tokens, text=text)
    result.path = result.source = path


def test_one_more_call_writes_a_summary_that_replaces_the_history():
    replay = simulate(reads(10_000, 10_000, 10_000, model=SONNET), ["compact:trigger=20k,summary=500"])
    assert [(call.input, call.recorded_call) for call in replay.main.calls] == [
        (2_000, 1), (12_000, 2), (22_000, None), (2_500, 3), (12_500, 4),
    ]  # fmt: skip
    assert last_window(replay)[1].text is None
    assert bill(replay).parts["summaries"] == pytest.approx((12_000 * 0.3 + 10_000 * 3.75 + 500 * 15) / 1e6)
    assert bill(replay).threads["main"].calls[3].usage.cache_read == 2_000


def test_the_trigger_must_be_exceeded():
    replay = simulate(reads(10_000, 10_000), ["compact:trigger=22k"])
    assert steps(replay) == [2_000, 12_000, 22_000]
    assert [remark.count("22,000") for remark in replay.remarks] == [2]


@pytest.mark.parametrize(("trigger", "remarks"), [(2_499, 1), (2_500, 0)])
def test_a_trigger_below_what_a_compaction_leaves_gets_one_remark(trigger, remarks):
    replay = simulate(reads(*[10_000] * 3), [f"compact:trigger={trigger},summary=500"])

    assert (steps(replay), len(replay.remarks)) == ([2_000, 2_500, 2_500, 2_500], remarks)


def test_at_names_the_calls_to_compact_before():
    replay = simulate(reads(*[1_000] * 4), ["compact:at=3|5|9,summary=100"])
    assert steps(replay) == [2_000, 3_000, 2_100, 3_100, 2_100]
    assert "no call 9" in replay.remarks[0]


def test_a_trigger_below_start_up_does_not_compact_at_every_call():
    replay = simulate(reads(*[1_000] * 10, startup=30_000), ["compact:trigger=10k,summary=500"])
    assert [event.call for event in replay.main.events if event.kind == "compaction"] == [11]


def test_a_pattern_makes_the_summary_of_the_matching_lines():
    recorder = Recorder()
    recorder.system(100)
    read(recorder, "a.py", 9_000, "import os\nLIMIT = 513\n")
    recorder.call()
    assert last_window(simulate(recorder.session(), ["compact:trigger=5k,pattern=LIMIT"]))[-1].text == "LIMIT = 513"


def test_the_five_most_recent_files_return_and_a_large_one_as_its_path():
    recorder = Recorder()
    recorder.system(2_000)
    for path, tokens in zip("abcdefa", (100, 200, 300, 5_000, 5_001, 600, 100), strict=True):
        read(recorder, path, tokens, f"text of {path}")
    recorder.call()
    files = [
        b for b in last_window(simulate(recorder.session(), ["compact:at=8,profile=docs"])) if b.category == "file"
    ]
    assert [(block.text, block.tokens) for block in files] == [
        ("text of a", 100), ("text of f", 600), ("e", 50), ("text of d", 5_000), ("text of c", 300),
    ]  # fmt: skip


def test_a_partial_read_shows_that_a_file_is_too_large_to_return():
    recorder = Recorder()
    recorder.system(2_000)
    read(recorder, "long.py", 100, "\n".join(f"{number}\tline" for number in range(991, 1_001)))
    recorder.call()
    assert last_window(simulate(recorder.session(), ["compact:at=2,profile=docs"]))[-1].kind == "file_reference"


def test_skills_are_cut_from_their_end_and_the_oldest_is_dropped():
    recorder = Recorder()
    recorder.system(2_000)
    for number in range(6):
        recorder.add(recorder.block("skills", "harness", 10_000, "headtail", kind="skill", source=f"skill {number}"))
    recorder.call()
    skills = [b for b in last_window(simulate(recorder.session(), ["compact:at=1,profile=docs"])) if b.kind == "skill"]
    assert [(b.source, b.text, b.tokens) for b in skills] == [(f"skill {n}", "head", 5_000) for n in range(5, 0, -1)]


@pytest.mark.parametrize(("version", "returns"), [("2.1.303", False), ("2.1.304", True), (None, False)])
def test_the_skill_listing_depends_on_the_version_and_session_hooks_run_again(version, returns):
    recorder = Recorder()
    recorder.system(2_000)
    recorder.add(recorder.block("skills", "startup", 450, "skills", kind="skill_listing"))
    recorder.add(recorder.block("injected", "harness", 70, "on branch main", kind="session_hook"))
    recorder.step(9_000, tool="shell")
    recorder.call()
    session = replace(recorder.session(), agent_version=version, format="claude-code")
    kinds = [block.kind for block in last_window(simulate(session, ["compact:at=2"]))]
    assert ("skill_listing" in kinds) == returns
    assert kinds.count("session_hook") == 1


def test_a_path_rule_leaves_until_a_matching_file_returns():
    recorder = Recorder()
    recorder.system(2_000)
    read(recorder, "src/api/a.py", 6_000)
    recorder.add(recorder.block("memory", "harness", 380, "Validate input.", kind="rule", source="api.md"))
    for path in ("docs/b.md", "docs/c.md", "src/api/v2/d.py"):
        read(recorder, path, 6_000)
    recorder.call()
    replay = simulate(recorder.session(), ["compact:at=3,profile=claude-code"]).main
    rules = [
        totals["memory"]
        for call, totals in zip(replay.calls, replay.category_totals, strict=True)
        if call.recorded_call
    ]
    assert rules == [0, 380, 0, 0, 380]


@pytest.mark.parametrize(("version", "kept"), [("0.118.0", 9_100 + 2 * 200), ("0.140.0", 24_100), (None, 24_100)])
def test_codex_keeps_the_newest_prompts_and_once_kept_the_answers_before_them(version, kept):
    recorder = Recorder()
    recorder.system(2_000)
    for prompt in (15_000, 9_000, 100):
        recorder.user(prompt)
        recorder.step(5_000)
        recorder.call()
        recorder.say(200)
    session = recorder.session()
    session.agent_version = version
    assert steps(simulate(session, ["compact:at=6,profile=codex,summary=1k"]))[-1] == 2_000 + 1_000 + kept


def test_langchains_summary_request_holds_only_what_it_summarises_and_shares_no_cache():
    replay = simulate(reads(*[10_000] * 3, model=SONNET), ["compact:at=4,profile=langchain,keep=2,summary=100"])
    request = 490 + 4 * 20 + 20_000  # the prompt, the tags around four messages, and two of the three reads
    assert bill(replay).parts["summaries"] == pytest.approx((request * 3 + 100 * 15) / 1e6)


def test_an_unknown_profile_lists_the_known_ones():
    with pytest.raises(UsageError, match="anthropic-api"):
        simulate(reads(10), ["compact:profile=zip"])


class Middleware:
    """The real SummarizationMiddleware over a history in which each message states its own size.

    Its counter includes 3,000 tokens of start-up content, as the exported one does.
    """

    def __init__(self, trigger, keep, summary):
        self.summary, self.messages = summary, []
        self.real = SummarizationMiddleware(
            FakeListChatModel(responses=["unused"]),
            trigger=("tokens", trigger),
            keep=("messages", keep),
            token_counter=self.count,
            summarizer=lambda messages: "summary",
            trim_tokens_to_summarize=None,
        )

    def count(self, messages):
        return 3_000 + sum(int(message.content) if message.content.isdigit() else self.summary for message in messages)

    def call(self):
        if update := self.real.before_model({"messages": self.messages}, None):
            self.messages = update["messages"][1:]
        return self.count(self.messages)


@pytest.mark.parametrize("seed", range(60))
def test_the_langchain_profile_agrees_with_the_real_middleware_call_by_call(seed):
    rng = random.Random(seed)
    trigger, keep, summary = rng.randrange(3_500, 9_000, 100), rng.choice((1, 2, 3, 5, 20)), rng.choice((100, 700))
    oracle, recorder, expected = Middleware(trigger, keep, summary), Recorder(), []
    recorder.system(3_000)
    is_users_turn = True
    for _ in range(30):
        if is_users_turn:
            oracle.messages.append(HumanMessage(str(recorder.user(rng.randrange(100, 400, 100), None).tokens)))
        expected.append(oracle.call())
        recorder.call()
        said, uses = recorder.say(100), [recorder.use("read") for _ in range(rng.choice((0, 1, 1, 1, 2, 4)))]
        tool_calls = [{"name": "read", "args": {}, "id": use.tool_call_id} for use in uses]
        oracle.messages.append(AIMessage(str(said.tokens), tool_calls=tool_calls))
        for use in uses:
            result = recorder.answer(use, rng.randrange(100, 1_000, 100))
            oracle.messages.append(ToolMessage(str(result.tokens), tool_call_id=use.tool_call_id))
        is_users_turn = not uses
    replay = simulate(
        recorder.session(), [f"compact:profile=langchain,trigger={trigger},keep={keep},summary={summary}"]
    )
    assert steps(replay) == expected
    assert any(event.kind == "compaction" for event in replay.main.events)


@pytest.mark.parametrize("at", [3, 4])
def test_a_named_call_that_moved_to_a_subagent_compacts_the_main_thread_alone(at):
    recorder = Recorder()
    recorder.user(10)
    for tool in ("shell", "shell", "read", "read", "shell"):
        recorder.step(5_000, tool=tool)
    replay = simulate(recorder.session(), ["delegate", f"compact:at={at}"])
    assert [sum(event.kind == "compaction" for event in thread.events) for thread in replay.threads] == [1, 0]


def test_a_trigger_above_the_recorded_one_points_to_keep_all():
    recorder = Recorder()
    recorder.step(30_000)
    recorder.compact(500)
    recorder.call()
    assert "add keep-all" in simulate(recorder.session(), ["compact:trigger=50k"]).remarks[0]
