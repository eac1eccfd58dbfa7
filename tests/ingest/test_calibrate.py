"""How counts become sizes, whatever the format. Drafts are written directly, as a reader writes them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxscope_ingest.model import Overrides, Usage
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.reading.draft import SessionDraft
from ctxscope_ingest.sizing.families import CLAUDE, CLAUDE_DENSE, GEMINI, OPENAI, UNKNOWN, family_of
from tests.claude_transcript import assert_settled, words


class Run:
    """One thread. With no model named there is no framing, so sizes follow by plain arithmetic."""

    def __init__(self, model=None, **options):
        self.draft = SessionDraft("test", "test", ReadOptions(**options))
        self.thread, self.model = self.draft.thread(), model

    def add(self, tokens, category="tool_result", role="tool_result"):
        return self.thread.add(self.thread.block(category, role, category, words(tokens)))

    def call(self, tokens=0, output=0, model=None, **usage):
        return self.thread.call(Usage(uncached=tokens, output=output, **usage), model=model or self.model)

    def grow(self, start, steps, counted, recorded):
        self.call(start)
        for step in range(1, steps + 1):
            self.add(counted)
            self.call(start + step * recorded)

    def finish(self):
        session = self.draft.finish()
        assert_settled(session)
        return session.main


def sizes(thread, call=0):
    return {category: size for category, size in thread.category_totals[call - 1].items() if size}


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("claude-3-5-sonnet-20241022", CLAUDE),
        ("claude-opus-4-20250514", CLAUDE),
        ("us.anthropic.claude-sonnet-4-6-v1:0", CLAUDE),
        ("anthropic/claude-opus-4.7", CLAUDE_DENSE),
        ("claude-fable-5[1m]", CLAUDE_DENSE),
        ("o3-mini", OPENAI),
        ("models/gemini-2.5-pro", GEMINI),
        ("deepseek-chat", UNKNOWN),
        (None, UNKNOWN),
    ],
)
def test_a_models_name_tells_its_tokenizer(model, family):
    assert family_of(model) is family


def test_without_usage_sizes_are_plain_counts_whatever_model_the_user_assumes():
    run = Run(overrides=Overrides(model="claude-opus-4-7"))
    run.add(100, "user", "user")
    run.call()
    run.thread.output(run.thread.assistant(words(20)))

    thread = run.finish()

    assert [(call.input, call.output_tokens, call.basis) for call in thread.calls] == [(100, 20, "counted")]


def test_without_usage_a_logged_model_adds_its_framing():
    run = Run("gpt-4o")
    run.add(100, "user", "user")
    run.call()

    assert run.finish().peak == 104


def test_the_scale_is_fitted_on_the_session_and_sizes_the_first_call_too():
    run = Run()
    task = run.add(1_000, "user", "user")
    run.grow(5_000, steps=4, counted=1_000, recorded=1_500)

    thread = run.finish()

    assert (thread.scale, task.tokens, task.basis) == (1.5, 1_500, "estimated")
    assert sizes(thread) == {"startup": 3_500, "user": 1_500, "tool_result": 6_000}


def test_growth_well_beyond_the_text_is_unexplained_until_a_compaction():
    run = Run()
    run.grow(5_000, steps=4, counted=10_000, recorded=10_000)
    last = run.add(10_000)
    run.call(57_000)
    run.thread.clear(last, run.thread.event("clear", "Clear"), "gone")
    run.call(47_001)
    run.thread.add(run.thread.summary(words(500), run.thread.compact("auto")))
    run.call(5_500)

    thread = run.finish()

    assert sizes(thread, 6) == {"startup": 5_000, "tool_result": 50_000, "unexplained": 2_000}
    assert sizes(thread, 7)["unexplained"] == 2_000
    assert sizes(thread, 8) == {"startup": 5_000, "summary": 500}


@pytest.mark.parametrize(
    ("drop", "left"),
    [
        (600, {"startup": 5_000, "user": 1_000, "tool_result": 3_000, "thinking": 500, "unexplained": 3_400}),
        (4_200, {"startup": 5_000, "user": 1_000, "tool_result": 3_000, "thinking": 300}),
        (6_500, {"startup": 5_000, "user": 500, "tool_result": 1_500}),
        (9_500, {"startup": 4_000}),
    ],
)
def test_an_unlogged_drop_takes_unexplained_then_thinking_then_conversation_then_start_up(drop, left):
    run = Run()
    run.add(1_000, "user", "user")
    run.add(3_000)
    run.add(500, "thinking", "assistant")
    for tokens in (9_500, 13_500, 13_500 - drop):
        run.call(tokens)

    thread = run.finish()

    assert sizes(thread) == left
    assert [(event.kind, event.call) for event in thread.events] == [("drop", 3)]


def test_many_small_drops_keep_the_log_linear():
    def entries(steps):
        run = Run()
        for step in range(steps):
            run.add(300)
            run.call(1_300 + 250 * step)
            run.call(1_250 + 250 * step)
        return len(run.finish().log)

    assert entries(1_000) <= 12 * entries(100)


def test_a_smaller_input_after_a_compaction_comes_out_of_start_up_not_the_summary():
    run = Run()
    run.grow(9_000, steps=1, counted=1_000, recorded=1_000)
    run.thread.add(run.thread.summary(words(500), run.thread.compact("auto")))
    run.call(7_500)

    assert sizes(run.finish()) == {"startup": 7_000, "summary": 500}


def test_a_final_output_count_sizes_the_response_and_its_hidden_thinking():
    run = Run()
    run.call(1_000, output=900)
    hidden, said = run.thread.output(run.thread.thinking(None)), run.thread.output(run.thread.assistant(words(100)))
    result = run.add(1_000)
    run.call(2_950)

    run.finish()

    assert (hidden.tokens, said.tokens, result.tokens) == (800, 100, 1_050)


@pytest.mark.parametrize("usage", [{}, {"reasoning": 800}])
def test_output_that_is_not_sent_back_is_no_drop(usage):
    run = Run()
    run.call(1_000, output=900, **usage)
    run.thread.output(run.thread.assistant(words(100)))
    run.add(50)
    run.call(1_150)

    thread = run.finish()

    assert (sizes(thread), thread.events) == ({"startup": 1_000, "assistant": 100, "tool_result": 50}, [])
    assert thread.calls[0].output_tokens == 900


def test_a_block_of_unknown_size_takes_the_rest_of_its_step():
    run = Run()
    run.grow(5_000, steps=1, counted=9_000, recorded=9_000)
    run.thread.add(run.thread.summary(None, run.thread.compact("auto")))
    run.call(7_000)

    assert sizes(run.finish()) == {"startup": 5_000, "summary": 2_000}


def test_usage_with_no_text_is_all_start_up_and_unexplained():
    run = Run()
    for tokens in (700, 730, 2_000):
        run.call(tokens)

    assert sizes(run.finish()) == {"startup": 700, "unexplained": 1_300}


def test_a_logged_system_prompt_leaves_no_remainder_for_a_small_error():
    run = Run()
    run.add(1_000, "system", "startup")
    run.call(1_050)

    assert sizes(run.finish()) == {"system": 1_050}


def test_text_that_outweighs_the_recorded_input_shrinks_to_it():
    run = Run()
    run.add(300, "user", "user")
    run.add(100)
    run.call(40)

    assert sizes(run.finish()) == {"user": 30, "tool_result": 10}


def test_calls_without_usage_are_estimates_that_share_a_later_calls_start_up():
    run = Run()
    run.add(100, "user", "user")
    run.call()
    run.add(400)
    run.call(2_500)

    assert [(call.input, call.basis) for call in run.finish().calls] == [(2_100, "estimated"), (2_500, "recorded")]


def test_a_changed_system_prompt_is_neither_a_drop_nor_unexplained():
    run = Run()
    old = run.add(2_000, "system", "startup")
    run.call(2_000)
    run.thread.replace(old, run.thread.system(words(800)), run.thread.event("update", "Changed"))
    run.call(820)

    thread = run.finish()

    assert (sizes(thread), [event.kind for event in thread.events]) == ({"system": 820}, ["update"])


def test_a_switch_of_tokenizer_recounts_the_window():
    run = Run("claude-opus-4-6")
    run.add(10_000)
    run.call(20_000)
    run.call(28_000, model="claude-opus-4-7")

    thread = run.finish()

    assert sizes(thread) == pytest.approx({name: 1.4 * size for name, size in sizes(thread, 1).items()}, abs=1)
    assert [event.kind for event in thread.events] == ["update"]


ACTIONS = ["add", "think", "image", "call", "call", "unrecorded", "remove", "restore", "compact", "switch"]


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(1, 3_000)), max_size=60), st.booleans())
def test_any_log_settles_exactly(actions, begins_midway):
    run = Run("claude-opus-4-6")
    thread, gone = run.thread, []
    thread.thread.begins_midway = begins_midway
    for action, size in [*actions, ("call", 500)]:
        if action in ("call", "unrecorded", "switch"):
            run.call(0 if action == "unrecorded" else size * 13, size % 200, "gpt-5" if action == "switch" else None)
        elif action == "think":
            thread.output(thread.thinking(None, size % 50))
        elif action == "image":
            thread.add(thread.block("media", "user", "Image", None, tokens=size))
        elif action == "remove" and thread.window:
            gone.append(list(thread.window.values())[size % len(thread.window)])
            thread.remove(gone[-1], thread.event("rewind", "Rewind"))
        elif action == "restore" and gone:
            thread.add(thread.copy(gone.pop(), thread.event("rewind", "Rewind")))
        elif action == "compact":
            thread.compact("auto")
        else:
            run.add(size)

    assert run.finish().calls[-1].input == 6_500


@pytest.mark.parametrize(("early", "late", "scale"), [(240, 259, 1.5), (300, 467, 1.2), (300, 468, 1.5)])
def test_past_500_steps_the_newest_join_the_fit_in_batches(early, late, scale):
    """From 512 steps on a batch is 256, so of 767 steps the first 512 count, and of 768 all."""
    run = Run()
    run.grow(1_000, early, counted=200, recorded=240)
    for step in range(1, late + 1):
        run.add(200)
        run.call(1_000 + 240 * early + 300 * step)
    assert run.finish().scale == pytest.approx(scale)
