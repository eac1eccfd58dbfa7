import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import ctxscope
from ctxscope.cli import main
from tests.claude_transcript import Transcript, tool_use, words


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def transcript(tmp_path):
    log = Transcript(model="claude-sonnet-4-6")
    log.user("Read the ledger.")
    log.reply(tool_use("t1", "Read", file_path="/[bold]shop\x1b[2J/ledger.py"), input=10_000, output=100)
    log.result("t1", words(1_000))
    log.reply("It balances.", input=11_300, cached=10_000, output=100)
    log.line("hologram")
    return log.save(tmp_path / "a.jsonl")


def test_json_follows_the_contract(transcript):
    result = run("analyze", transcript, "--json")
    document = json.loads(result.stdout)
    assert (document["schema"], document["format"]) == (1, "claude-code")
    assert [(each["file"], each["line"]) for each in document["warnings"]] == [("a.jsonl", 5)]
    expected = {"calls": 2, "peak": 11_300, "final": 11_300, "cumulative": 21_300, "cumulative_all": 21_300}
    assert expected.items() <= document["summary"].items()
    assert document["summary"]["cost_usd"] == pytest.approx((11_300 * 3.75 + 10_000 * 0.3 + 200 * 15) / 1e6)
    [thread] = document["threads"]
    assert (thread["id"], thread["parent"]) == ("main", None)
    assert [(call["call"], call["recorded_call"], call["basis"]) for call in thread["calls"]] == [
        (1, 1, "recorded"),
        (2, 2, "recorded"),
    ]
    assert all(sum(call["categories"].values()) == call["input"] for call in thread["calls"])
    assert "a.jsonl, line 5" in result.stderr


def test_the_blocks_of_a_call_sum_to_its_input(transcript):
    blocks = json.loads(run("analyze", transcript, "--call", 2, "--json").stdout)["blocks"]
    assert [block["category"] for block in blocks] == ["startup", "user", "tool_call", "file"]
    assert sum(block["tokens"] for block in blocks) == 11_300


@pytest.mark.parametrize("options", [(), ("--call", 2)])
def test_tables_show_transcript_text_as_text(transcript, options):
    shown = run("analyze", transcript, *options).stdout
    assert "11,300" in shown
    assert "/[bold]shop\\x1b[2J/ledger.py" in shown
    assert "\x1b" not in shown


def test_an_unknown_price_is_null_with_its_reason(transcript):
    summary = json.loads(run("analyze", transcript, "--model", "home-brew", "--json").stdout)["summary"]
    assert summary["cost_usd"] is None
    assert "home-brew" in summary["cost_reason"]


def test_unreadable_input_exits_1_with_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("Shopping list")
    result = run("analyze", tmp_path / "notes.txt", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == "Error: notes.txt: this is not a transcript: it holds no JSON records.\n"


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (("--call", 3), "calls 1 to 2"),
        (("--thread", "other"), "main"),
        (("--window", "big"), "30k"),
        (("--window", "0"), "above zero"),
        (("--tool", "grab"), "NAME=KIND"),
        (("--tool", "grab=eat"), "read, search"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_right(transcript, options, hint):
    result = run("analyze", transcript, *options)
    assert result.exit_code == 2
    assert hint in result.stderr


def test_a_mistyped_command_or_path_starts_no_server(tmp_path):
    assert "Did you mean analyze?" in run("analyse", "a.jsonl").stderr
    result = run(tmp_path / "gone.jsonl", "--no-browser")
    assert result.exit_code == 1
    assert "no such file" in result.stderr


def test_load_takes_the_same_options_as_the_commands(transcript):
    session = ctxscope.load(transcript, window="50k", tools={"Read": "fetch"})
    assert session.overrides.window == 50_000
    assert session.main.blocks[-2].category == "retrieved"


@pytest.mark.parametrize("arguments", [["--help"], ["analyze", "sample:walkthrough", "--json"]])
def test_no_heavy_library_is_imported(arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ctxscope", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {
        "streamlit",
        "pandas",
        "plotly",
        "numpy",
        "ctxscope.replay.strategy",
        "ctxscope.evidence.facts",
    }


def test_only_a_real_sessions_totals_are_credited_to_the_provider(transcript):
    assert "Totals as recorded by the provider" in run("analyze", transcript).stdout
    assert "Totals as scripted" in run("analyze", "sample:coding").stdout


@pytest.mark.parametrize("function", [ctxscope.simulate, ctxscope.trace, ctxscope.optimize])
def test_a_path_in_place_of_a_session_says_to_load_it(function):
    with pytest.raises(ctxscope.CtxscopeError, match=r"ctxscope\.load"):
        function("sample:survey")
