import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import ctxscope
from ctxscope.analysis.run import Run
from ctxscope.cli import main
from ctxscope.replay import parse_scenario
from ctxscope.tuning.sweep import knobs, sweep
from tests.claude_transcript import Transcript, tool_use, words
from tests.random_sessions import random_session
from tests.session_folders import resumed, save
from tests.shared_data import corpus_session

NEEDED = "harbour_fee_4471 = tariff_lookup('Ostvik', band=93)"


def reading(name="s", *, reads=12, size=9_000, pause=0, quotes=True):
    """Reads files, pausing before each, and ends with an edit of a line in the middle of the first."""
    log, window, cached = Transcript(name), 10_000, 0
    log.user("Read every part, then fix the fee.")
    for number in range(reads):
        call = tool_use(f"t{number}", "Read", file_path=f"/shop/part_{number}.py")
        log.reply(call, input=window, cached=0 if pause > 300 else cached, output=20)
        log.wait(pause)
        half = words(size // 2 - number)
        log.result(f"t{number}", f"{half}\n{NEEDED if number == 0 else number}\n{half}")
        cached, window = window, window + round(size * 1.15) + 40
    edit = tool_use("edit", "Edit", file_path="/shop/part_0.py", old_string=NEEDED if quotes else "x", new_string="")
    log.reply(edit, input=window, cached=0 if pause > 300 else cached, output=20)
    return log


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture(scope="module")
def session():
    return reading().load()


@pytest.fixture(scope="module")
def found(session):
    return ctxscope.optimize(session, target="any")


def test_a_longer_cache_is_found_where_pauses_break_the_short_one():
    session = reading(size=1_500, pause=600).load()
    best = ctxscope.optimize(session).best
    assert best.strategies == ("cache:ttl=1h",)
    sizes = [call.input for call in session.main.calls]
    before = sum(sizes) * 3.75 + 13 * 20 * 15
    after = sizes[-1] * 6 + sum(sizes[:-1]) * 0.3 + 13 * 20 * 15
    assert best.saving == pytest.approx(1 - after / before, abs=0.005)


def test_the_safe_answer_misses_nothing_and_the_other_pays_for_what_it_misses(session, found):
    assert not ctxscope.trace(ctxscope.simulate(session, found.best.strategies)).new_misses
    paid = found.best_with_refetch
    assert paid.new_misses
    assert paid.cost_usd < paid.cost_with_refetch_usd < found.best.cost_usd


@pytest.mark.parametrize("seed", range(6))
def test_allowing_refetches_never_gives_a_dearer_answer(seed):
    found = ctxscope.optimize(random_session(seed, 12, model="claude-sonnet-4-6"), target="any")
    assert found.best_with_refetch.saving_with_refetch >= found.best.saving


def test_a_small_saving_is_change_nothing():
    found = ctxscope.optimize(reading(reads=3, size=500).load(), target="any")
    assert found.best.strategies == found.best_with_refetch.strategies == ()
    assert found.headline.startswith("Change nothing")


def test_only_settings_that_an_engineer_would_ship_are_tried(found):
    tried = [strategy for trial in found.trials for strategy in parse_scenario(trial.strategies)]
    assert {"cap", "clear", "compact", "cache"} <= {strategy.name for strategy in tried}
    assert all(strategy.tokens >= 2_000 for strategy in tried if strategy.name == "cap")
    assert all(strategy.keep >= 3 for strategy in tried if strategy.name == "clear")
    assert not any(getattr(strategy, "pattern", None) for strategy in tried)


def test_a_claude_code_user_is_told_only_what_claude_code_can_do(session):
    tried = {spec.partition(":")[0] for trial in ctxscope.optimize(session).trials for spec in trial.strategies}
    assert tried == {"cap", "compact", "cache"}


def test_each_step_of_the_frontier_is_cheaper_and_misses_more(found):
    misses, amounts = ([getattr(trial, name) for trial in found.frontier] for name in ("new_misses", "amount"))
    assert len(misses) > 1
    assert (misses, amounts) == (sorted(set(misses)), sorted(amounts, reverse=True))


def test_a_ceiling_holds_even_where_it_costs_more():
    session = reading(quotes=False).load()
    found = ctxscope.optimize(session, max_peak="60k", target="anthropic")
    assert session.main.peak > 60_000
    assert ctxscope.simulate(session, found.best.strategies).main.peak <= 60_000


def test_a_ceiling_below_the_start_up_has_no_answer(session):
    found = ctxscope.optimize(session, max_peak=5_000)
    assert (found.best, found.best_with_refetch, found.frontier) == (None, None, ())
    assert found.headline.startswith("No setting")


def test_a_pin_that_is_never_quoted_is_kept_too():
    session = reading(quotes=False).load()
    for pins, status in (((), "lost"), ([NEEDED], "kept")):
        replay = ctxscope.simulate(session, ctxscope.optimize(session, pins).best.strategies)
        assert ctxscope.trace(replay, NEEDED).pins[0].status == status


def test_tokens_are_minimised_where_there_is_no_price(session):
    unpriced = replace(session, overrides=replace(session.overrides, model="home-brew"))
    paid = ctxscope.optimize(unpriced, target="any").best_with_refetch
    assert (paid.unit, paid.cost_usd, paid.cost_with_refetch_usd) == ("tokens", None, None)
    assert paid.saving == pytest.approx(1 - paid.cumulative_all / session.cumulative_all)


def test_simulate_gives_the_figures_that_optimize_promised(tmp_path):
    path = reading(pause=600).save(tmp_path / "a.jsonl")
    document = run("optimize", path, "--target", "any", "--json")
    assert document["baseline"]["cost_usd"] == run("analyze", path, "--json")["summary"]["cost_usd"]
    for answer in (document["best"], document["best_with_refetch"]):
        simulated = run("simulate", path, *(f"--strategy={spec}" for spec in answer["strategies"]), "--json")
        assert simulated["summary"]["cost_usd"] == answer["cost_usd"]
        assert simulated["summary"]["cumulative_all"] == answer["cumulative_all"]
        assert sum(miss["new"] for miss in simulated["misses"]) == answer["new_misses"]
    assert '"promptCacheTtl": "1h"' in run("optimize", path)


def test_across_sessions_it_reports_on_those_that_it_did_not_tune_on(tmp_path):
    # By size they alternate, so a and c are tuned on. Their pauses favour the longer cache, which d only pays for.
    for name, reads, pause in (("a", 9, 600), ("b", 8, 600), ("c", 7, 600), ("d", 6, 0)):
        reading(name, reads=reads, size=1_500, pause=pause).save(tmp_path / f"{name}.jsonl")
    (tmp_path / "notes.txt").write_text("Not a transcript")
    document = run("optimize", tmp_path, "--json")
    holdout = document["holdout"]
    assert document["best"]["strategies"] == ["cache:ttl=1h"]
    assert (holdout["tuned_on"], holdout["held_out"]) == (["a.jsonl", "c.jsonl"], ["b.jsonl", "d.jsonl"])
    assert [saving > 0 for saving in holdout["best"]["savings"]] == [True, False]
    assert holdout["best"]["share_worse"] == 0.5
    headline = " ".join(run("optimize", tmp_path, "--frontier").partition("The answers")[0].split())
    assert f"held up: {holdout['best']['overall']:.0%} cheaper in total" in headline


def test_a_session_that_shares_history_with_one_tuned_on_is_not_held_out(tmp_path):
    original = reading("a", reads=9, size=1_500)
    others = (reading(name, reads=reads, size=1_500) for name, reads in (("c", 7), ("d", 6)))
    # By the tokens that each sent itself they come as a, c, d, b.
    save(tmp_path, original, resumed(original, "b", 26_000, day=1), *others)
    holdout = run("optimize", tmp_path, "--json")["holdout"]
    assert (holdout["tuned_on"], holdout["held_out"]) == (["a.jsonl", "d.jsonl"], ["c.jsonl"])
    assert holdout["left_out"] == ["b.jsonl: it shares history with a.jsonl."]


def test_it_says_when_no_session_is_left_to_try_the_answer_on(tmp_path):
    original = reading("a", reads=3, size=1_500)
    save(tmp_path, original, resumed(original, "b", 16_000, day=1))
    assert "No other session was left" in " ".join(run("optimize", tmp_path, "--frontier").split())


def test_python_and_the_command_split_the_same_sessions_alike_in_any_order(tmp_path):
    original = reading("a", reads=5, size=1_500)
    # The resume is the largest with its copied history, and the smallest without it.
    save(tmp_path, original, resumed(original, "b", 20_000, day=1), reading("c", reads=3, size=1_500))
    for paths in (sorted(tmp_path.iterdir()), ["sample:agent-select", "sample:agent-clear"]):
        document = run("optimize", *paths, "--json")
        for order in (paths, paths[::-1]):
            found = ctxscope.optimize([ctxscope.load(path) for path in order])
            assert json.loads(json.dumps({"schema": 1} | found.as_json(with_settings=True))) == document
        assert run("optimize", *paths[::-1], "--json") == document


def test_an_exact_copy_is_named_and_not_tuned_on(tmp_path):
    original, copy = reading("a", reads=2, size=500), reading("a", reads=2, size=500)
    copy.session, copy.records = "b", [record | {"sessionId": "b"} for record in copy.records]
    holdout = run("optimize", save(tmp_path, original, copy), "--json")["holdout"]
    assert (holdout["tuned_on"], holdout["held_out"]) == (["a.jsonl"], [])
    assert [reason.partition(":")[0] for reason in holdout["left_out"]] == ["b.jsonl"]


def test_a_sweep_moves_one_parameter_and_holds_the_rest(session):
    specs = ["clear:trigger=30k,keep=3", "cache:ttl=1h"]
    swept = sweep(Run(session), specs, next(knob for knob in knobs(specs, session) if knob.parameter.name == "keep"))
    by_keep = dict(zip(swept.values, swept.trials, strict=True))
    assert by_keep[5].strategies == ("clear:trigger=30k,keep=5", "cache:ttl=1h")
    # The line is in the first of twelve results.
    assert (by_keep[8].new_lost, by_keep[12].new_lost) == (1, 0)


def test_a_sweeps_best_value_loses_nothing(session):
    swept = sweep(Run(session), ["trim"], knobs(["trim"], session)[0])
    assert max(swept.trials, key=lambda trial: trial.saving_with_refetch).new_lost
    assert swept.best is None or not swept.trials[swept.best].new_lost


def test_of_values_that_tie_a_sweep_names_the_largest():
    """Each read is 10,000 tokens, so all the limits below that leave only the newest step."""
    session, specs = reading(reads=8, size=10_000, quotes=False).load(), ["trim:tokens=1k"]
    swept = sweep(Run(session), specs, knobs(specs, session)[0])
    least = swept.trials[swept.best].amount
    tied = [value for value, trial in zip(swept.values, swept.trials, strict=True) if trial.amount == least]
    assert (len(tied) > 1, swept.values[swept.best]) == (True, max(tied))


def test_a_sweep_has_no_best_value_where_each_costs_more():
    session, specs = reading(reads=4, size=1_000, quotes=False).load(), ["compact:at=5"]
    swept = sweep(Run(session), specs, next(knob for knob in knobs(specs, session) if knob.parameter.name == "summary"))
    assert all(trial.saving_with_refetch < 0 for trial in swept.trials)
    assert swept.best is None


def test_a_parameter_that_the_profile_ignores_is_not_swept(session):
    for spec, is_swept in (("compact", False), ("compact:profile=langchain", True)):
        assert ("keep" in [knob.parameter.name for knob in knobs([spec], session)]) == is_swept


def test_real_sessions_have_the_savings_that_a_prototype_found(corpus):
    idle = ctxscope.optimize(corpus_session("claude-code/entire-cli/three-compacts.jsonl")).best
    assert (idle.new_misses, idle.saving >= 0.15) == (0, True)
    long = ctxscope.optimize(corpus_session("claude-code/oh-my-posh/starts-at-1m-auto-compact.jsonl"))
    assert long.best_with_refetch.saving_with_refetch >= 0.3


def test_the_headline_owns_up_to_output_that_is_cut_unread():
    found = ctxscope.optimize(reading(reads=3, quotes=False).load())
    assert "the model never sees" in found.headline
