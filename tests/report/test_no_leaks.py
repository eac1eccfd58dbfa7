"""With a marker in every private field, no share-safe page or export shows it. New ones join by themselves."""

import csv
import io
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import ctxscope
from ctxscope.charts.theme import LIGHT
from ctxscope.cli import main
from ctxscope.dashboard.navigation import PAGES
from ctxscope.dashboard.state import Offer
from ctxscope.dashboard.widgets import session_bar
from ctxscope.privacy.share_safe import ShareSafe
from ctxscope.report.card import card_figure
from ctxscope.report.exports import EXPORTS
from ctxscope.report.review import Review
from ctxscope.workspace import Workspace
from ctxscope_ingest import loading
from ctxscope_ingest.model import Overrides
from tests.dashboard.driving import key_figures, messages, run, state, switch, visit, words, workspace
from tests.marked_transcript import MARK, PIN, TOOL, assert_unmarked, marked_session, marked_uploads, saved
from tests.report.touring import filled_page, views

SPECS = (f"select:pattern={MARK}_filler_7,lines=0", f"clear:trigger=1k,keep=1,exclude={TOOL}")
WRITTEN = [export.suffix for export in EXPORTS if not export.needs_browser]


@pytest.fixture(scope="module")
def session():
    return marked_session()


def flip(app, on=True):
    return run(app.toggle(key="share-safe").set_value(on))


def sent(app):
    return b"".join(message.SerializeToString() for message in messages(app)) + str(dict(app.query_params)).encode()


def private_tab(page):
    return filled_page(page, marked_uploads(), SPECS, (PIN, f"{MARK} is not in the log"))


def chart_numbers(app):
    traces = (trace for chart in app.get("plotly_chart") for trace in json.loads(chart.proto.spec)["data"])
    return [trace["y"] for trace in traces if trace.get("stackgroup")]


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_no_marker_and_the_same_figures(page):
    app = private_tab(page)
    plain = key_figures(app), chart_numbers(app)
    assert MARK.encode() in sent(app)

    flip(app)

    assert (key_figures(app), chart_numbers(app)) == plain
    for view in views(app):
        assert_unmarked(sent(view))


def test_a_sub_agent_stays_chosen_under_its_label(session):
    app = visit("timeline", session)
    run(app.selectbox[0].set_value(session.threads[1].id))
    peak = key_figures(app)["Peak window"]

    flip(app)

    assert_unmarked(sent(app))
    assert (workspace(app).thread, key_figures(app)["Peak window"]) == ("thread 2", peak)


def test_what_is_typed_in_the_mode_is_relabelled_and_comes_back_after_it():
    app = flip(private_tab("what-if"))
    pattern = next(field for field in app.text_input if (field.value or "").startswith("pattern "))

    run(pattern.set_value(f"{MARK}_quota"))
    run(app.text_input(key="new-pin").set_value(f"{MARK} house rules"))
    assert_unmarked(sent(app))

    flip(app, on=False)
    assert workspace(app).specs == (f"select:pattern={MARK}_quota,lines=0", SPECS[1])
    assert workspace(app).pins[::2] == (PIN, f"{MARK} house rules")


def test_a_kept_scenario_and_a_search_are_covered():
    app = private_tab("what-if")
    run(app.text_input(key="scenario-name").set_value("Mine"))
    workspace(app).specs = ()
    assert_unmarked(sent(flip(app)))

    switch(flip(app, on=False), "evidence")
    run(next(field for field in app.text_input if field.label == "Search").set_value(MARK))
    assert_unmarked(sent(flip(app)))


def test_the_list_of_an_inputs_sessions_is_hidden(session):
    app = visit("open", session)
    state(app).offer = Offer((), loading.find_sessions(marked_uploads()))
    assert MARK.encode() in sent(run(app))
    assert_unmarked(sent(flip(app)))


def test_an_error_does_not_quote_what_was_wrong(session):
    app = flip(visit("evidence", session))
    workspace(app).choices.dismissed = frozenset({MARK})
    assert "switch off Share-safe" in words(run(app))
    assert_unmarked(sent(app))


def test_a_bugs_traceback_goes_to_the_terminal_alone(session, monkeypatch, capsys):
    app = flip(visit("timeline", session))
    monkeypatch.setattr(session_bar, "render", lambda **_: {}[MARK])
    assert "a fault in ctxscope" in words(app.run())
    assert_unmarked(sent(app))
    assert f"KeyError: '{MARK}'" in capsys.readouterr().err


@pytest.mark.parametrize("page", PAGES)
def test_an_assumed_model_is_covered_on_a_sample_too(page):
    app = visit(page, sample="agent-select", after="agent-clear")
    state(app).options = replace(state(app).options, overrides=Overrides(model=f"{MARK}-model"))
    state(app).private.reload(state(app).options)
    assert_unmarked(sent(flip(app)))


def test_a_link_keeps_the_mode():
    app = visit("timeline", sample="coding", safe="1")
    assert "ferryline" not in str(sent(app))
    assert "ferryline" in str(sent(flip(app, on=False)))


def report(path, target, *options):
    arguments = [word for spec in SPECS for word in ("-s", spec)]
    result = CliRunner().invoke(main, ["report", str(path), "-o", str(target), "-e", PIN, *arguments, *options])
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def transcript(tmp_path_factory):
    return saved(marked_uploads(), tmp_path_factory.mktemp("marked"))


@pytest.mark.parametrize("suffix", WRITTEN)
def test_an_export_and_its_messages_hold_no_marker(transcript, tmp_path, suffix):
    target = tmp_path / f"out{suffix}"
    report(transcript, target)
    assert MARK.encode() in target.read_bytes()

    result = report(transcript, target, "--share-safe")

    assert_unmarked(target.read_bytes())
    assert_unmarked(result.output)


def test_exports_keep_their_figures(transcript, tmp_path):
    def figures(*options):
        for suffix in (".csv", ".ctxscope.json", ".md"):
            report(transcript, tmp_path / f"out{suffix}", *options)
        rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
        calls = [{name: cell for name, cell in row.items() if name not in ("Thread", "Model")} for row in rows]
        sizes = [thread.category_totals for thread in ctxscope.load(tmp_path / "out.ctxscope.json").threads]
        title, _, key_table = (tmp_path / "out.md").read_text(encoding="utf-8").split("\n\n")[:3]
        return calls, sizes, title, key_table

    assert figures("--share-safe") == figures()


def test_the_card_behind_png_and_svg_holds_no_marker(session):
    private = Workspace(session)
    private.specs, private.pins = SPECS, [PIN]
    plain, safe = Review(private), Review(ShareSafe(private))
    assert MARK in card_figure(plain, LIGHT).to_json()
    assert_unmarked(card_figure(safe, LIGHT).to_json())
    assert (safe.title, safe.key_figures) == (plain.title, plain.key_figures)
