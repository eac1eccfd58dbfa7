import pytest
from hypothesis import given

from ctxscope_ingest.loading import load
from tests.ingest.agent_logs import blocks_of, events_of, inputs, read, texts, write_files
from tests.mutation import assert_survives, mutated


def uuid(moment):
    return f"019c0000-{moment:04x}-7000-8000-000000000000"


def line(kind, /, **payload):
    return {"timestamp": "2026-05-01T10:00:00Z", "type": kind, "payload": payload}


def meta(moment=10, parent=None, depth=1):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": uuid(parent), "depth": depth}}} if parent else "cli"
    return line("session_meta", id=uuid(moment), source=source, base_instructions={"text": "Be brief."})


def item(kind, **fields):
    return line("response_item", type=kind, **fields)


def say(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def turn(text, moment=99):
    context = line("turn_context", model="gpt-5", truncation_policy={"mode": "tokens", "limit": 100})
    return [line("event_msg", type="task_started", turn_id=uuid(moment)), context, say("user", text)]


def count(tokens, reasoning=0):
    last = {"input_tokens": tokens, "cached_input_tokens": 0, "output_tokens": reasoning + 5}
    info = {"total_token_usage": last, "last_token_usage": {**last, "reasoning_output_tokens": reasoning}}
    return line("event_msg", type="token_count", info={**info, "model_context_window": 10_000})


def exchange(question, answer, tokens, moment=99):
    return [*turn(question, moment), say("assistant", answer), count(tokens)]


def tool(name, output, call_id="c1"):
    call = item("function_call", name=name, arguments='{"cmd":"cat a.py"}', call_id=call_id)
    return call, item("function_call_output", call_id=call_id, output=output)


CALL, RESULT = tool("exec_command", "x = 1")
THOUGHT = item("reasoning", summary=[], encrypted_content="gAAAA")
DONE = say("assistant", "Done.")


@pytest.mark.parametrize(
    "order",
    [
        [CALL, count(500), RESULT, count(500), DONE, count(520)],
        [CALL, RESULT, count(500), DONE, count(520), count(0)],
        [count(500), CALL, RESULT, count(520), DONE],
    ],
    ids=["before the result", "after the result", "before the reply"],
)
def test_a_call_is_counted_once_wherever_its_usage_stands(order):
    thread = read([meta(), *turn("Look."), *order]).main
    assert inputs(thread) == [500, 520]
    assert texts(thread, 1) == ["Be brief.", "Look."]
    assert [[block.category for block in call.output] for call in thread.calls] == [["tool_call"], ["assistant"]]
    assert blocks_of(thread, "file")[0].source == "a.py"


def test_a_damaged_count_is_reported_at_its_own_line():
    damaged = count(500)
    damaged["payload"]["info"]["last_token_usage"]["output_tokens"] = "many"
    session = read([meta(), *turn("Look."), DONE, damaged, *exchange("Again.", "Done.", 600)])
    assert [warning.line for warning in session.warnings] == [6]


def test_the_early_layout_has_a_call_for_each_reply():
    items = [each["payload"] for each in (say("user", "Look."), THOUGHT, CALL, RESULT, DONE)]
    session = read([{"id": "s", "timestamp": "2025-06-01", "instructions": None}, {"record_type": "state"}, *items])
    assert (session.format, len(session.main.calls), session.warnings) == ("codex", 2, [])


def test_a_forks_copied_calls_are_context_only():
    session = read([meta(10), meta(1), *exchange("One?", "1", 300, 2), *exchange("Two?", "2", 320, 11)])
    assert (session.session_id, inputs(session.main)) == (uuid(10), [320])
    assert texts(session.main, 1) == ["Be brief.", "One?", "1", "Two?"]


def test_reasoning_leaves_after_an_answer_but_not_after_an_interruption():
    answered = read([meta(), *turn("A"), THOUGHT, DONE, count(500, 200), *exchange("B", "b", 512)]).main
    assert [totals["thinking"] for totals in answered.category_totals] == [0, 0]
    assert events_of(answered, "thinking_drop")[0].call == 2
    cut = read([meta(), *turn("A"), THOUGHT, CALL, count(500, 200), RESULT, *exchange("B", "b", 730)]).main
    assert cut.category_totals[1]["thinking"] == 200


def test_reasoning_stays_for_as_long_as_the_recorded_input_holds_it():
    lines = [meta(), *turn("A"), THOUGHT, DONE, count(500, 2_000), *turn("B"), THOUGHT, DONE, count(2_510, 20)]
    thread = read([*lines, *exchange("C", "c", 520)]).main
    assert [totals["thinking"] for totals in thread.category_totals] == [0, 2_000, pytest.approx(0, abs=10)]
    assert [event.call for event in events_of(thread, "thinking_drop")] == [3]
    assert (blocks_of(thread, "unexplained"), events_of(thread, "drop")) == ([], [])


def test_reasoning_that_stayed_leaves_at_a_compaction():
    lines = [meta(), *turn("A"), THOUGHT, DONE, count(500, 2_000), *exchange("B", "b", 2_510)]
    thread = read([*lines, line("compacted", message="So far."), *exchange("C", "c", 530)]).main
    assert thread.spans[blocks_of(thread, "thinking")[0].id].removed_by.kind == "compaction"


def test_growth_of_another_size_does_not_pass_for_reasoning():
    thread = read([meta(), *turn("A"), THOUGHT, DONE, count(500, 2_000), *exchange("B", "b", 9_500)]).main
    assert thread.category_totals[1]["thinking"] == 0
    assert thread.category_totals[1]["unexplained"] == pytest.approx(9_000, abs=20)


@pytest.mark.parametrize("is_sent", [True, False])
def test_instructions_in_the_header_count_once(is_sent):
    header = line("session_meta", id="s", instructions="Use tabs.\n")
    sent = [say("user", "<user_instructions>\nUse tabs.\n</user_instructions>")] if is_sent else []
    thread = read([{"title": "Export"}, header, *sent, line("world_state"), *exchange("A", "a", 500)]).main
    holders = [block.category for block in thread.blocks if "Use tabs." in (block.text or "")]
    assert holders == ["memory" if is_sent else "system"]


def test_usage_needs_no_running_total():
    lines = [meta(), *exchange("A", "a", 500), count(500), *exchange("B", "b", 520)]
    for each in lines:
        each["payload"].get("info", {}).pop("total_token_usage", None)
    assert inputs(read(lines).main) == [500, 520]


def test_a_rollback_removes_the_last_turns():
    back = line("event_msg", type="thread_rolled_back", num_turns=2)
    log = [meta(), *exchange("A", "a", 500), *exchange("B", "b", 512), *exchange("C", "c", 524), back]
    assert texts(read([*log, *exchange("D", "d", 513)]).main, 4) == ["Be brief.", "A", "a", "D"]


@pytest.mark.parametrize("history", [None, [say("user", "Look.")["payload"]]])
def test_a_compaction_keeps_the_users_words_and_adds_its_summary(history):
    compacted = line("compacted", message="So far: x is 1.", replacement_history=history)
    thread = read([meta(), *turn("Look."), CALL, count(9_000), RESULT, compacted, DONE, count(8_990)]).main
    assert sorted(texts(thread, 2)) == ["Be brief.", "Look.", "So far: x is 1."]
    assert [(event.call, event.trigger) for event in events_of(thread, "compaction")] == [(2, "auto")]


def test_a_long_result_is_cut_as_the_model_saw_it():
    call, result = tool("exec_command", "h" * 240 + "m" * 400 + "t" * 240)
    thread = read([meta(), *turn("Look."), call, count(500), result, DONE, count(700)]).main
    assert blocks_of(thread, "file")[0].text == "h" * 240 + "…100 tokens truncated…" + "t" * 240


def test_what_a_hosted_search_found_is_retrieved_not_unexplained():
    search = item("web_search_call", action={"query": "x"})
    thread = read([meta(), *exchange("A", "a", 500), *turn("B"), search, DONE, count(5_500)]).main
    assert thread.category_totals[1]["retrieved"] == pytest.approx(5_000, abs=20)


def spawning(own, child, **origin):
    call, result = tool("spawn_agent", f'{{"agent_id":"{uuid(child)}"}}', f"spawn-{child}")
    report = say("user", "<subagent_notification>done</subagent_notification>")
    return [meta(own, **origin), *turn("Go."), call, count(500), result, report, DONE, count(560)]


def test_subagents_files_join_their_parents_session(tmp_path):
    files = {10: spawning(10, 20), 20: spawning(20, 30, parent=10), 30: spawning(30, 40, parent=20, depth=2)}
    files[50] = [meta(50), *exchange("Other", "x", 100)]
    write_files(tmp_path, {f"rollout-{uuid(key)}.jsonl": records for key, records in files.items()})
    session = load(tmp_path / f"rollout-{uuid(10)}.jsonl")
    links = [(thread.parent, thread.parent_call, thread.parent_tool_call_id) for thread in session.threads]
    assert links == [(None, None, None), ("main", 1, "spawn-20"), (uuid(20), 1, "spawn-30")]
    assert session.missing_subagents == (uuid(40),)
    assert len(events_of(session.main, "user_turn")) == 1
    assert load(tmp_path / f"rollout-{uuid(20)}.jsonl").session_id == uuid(20)


COMPACTED = line("compacted", replacement_history=[say("user", "Go.")["payload"], {"type": "compaction"}])
ROLLBACK = line("event_msg", type="thread_rolled_back", num_turns=1)


@given(
    mutated(
        [*spawning(10, 20), COMPACTED, *turn("A"), THOUGHT, DONE, count(400, 9), ROLLBACK, *exchange("B", "b", 450)]
    )
)
def test_a_damaged_log_gives_a_result_or_a_clear_error(content):
    assert_survives(content, "codex")


@pytest.mark.parametrize("lines_copied", [None, 6], ids=["whole", "taken earlier"])
def test_a_backup_of_a_rollout_is_left_out_with_a_warning(tmp_path, lines_copied):
    log = [meta(), *exchange("One?", "Yes.", 100), *exchange("Two?", "No.", 200)]
    write_files(tmp_path, {"rollout-a.jsonl": log, "backup/rollout-a.jsonl": log[:lines_copied]})
    session = load(tmp_path)
    assert [inputs(thread) for thread in session.threads] == [[100, 200]]
    assert [(each.file, each.message) for each in session.warnings] == [
        ("backup/rollout-a.jsonl", "left out: it is a copy of rollout-a.jsonl")
    ]
