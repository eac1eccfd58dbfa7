import pytest

from ctxscope.dashboard import launch
from tests.claude_transcript import tool_use
from tests.dashboard.driving import messages, open_row, run, state, switch, visit, words
from tests.dashboard.test_open_page import upload
from tests.growing_transcripts import SESSION, lines_of, steady
from tests.ingest.test_following import append, next_call


@pytest.fixture
def path(monkeypatch, tmp_path):
    path = steady(40).save(tmp_path / "project" / f"{SESSION}.jsonl")
    monkeypatch.setattr(launch.ARGUMENTS, "paths", (str(path),))
    return path


def notice_change(app):
    """What the browser's timer brings about, since a test without a browser cannot run a fragment alone."""
    following = state(app).following
    following.has_changed = following.follower.has_changed()
    return run(app)


def update(app):
    return run(notice_change(app).button(key="update").click())


def calls(app):
    return [len(thread.calls) for thread in state(app).private.whole.session.threads]


def test_an_update_is_offered_only_after_a_change_and_keeps_the_choices(path):
    app = notice_change(visit("timeline", call="7", s="clear:trigger=2k"))
    assert "update" not in [button.key for button in app.button]
    chosen = state(app).private
    chosen.pins, chosen.choices.dismissed = ["answer 3"], frozenset({"a key"})
    before = chosen.specs, chosen.pins, chosen.dismissed, state(app).call, state(app).opened

    append(path, next_call())
    assert calls(notice_change(app)) == [40]
    assert calls(update(app)) == [41]

    assert (chosen.specs, chosen.pins, chosen.dismissed, state(app).call, state(app).opened) == before
    assert "update" not in [button.key for button in app.button]


def test_parsed_lines_are_held_only_while_following(path):
    app = visit("timeline")
    follower = state(app).following.follower
    append(path, next_call(40))
    assert calls(update(app)) == [41]
    assert not follower._carried

    append(path, next_call(41))
    run(app.toggle(key="follow").set_value(True))
    reloaded = visit("timeline", tab=state(app).token)
    assert calls(reloaded) == [42]
    follower = state(reloaded).following.follower
    assert follower._carried
    run(reloaded.toggle(key="follow").set_value(False))
    assert not follower._carried


def test_the_chosen_sub_agent_stays_until_its_file_is_gone(path):
    child = steady(3, agent="a").save(path.with_suffix("") / "subagents" / "agent-a.jsonl")
    app = visit("timeline", thread="agent-a")
    append(child, lines_of(steady(4, agent="a").records[-2:]))
    assert (calls(update(app)), state(app).private.thread) == ([40, 4], "agent-a")
    child.unlink()
    assert (calls(update(app)), state(app).private.thread) == ([40], None)


@pytest.mark.parametrize("page", ["timeline", "breakdown", "what-if", "compaction", "evidence", "report"])
def test_a_file_that_is_replaced_by_a_shorter_one(path, page):
    app = visit(page, call="39")
    steady(2).save(path)
    assert calls(update(app)) == [2]


def test_a_deleted_file_leaves_the_session_and_share_safe_hides_its_name(path):
    app = visit("timeline", safe="1")
    path.unlink()
    assert calls(update(app)) == [40]
    assert SESSION in state(app).following.failure
    assert not any(SESSION in str(message) for message in messages(app))


def test_share_safe_keeps_its_labels_and_hides_the_new_text(path):
    log = steady(40)
    child = steady(1, agent="a")
    child.reply(tool_use("t1", "Read", file_path="/secret/first.py"), input=1_300)
    child.save(path.with_suffix("") / "subagents" / "agent-a.jsonl")
    app = visit("timeline", safe="1", call="41")
    label = state(app).workspace.labels.label("file", "/secret/first.py")

    log.reply(tool_use("t2", "Read", file_path="/secret/second.py"), input=5_200)
    log.save(path)
    update(app)

    assert len(state(app).workspace.whole.session.main.calls) == 41
    assert state(app).reveal(label) == "/secret/first.py"
    assert not any("secret" in str(message) for message in messages(app))


def test_a_session_from_the_sessions_page(path, monkeypatch):
    steady(3, session="other").save(path.with_name("other.jsonl"))
    monkeypatch.setattr(launch.ARGUMENTS, "paths", (str(path.parent),))
    app = open_row(visit("sessions"), "sessions", 0)
    append(path, next_call())
    assert calls(update(switch(app, "timeline"))) == [41]


def test_an_upload_and_a_sample_cannot_be_followed(path):
    app = visit("timeline")
    assert state(app).following
    assert state(upload(visit("open", tab=state(app).token), {"b.jsonl": steady(2).data()})).following is None
    assert "follow" not in [toggle.key for toggle in visit("timeline", sample="survey").toggle]


@pytest.mark.parametrize("is_on", [True, False])
def test_a_half_written_line_gets_a_notice_only_while_the_file_is_not_followed(path, is_on):
    append(path, next_call()[:40])
    app = visit("timeline")
    state(app).following.is_on = is_on

    assert ("This log is cut off" in words(run(app))) != is_on
