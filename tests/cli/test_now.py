"""`ctxscope now`. Sonnet 4.6 costs $3 a million tokens, $3.75 to write, $0.30 to read and $15 for output."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from ctxscope.analysis.now import Now
from ctxscope.analysis.run import Run
from ctxscope.cli import main, status_line
from ctxscope.evidence.risks import Risk
from ctxscope.instructions.carrying import carried_text, said
from ctxscope.text.now import risk
from tests.benchmarks import now_advice
from tests.claude_transcript import Transcript, tool_use, words

RULE = "Never push to main."
READ, WRITE, OUTPUT = 0.3e-6, 3.75e-6, 15e-6


def grown(size, *, idle=10, prompt=RULE, **options):
    """A finished turn that read `size` tokens in all, of which about 10,000 are start-up content."""
    log = Transcript(start=datetime.now(UTC) - timedelta(seconds=idle + 5), **options)
    log.user(prompt)
    log.reply(tool_use("t1", "Bash", command="make"), input=10_000)
    log.result("t1", words(size - 12_000))
    log.reply("Looking.", input=size - 100, cached=10_000)
    log.user("ok")
    log.reply("Done.", input=size, cached=size - 100)
    return log


def run(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(main, ["now", *map(str, arguments)], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def ask(tmp_path):
    return lambda log, *more: json.loads(run(log.save(tmp_path / "a.jsonl"), "--json", *more).stdout)


@pytest.mark.parametrize(("window", "is_enough"), [("100k", True), ("10k", False)])
def test_it_says_so_if_a_compaction_would_not_fit_the_window_either(ask, window, is_enough):
    answer = ask(grown(120_000), "--window", window)

    assert (options(answer)["compact"]["size_after"] <= answer["window"]) == is_enough
    assert ("still be over" not in answer["reason"]) == is_enough


def options(answer):
    return {option["name"]: option for option in answer["options"]}


@pytest.mark.parametrize(("size", "advice"), [(30_000, "continue"), (120_000, "compact"), (166_800, "compact")])
def test_the_advice_follows_the_size(ask, size, advice):
    answer = ask(grown(size))
    assert (answer["size"], answer["window"], answer["advice"]) == (size, 200_000, advice)
    assert sum(answer["categories"].values()) == size


def test_the_prices_count_the_summary_the_cache_and_re_reading(ask, tmp_path):
    prices = options(ask(grown(120_000)))
    forecast = json.loads(CliRunner().invoke(main, ["compaction", str(tmp_path / "a.jsonl"), "--json"]).stdout)
    ahead = forecast["forecast"]
    window, parts = ahead["after"] + 7_500, ahead["parts"]
    summary = 120_000 * READ + parts["summary"] * OUTPUT
    once = summary + (window - parts["startup"]) * (WRITE - READ) + 1.5 * (window * READ + 100 * OUTPUT)
    assert prices["compact"]["cost_usd"] == pytest.approx(once) == ahead["cost_usd"]
    assert prices["compact"]["payback_calls"] == -(-once // ((120_000 - window) * READ)) == ahead["payback_calls"]
    assert (prices["continue"]["cost_usd"], prices["restart"]["size_after"]) == (0, parts["startup"])
    assert prices["continue"]["cost_per_call_usd"] == pytest.approx(120_000 * READ)


def test_an_expired_cache_is_written_again_unless_a_compaction_comes_first(ask):
    warm, expiring, expired = (ask(grown(120_000, idle=seconds)) for seconds in (10, 260, 400))
    assert [each["cache"]["state"] for each in (warm, expiring, expired)] == ["warm", "expiring", "expired"]
    warm, expiring, expired = map(options, (warm, expiring, expired))
    rewrite = 120_000 * (WRITE - READ)
    assert expiring["continue"]["cost_usd"] == expired["continue"]["cost_usd"] == pytest.approx(rewrite)
    assert expired["compact"]["cost_usd"] == pytest.approx(warm["compact"]["cost_usd"] + rewrite)
    assert expiring["compact"]["payback_calls"] == expired["restart"]["payback_calls"] == 0


def test_without_a_price_it_works_in_tokens(ask):
    answer = ask(grown(120_000, model="home-made-1"))
    compact = options(answer)["compact"]
    assert (answer["advice"], answer["window"], compact["cost_usd"], compact["payback_calls"]) == (
        "compact",
        None,
        None,
        2,
    )


def test_it_does_not_advise_one_compaction_after_another(ask):
    log = grown(120_000)
    log.compact(f"The user said: {RULE}", trigger="manual")
    assert (ask(log)["advice"], ask(log)["options"]) == ("continue", [])
    log.reply(tool_use("t2", "Bash", command="make"), input=12_000)
    log.result("t2", words(110_000))
    log.reply("Looking.", input=130_000, cached=12_000)
    log.user("ok")
    log.reply("Done.", input=130_100, cached=130_000)
    assert (ask(log)["advice"], ask(log, "--window", "150k")["advice"]) == ("continue", "compact")
    assert [each["text"] for each in ask(log)["at_risk"]] == [RULE]


def test_the_text_to_paste_is_one_line_without_secrets_or_control_codes(ask, tmp_path):
    secret = "sk-" + "A1b2" * 8
    answer = ask(grown(120_000, prompt=f"{RULE} Always sign every request with the key {secret} as\x07 agreed."))
    printed = run(tmp_path / "a.jsonl").stdout
    assert answer["to_paste"].startswith("/compact ")
    assert answer["to_paste"] in printed.splitlines()
    assert [each in answer["to_paste"] for each in (RULE, "Always sign", secret, "\x07")] == [True, True, False, False]
    assert secret not in printed + json.dumps(answer)


@pytest.mark.parametrize(("chance", "expects_loss"), [(0.1, False), (0.3, True)])
def test_no_loss_is_called_likely_only_if_it_is(chance, expects_loss):
    """Three sentences all survive with a chance of 73% and of 34%. Both expect less than one loss."""
    told = risk(SimpleNamespace(at_risk=[Risk(RULE, True, chance)] * 3))
    assert ("none" not in told) == expects_loss


def test_the_json_tells_a_counted_size_from_a_recorded_one(ask, tmp_path):
    chat = [{"role": "user", "content": RULE}, {"role": "assistant", "content": "I will not."}]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    counted = json.loads(run(tmp_path / "chat.json", "--json").stdout)
    assert (counted["basis"], ask(grown(30_000))["basis"]) == ("counted", "recorded")


def test_a_rule_that_the_hook_carries_is_not_at_risk(ask):
    log = grown(120_000)
    log.compact(f"The user said: {RULE}")
    log.attach("hook_success", hookEvent="SessionStart", content=carried_text(said([RULE])))
    log.reply("On it.", input=14_000)
    assert ask(log)["at_risk"] == []


def test_of_a_request_logs_conversations_it_takes_the_latest(tmp_path):
    def requests(task, sizes):
        messages = []
        for size in sizes:
            messages += [{"role": "user", "content": f"{task} {size}"}]
            reply = {"role": "assistant", "content": [{"type": "text", "text": f"Done {size}."}]}
            response = {"type": "message", **reply, "usage": {"input_tokens": size, "output_tokens": 3}}
            request = {"model": "claude-sonnet-4-6", "max_tokens": 9, "system": task, "messages": messages}
            yield json.dumps({"request": request, "response": response}) + "\n"
            messages += [reply]

    lines = [*requests("Fees", [100, 120, 140]), *requests("Taxes", [200, 220]), *requests("Title", [50])]
    (tmp_path / "log.jsonl").write_text("".join(lines))
    assert json.loads(run(tmp_path / "log.jsonl", "--json").stdout)["size"] == 220


def test_it_finds_the_session_of_the_project_or_says_that_there_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (tmp_path / "shop" / "src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop" / "src")
    assert str(tmp_path / "shop" / "src") in run(status=1).stderr
    log = grown(30_000)
    log.records[0]["cwd"] = str(tmp_path / "shop")
    log.save(tmp_path / "claude" / "projects" / "shop" / "a.jsonl")
    assert [json.loads(run(*given, "--json").stdout)["size"] for given in ([], [".."])] == [30_000, 30_000]


@pytest.fixture
def status(tmp_path, monkeypatch):
    monkeypatch.setenv("CTXSCOPE_CACHE_DIR", str(tmp_path / "cache"))

    def line(**given):
        stdin = json.dumps({"transcript_path": str(tmp_path / "a.jsonl"), **given})
        (printed,) = run("--status-line", stdin=stdin).stdout.splitlines()
        return printed

    return line


def test_the_status_line_follows_the_file_and_the_stated_window(status, tmp_path):
    grown(30_000).save(tmp_path / "a.jsonl")
    assert "15%" in status()
    assert "3%" in status(context_window={"context_window_size": 1_000_000})
    grown(120_000).save(tmp_path / "a.jsonl")
    assert "60%" in status()
    assert "push" not in (tmp_path / "cache" / "status-line.json").read_text()


def test_a_repeated_status_line_reads_nothing_and_still_sees_the_cache_expire(status, tmp_path, monkeypatch):
    grown(30_000).save(tmp_path / "a.jsonl")
    first = status()
    monkeypatch.setattr(status_line, "_work_out", None)
    assert status() == first != status_line.NO_ADVICE
    monkeypatch.setattr(status_line.time, "time", lambda: datetime.now(UTC).timestamp() + 400)
    assert status() not in (first, status_line.NO_ADVICE)


@pytest.mark.parametrize("stored", ["", "[1]", '{"version": 99, "entries": 1}', '{"version": 1, "entries": {"a": 1}}'])
def test_a_damaged_cache_only_costs_time(status, tmp_path, stored):
    grown(30_000).save(tmp_path / "a.jsonl")
    first = status()
    (tmp_path / "cache" / "status-line.json").write_text(stored)
    assert status() == first


@pytest.mark.parametrize("stdin", ["", "[", "[1]", "null", '{"transcript_path": 5}', '{"transcript_path": "absent"}'])
@pytest.mark.parametrize("more", [[], ["--no-such-option"], ["--window", "0"], ["--model", "x"]])
def test_the_status_line_is_never_an_error(stdin, more):
    result = run("--status-line", *more, stdin=stdin)
    assert (result.stdout.splitlines(), result.stderr) == ([status_line.NO_ADVICE], "")


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_watching_survives_half_a_line_and_a_replaced_file(tmp_path, ending):
    log = grown(30_000)
    path = log.save(tmp_path / "a.jsonl")
    command = [sys.executable, "-m", "ctxscope", "now", str(path), "--watch", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as watching:
        try:
            sizes = (json.loads(line)["size"] for line in watching.stdout)
            assert next(sizes) == 30_000
            if ending == "interrupt":
                watching.send_signal(signal.SIGINT)
            else:
                log.user("And the fees?")
                log.reply("Here.", input=31_000)
                path.write_bytes(log.data() + b'{"type": "us')
                assert 31_000 in sizes
                grown(20_000).save(tmp_path / "new").replace(path)
                assert 20_000 in sizes
                watching.stdout.close()
            assert watching.wait(60) == 0
        finally:
            watching.kill()


def test_watching_a_mistyped_path_fails_at_once(tmp_path):
    assert "absent" in run(tmp_path / "absent", "--watch", status=1).stderr


def test_the_played_advice_sees_what_a_cut_transcript_shows():
    log = grown(120_000)
    cut = Now(Run(log.load()), log.time)
    for turn in range(30):
        log.user(f"Go through part {turn}.")
        log.reply("Done.", input=120_020 + 20 * turn, cached=120_000 + 20 * turn)
    whole = Run(log.load())
    played = Now(now_advice.log_so_far(whole, now_advice.turns(whole.session.main)[4]), cut.time)
    assert (played.size, played.advice) == (cut.size, cut.advice)
    assert played.options["compact"].outlay.once == pytest.approx(cut.options["compact"].outlay.once, rel=0.05)
    assert len(now_advice.followed(whole)) == 1
