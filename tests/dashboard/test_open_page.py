import io
import json
import zipfile

import pytest
import streamlit as st
from streamlit import config

import ctxscope
from ctxscope.dashboard import launch
from ctxscope_ingest.formats.session_file.reader import dumps
from tests.claude_transcript import Transcript, tool_use
from tests.dashboard.driving import figure, key_figures, open_row, press, run, state, switch, visit, words

FIND = "Find sessions on this computer"


def transcript(peak, session="session-1", **fields):
    log = Transcript(session, **fields)
    log.user("Count the stock.")
    log.reply("Done.", input=peak)
    return log


def upload(app, files):
    drop_zone = next(each for each in app.file_uploader if each.label == "Transcripts")
    return run(drop_zone.set_value([(name, data, "application/octet-stream") for name, data in files.items()]))


@pytest.fixture
def bind():
    yield lambda address: config.set_option("server.address", address)
    config.set_option("server.address", None)


def test_a_newcomer_sees_a_drawn_sample_and_a_place_for_files():
    app = visit("open")

    assert "File reads" in [trace.name for trace in figure(app, "sample").data]
    assert len(app.file_uploader) == 1
    assert state(app).private is None


def test_an_uploaded_transcript_opens_on_the_timeline():
    app = upload(visit("open"), {"a.jsonl": transcript(4_321).data()})

    assert key_figures(app)["Peak window"] == "4,321"


def test_an_upload_arrives_although_its_run_was_interrupted_before_the_callback(monkeypatch):
    draw = st.file_uploader
    monkeypatch.setattr(st, "file_uploader", lambda *label, on_change=None, args=(), **rest: draw(*label, **rest))

    app = upload(visit("open"), {"a.jsonl": transcript(4_321).data()})

    assert key_figures(app)["Peak window"] == "4,321"


def test_a_zip_of_several_sessions_gets_a_picker():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("a.jsonl", transcript(1_111, "one").data())
        packed.writestr("b.jsonl", transcript(2_222, "two").data())
        packed.writestr("notes.txt", "Buy milk.")
    app = upload(visit("open"), {"logs.zip": archive.getvalue()})
    assert list(app.dataframe[0].value["Session"]) == ["a.jsonl", "b.jsonl"]
    assert "1 file left out:\nnotes.txt" in words(app)

    assert key_figures(open_row(app, "pick-session", 1))["Peak window"] == "2,222"


def test_a_file_of_several_conversations_shows_all_and_then_the_chosen_one():
    chats = (
        [{"role": "user", "content": "apple" + " apple" * size}, {"role": "assistant", "content": "Yes."}]
        for size in (99, 499)
    )
    app = upload(visit("open"), {"chats.jsonl": "\n".join(json.dumps({"messages": chat}) for chat in chats).encode()})
    assert key_figures(switch(app, "breakdown"))["Total input"] == "600"
    assert "cover both conversations" in words(app)

    run(app.selectbox[0].set_value(state(app).private.whole.session.threads[1].id))

    assert key_figures(app)["Total input"] == "500"
    assert "both conversations" not in words(app)

    run(app.selectbox[0].select_index(0))

    assert state(app).private.thread is None


def test_a_file_that_is_no_transcript_gets_a_sentence_and_leaves_the_open_session_alone():
    app = switch(upload(visit("open"), {"a.jsonl": transcript(4_321).data()}), "open")

    upload(app, {"notes.txt": b"Buy milk."})

    assert "notes.txt" in words(app)
    assert state(app).private.whole.session.main.peak == 4_321


def delegating():
    log = Transcript()
    log.user("Survey the shop.")
    log.reply(tool_use("t1", "Task", prompt="Count the stock."), input=1_000)
    log.result("t1", "Nine.", toolUseResult={"agentId": "abc"})
    log.reply("Nine.", input=1_100)
    return log


def test_missing_sub_agents_are_stated_and_can_be_added():
    app = upload(visit("open"), {"session-1.jsonl": delegating().data()})
    assert "1 sub-agent whose files were not given" in words(app)

    upload(switch(app, "timeline"), {"agent-abc.jsonl": transcript(8_000, agent="abc").data()})

    assert key_figures(app)["Sub-agent peak"] == "8,000"
    assert "were not given" not in words(app)


@pytest.mark.parametrize("is_on_disk", [False, True])
@pytest.mark.parametrize("between", [b"Buy milk.", b'{"unknown": "log"}'])
def test_the_open_session_takes_its_sub_agents_after_another_file_failed(between, is_on_disk, monkeypatch, tmp_path):
    if is_on_disk:
        monkeypatch.setattr(launch.ARGUMENTS, "paths", (str(delegating().save(tmp_path / "session-1.jsonl")),))
    app = visit("open") if is_on_disk else upload(visit("open"), {"session-1.jsonl": delegating().data()})
    state(app).private.pins = ["Nine."]
    upload(switch(app, "open"), {"other.jsonl": between})
    upload(switch(app, "timeline"), {"agent-abc.jsonl": transcript(9, "another", agent="abc").data()})
    assert len(state(app).private.whole.session.threads) == 1

    upload(app, {"agent-abc.jsonl": transcript(8_000, agent="abc").data()})

    assert [thread.peak for thread in state(app).private.whole.session.threads] == [1_100, 8_000]
    assert state(app).private.pins == ("Nine.",)


def test_a_session_uploaded_on_the_sessions_page_takes_its_sub_agents():
    app = open_row(upload(visit("sessions"), {"session-1.jsonl": delegating().data()}), "sessions", 0)

    upload(switch(app, "timeline"), {"agent-abc.jsonl": transcript(8_000, agent="abc").data()})

    assert [thread.peak for thread in state(app).private.whole.session.threads] == [1_100, 8_000]


@pytest.mark.parametrize(("rest", "is_cut"), [(b"", True), (b"\n", True), (b'\n{"type": "summary"}\n', False)])
def test_a_log_that_ends_within_a_record_says_so_on_any_page(rest, is_cut):
    app = upload(visit("open"), {"a.jsonl": transcript(4_321).data() + b'{"type": "user", "mess' + rest})
    state(app).share_safe = True

    assert ("This log is cut off" in words(switch(app, "breakdown"))) == is_cut


def test_an_assumed_window_is_labelled_on_the_next_session_and_can_be_dropped():
    app = switch(upload(visit("open"), {"a.jsonl": transcript(4_321).data()}), "timeline")
    next(field for field in app.text_input if field.label == "Window limit").set_value("5k")
    assert "earlier session" not in words(press(app, "Apply"))
    assert "assume a window of 5k" in words(switch(app, "sessions"))

    switch(upload(switch(app, "open"), {"b.jsonl": transcript(9_000, "two").data()}), "timeline")
    assert "5k window (assumed)" in words(app)
    assert "earlier session" in words(app)

    assert state(press(app, "Use the log's own")).private.recording.limit().tokens > 9_000


def test_a_sample_is_one_click_away():
    app = press(visit("open"), "A day of coding")

    assert state(app).private.whole.session.name == "sample:coding"
    assert "The window peaked" in words(app)


@pytest.mark.parametrize(
    ("link", "sample", "chart"),
    [
        ("Step through a coding session", "sample:coding", "What filled the context window at each call"),
        ("See clearing lose the line that an answer needs", "sample:survey", "Pin lost"),
    ],
)
def test_a_question_links_to_its_answer(link, sample, chart):
    app = press(visit("open"), link)

    assert state(app).private.whole.session.name == sample
    assert chart in app.get("plotly_chart")[0].proto.spec


def test_local_sessions_are_listed_only_on_request(bind, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    transcript(5_555).save(tmp_path / "projects" / "shop" / "session-1.jsonl")
    bind("127.0.0.1")
    app = visit("open")
    assert not app.dataframe

    assert list(press(app, FIND).dataframe[0].value["File"]) == ["session-1.jsonl"]
    assert key_figures(open_row(app, "pick-local", 0))["Peak window"] == "5,555"


@pytest.mark.parametrize("address", [None, "0.0.0.0"])
def test_local_sessions_are_not_offered_beyond_loopback(bind, address):
    bind(address)

    assert FIND not in [button.label for button in visit("open").button]


def test_a_path_from_the_command_line_is_open_from_the_start(monkeypatch, tmp_path):
    monkeypatch.setattr(launch.ARGUMENTS, "paths", (str(transcript(6_000).save(tmp_path / "a.jsonl")),))

    assert key_figures(visit("timeline"))["Peak window"] == "6,000"


def test_an_exported_replay_opens_as_its_recording_with_the_scenario_on():
    replay = ctxscope.simulate(ctxscope.load("sample:walkthrough"), "compact:trigger=15k")
    app = switch(upload(visit("open"), {"run.ctxscope.json": dumps(replay).encode()}), "compaction")

    assert (state(app).private.whole.session.main.peak, state(app).private.specs) == (22_225, ("compact:trigger=15k",))
