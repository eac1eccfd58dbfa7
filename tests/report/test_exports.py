import csv
import html
import io
import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

import ctxscope
from ctxscope.charts.theme import LIGHT
from ctxscope.cli import main
from ctxscope.report.card import card_figure
from ctxscope.report.exports import EXPORTS
from ctxscope.report.review import Review
from ctxscope.text import decision
from ctxscope.workspace import Workspace
from tests.claude_transcript import Transcript, tool_use, words
from tests.marked_transcript import marked_uploads, planted_uploads, saved
from tests.random_sessions import random_session, reads

KEY = "sk-ant-" + "Zq7Wv" * 12
PASSWORD = "hunter_Zq7Wv_8841x"
LINE = "quota = compute_harbour_quota(8841, 'north')"
WRITTEN = [export for export in EXPORTS if not export.needs_browser]


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def review_of(session, specs=(), pins=(), title=""):
    workspace = Workspace(session)
    workspace.specs, workspace.pins = [specs] if isinstance(specs, str) else specs, pins
    return Review(workspace, title)


def ledger():
    """Four calls of 1k, 11k, 21k and 31k. The last one quotes a line of the first read."""
    log = Transcript()
    log.user("Check the quota.")
    for number, text in enumerate([f"{LINE}\n{words(9_900)}", words(9_900, "pear"), words(9_900, "plum")]):
        log.reply(tool_use(f"t{number}", "Read", file_path=f"/shop/{number}.py"), input=1_000 + 10_000 * number)
        log.result(f"t{number}", text)
    log.reply(f"The line is:\n{LINE}", input=31_000)
    return log


@pytest.fixture
def transcript(tmp_path):
    return ledger().save(tmp_path / "logs" / "ledger.jsonl")


def card_text(review):
    annotations = card_figure(review, LIGHT).layout.annotations
    return "\n".join(html.unescape(re.sub("<[^>]+>", "", note.text.replace("<br>", " "))) for note in annotations)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("specs", [[], ["clear:trigger=2k,keep=1"]])
def test_the_cards_legend_names_every_band_and_mark(seed, specs):
    review = review_of(random_session(seed, 50), specs)
    drawn = {trace.name for trace in card_figure(review, LIGHT).data} - {"calls"}

    text = card_text(review).replace("Evidence", "Pin")

    assert len(drawn) > 3
    assert [name for name in drawn if f" {name}" not in text] == []


def test_the_card_states_the_result_with_the_evidence_and_the_basis():
    review = review_of(ledger().load(), "clear:trigger=15k,keep=1", [LINE])
    figure, text = card_figure(review, LIGHT), card_text(review)

    assert figure.layout.width * 9 == figure.layout.height * 16
    assert figure.layout.yaxis.range == figure.layout.yaxis2.range
    assert re.fullmatch(r"Clear old results at 15k: 4\d% fewer tokens, .*, 1 fact lost", review.title)
    for expected in (review.title, "64k → ", "31k → ", LINE, "Pin lost at call 3", "Pin kept, 20k tokens deep"):
        assert expected in text
    for expected in ("clear:trigger=15k,keep=1", "claude-sonnet-4-6", "Simulated, with", "Prices of 20"):
        assert expected in text


def test_without_a_scenario_the_card_shows_the_recording_and_a_found_fact():
    review = review_of(ledger().load())
    assert review.title.startswith("The window peaked at 31k tokens")
    assert "Simulated" not in card_text(review)
    assert LINE in card_text(review)


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ("cache:ttl=1h", decision.REJECT),  # writes cost $6.00 a million in place of $3.75
        ("cache:ttl=off", decision.ADOPT),  # and here $3.00
        ("trim:tokens=12k", decision.WEIGH),
        ("compact:at=3", decision.REJECT),
    ],
)
def test_the_card_states_the_decision_and_has_a_footer_of_one_line(spec, verdict):
    session = replace(ledger().load(), name="a long name " * 9, scripted=True, logged_gaps=("end",))
    review = review_of(session, spec)
    assert review.decision.verdict == verdict
    assert verdict in card_text(review)
    assert "<br>" not in card_figure(review, LIGHT).layout.annotations[0].text


def test_a_long_decision_keeps_its_risks_on_the_card():
    review, reason = review_of(reads(100)), "It is a little cheaper, " * 5 + "with 15 re-fetches."
    review.__dict__["decision"] = decision.Decision(f"Try “{'One more setting + ' * 4}”.", reason)
    assert reason in card_text(review)


def test_a_long_title_wraps_and_is_cut():
    title = next(
        note.text
        for note in card_figure(review_of(reads(100), title="long words " * 40), LIGHT).layout.annotations
        if "long words" in note.text
    )
    assert title.count("<br>") == 1
    assert title.endswith("…</b>")


def test_a_session_with_nothing_to_follow_is_not_called_safe():
    log = Transcript()
    log.reply("Hello.", input=100)
    evidence = review_of(log.load(), "dedupe").key_figures[3]
    assert (evidence.value, evidence.tone) == ("None to follow", None)


def test_an_unknown_price_is_not_shown_as_a_number():
    cost = review_of(reads(5_000, 5_000), "cap:tokens=1k").key_figures[2]
    assert (cost.label, cost.value, cost.was) == ("Cost", "unknown", "")


@pytest.mark.parametrize("export", WRITTEN, ids=lambda export: export.suffix)
@pytest.mark.parametrize(("session", "specs"), [(reads(), ()), (random_session(3), ("delegate", "notes:every=3"))])
def test_one_call_and_tangled_sessions_can_be_written(export, session, specs):
    assert export.write(review_of(session, specs, ["not in the log"]))


def test_html_has_every_section_and_forbids_requests(transcript, tmp_path):
    result = report(transcript, "-o", tmp_path / "a.HTML", "--title", "Our case")
    page = (tmp_path / "a.HTML").read_text(encoding="utf-8")

    assert "<title>Our case</title>" in page
    assert re.findall("<h2>(.*?)</h2>", page)[:6] == [
        *("Timeline", "Breakdown", "Scenarios", "Evidence", "Compactions", "Findings")
    ]
    assert "content=\"default-src 'none'; script-src 'sha256-" in page
    assert "Includes text of the transcript" in page
    assert "Includes text of the transcript" in result.output


def test_csv_has_a_row_for_each_call_of_each_thread(tmp_path):
    path = saved(marked_uploads(), tmp_path / "logs")
    report(path, "-o", tmp_path / "a.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))

    assert [int(row["Call"]) for row in rows] == [*range(1, 9), 1, 2]
    for row in rows:
        cells = list(row.values())[list(row).index("Cost (USD)") + 1 :]
        assert sum(map(int, cells)) == int(row["Input"])


def test_the_session_file_opens_again_with_its_pins(transcript, tmp_path):
    report(transcript, "-o", tmp_path / "a.ctxscope.json", "-e", LINE)
    again = ctxscope.load(tmp_path / "a.ctxscope.json")
    assert [call.input for call in again.main.calls] == [1_000, 11_000, 21_000, 31_000]
    assert again.pins == (LINE,)


@pytest.mark.parametrize("export", WRITTEN, ids=lambda export: export.suffix)
def test_no_part_of_a_key_is_left_in_any_label_or_spec(export, tmp_path):
    path, target = saved(planted_uploads(f" {KEY} "), tmp_path / "logs"), tmp_path / f"a{export.suffix}"

    result = report(path, "-o", target, "-e", f"{KEY} house", "-s", f"select:pattern={KEY}", "--title", KEY)

    assert result.exit_code == 0, result.output
    assert "[secret" in target.read_text(encoding="utf-8")
    assert not re.findall(".{0,60}Zq7.{0,20}", target.read_text(encoding="utf-8") + result.stdout)


def test_a_password_that_is_repeated_without_its_name_is_masked():
    log = Transcript()
    log.user("Log in.")
    log.reply(tool_use("t1", "Read", file_path="/shop/.env"), input=100)
    log.result("t1", f"DB_PASSWORD={PASSWORD}")
    log.reply(f"I will use {PASSWORD} now.", input=200)
    review = review_of(log.load(), pins=[PASSWORD])

    assert review.featured[1].line.text == "[secret]"
    assert all(PASSWORD.encode() not in export.write(review) for export in WRITTEN[:2])


def test_masking_changes_no_figure(tmp_path):
    session = ctxscope.load(saved(planted_uploads(f" {KEY} "), tmp_path))
    replay = ctxscope.simulate(session, f"select:pattern={KEY}")
    outcome = review_of(session, f"select:pattern={KEY}").outcome

    assert [call.input for call in outcome.replay.session.main.calls] == [call.input for call in replay.main.calls]
    assert len(outcome.trace.misses) == len(ctxscope.trace(replay).misses)


def test_a_masked_review_follows_a_change_of_the_bound_on_compactions():
    workspace = Workspace(replace(reads(500), title=f"Sign with {KEY}"))
    assert Review(workspace).workspace is not workspace
    workspace.choices.calls_per_compaction = 7
    assert Review(workspace).workspace.recommend().goal.calls_per_compaction == 7


@pytest.mark.parametrize("way", ["itself", "link", "folder"])
def test_an_input_is_never_overwritten(transcript, tmp_path, way):
    exported = tmp_path / "kept" / "a.ctxscope.json"
    exported.parent.mkdir()
    report(transcript, "-o", exported)
    before, link = exported.read_bytes(), tmp_path / "link.md"
    link.hardlink_to(exported)

    result = report(exported.parent if way == "folder" else exported, "-o", link if way == "link" else exported)

    assert (result.exit_code, exported.read_bytes()) == (2, before)
    assert "one of the input files" in result.output


@pytest.mark.parametrize(
    ("name", "code", "message"), [("a.pdf", 2, ".html, .png, .svg"), ("no/a.md", 1, "there is no folder")]
)
def test_a_file_that_cannot_be_written_is_explained(transcript, tmp_path, name, code, message):
    result = report(transcript, "-o", tmp_path / name)
    assert result.exit_code == code
    assert message in result.output


def test_without_a_browser_a_picture_points_to_html(transcript, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-browser"))
    result = report(transcript, "-o", tmp_path / "a.png")

    assert result.exit_code == 1
    assert "Write an .html report instead" in result.output
    assert not (tmp_path / "a.png").exists()


def test_a_share_safe_session_file_holds_no_text(transcript, tmp_path):
    report(transcript, "-o", tmp_path / "a.ctxscope.json", "--share-safe")
    assert not any("text" in block for block in json.loads((tmp_path / "a.ctxscope.json").read_text())["blocks"])
