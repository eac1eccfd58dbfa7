import gc
import weakref

import pytest

from ctxscope.dashboard import launch, shared_read, tabs
from ctxscope.dashboard.state import State
from ctxscope_ingest.options import ReadOptions
from tests.dashboard.driving import press, run, state, visit, words
from tests.dashboard.test_open_page import transcript, upload


@pytest.fixture
def served(monkeypatch, tmp_path):
    path = transcript(6_000).save(tmp_path / "a.jsonl")
    monkeypatch.setattr(launch.ARGUMENTS, "paths", (str(path),))
    return path


def test_a_tabs_link_shows_its_upload_without_a_second_read(served):
    first = upload(visit("open"), {"b.jsonl": transcript(4_321).data()})
    state(first).private.pins = ["stock"]

    second = state(visit("timeline", tab=state(first).token)).private

    assert second.whole is state(first).private.whole
    assert (second.whole.session.main.peak, second.pins) == (4_321, ("stock",))
    second.pins = []
    assert state(first).private.pins == ("stock",)


def test_new_tabs_share_one_read_and_each_has_its_own_choices(served):
    first = visit("timeline")
    state(first).private.pins = ["stock"]

    second = state(visit("timeline")).private

    assert second.whole is state(first).private.whole
    assert second.pins == ()


def test_a_new_tab_reads_a_file_that_has_grown_and_the_old_tab_keeps_what_it_shows(served):
    first, log = visit("timeline"), transcript(6_000)
    log.user("And again.")
    log.reply("Done.", input=7_000)
    log.save(served)

    assert [state(app).private.whole.session.main.peak for app in (visit("timeline"), first)] == [7_000, 6_000]


def test_the_shared_read_goes_when_no_tab_holds_it(served):
    def opened():
        return shared_read.begin((str(served),), ReadOptions()).wait(lambda *_: None)

    first = weakref.ref(opened().workspace.whole)
    gc.collect()

    assert first() is None
    assert opened().workspace.whole.session.main.peak == 6_000


def test_the_shared_read_gives_the_cause_for_a_wrong_file_and_none_for_a_good_one(served):
    (empty := served.with_name("empty.jsonl")).touch()

    wrong, good = (shared_read.begin((str(path),), ReadOptions()).wait_for_failure() for path in (empty, served))

    assert ("empty.jsonl" in wrong, good) == (True, None)


def test_a_reload_reads_a_file_that_has_grown(served):
    first, log = visit("timeline"), transcript(6_000)
    log.user("And again.")
    log.reply("Done.", input=7_000)
    log.save(served)

    assert state(visit("timeline", tab=state(first).token)).private.whole.session.main.peak == 7_000


def test_a_tab_that_the_server_has_forgotten_says_so(served):
    app = visit("timeline", tab="unknown")

    assert "is gone" in words(app)
    assert "is gone" not in words(press(app, "OK"))


def closed_tab(store, connection, kept):
    tab = State(ReadOptions(), kept=kept)
    store.add(tab, connection)
    store.sweep(0, lambda _: False, pytest.fail)
    return weakref.ref(tab)


def test_only_the_last_closed_tab_that_holds_anything_outlives_a_reload():
    store, ended = tabs.Tabs(), []
    first, last, _ = (closed_tab(store, name, kept) for name, kept in [("a", {1: 1}), ("b", {1: 1}), ("empty", {})])

    store.sweep(tabs.RELOAD_SECONDS, lambda _: False, ended.append)
    assert (ended, first()) == (["a", "empty"], None)

    store.sweep(tabs.LAST_TAB_SECONDS, lambda _: False, ended.append)
    assert (ended[2:], last()) == (["b"], None)


def test_a_reload_keeps_the_token_and_ends_the_old_connection():
    store, ended = tabs.Tabs(), []
    token = closed_tab(store, "old", {"title": "Mine"})().token

    tab = store.resume(token, "new", lambda _: False)
    store.sweep(tabs.LAST_TAB_SECONDS, lambda connection: connection == "new", ended.append)

    assert (tab.token, tab.kept, ended) == (token, {"title": "Mine"}, ["old"])


def test_a_reports_title_survives_a_reload(served):
    first = visit("report")
    run(first.text_input(key="report-title").set_value("Our case"))

    assert visit("report", tab=state(first).token).text_input(key="report-title").value == "Our case"
