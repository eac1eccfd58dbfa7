"""What Evidence and Report show of a long session before all its evidence is checked."""

import re
from dataclasses import replace

import pytest
import streamlit as st

from ctxscope.analysis.focus import beginning
from ctxscope.analysis.run import Run
from ctxscope.dashboard.sections import first_look
from ctxscope.workspace import workspace as use_cases
from tests.dashboard.driving import figure, run, switch, visit, words, workspace
from tests.scripted_agent import FORMULA, RULE, Agent


@pytest.fixture
def session():
    """The first call reads, the second pads, and the compaction that drops the rule comes before call 7."""
    return Agent(RULE).read(FORMULA, "fees.py").pad(4).edit(FORMULA).compact("Fees.").say().session()


def has_first_look(app):
    return any(chart.proto.id.endswith("first-look") for chart in app.get("plotly_chart"))


def stopped_at_the_whole(app, page, monkeypatch):
    """The page as it stands when it turns to the evidence of the whole session."""
    whole, trace = workspace(app).recording, Run.trace
    with monkeypatch.context() as patch:
        patch.setattr(Run, "trace", lambda run, *rest: st.stop() if run.recording is whole else trace(run, *rest))
        return switch(app, page)


def test_the_beginning_ends_with_the_call_that_first_holds_that_much_text(session):
    held = [sum(len(span.block.text or "") for span in session.main.snapshot(call)) for call in (1, 2)]
    calls = [len(beginning(session, size).main.calls) for size in (held[0], held[0] + 1, held[1], held[1] + 1, 10**9)]
    assert calls == [1, 2, 2, 3, 7]
    assert len(session.main.calls) == 7


def test_evidence_says_which_calls_its_first_look_covers(session, monkeypatch):
    monkeypatch.setattr(use_cases, "_LONG_TEXT", 0)
    monkeypatch.setattr(use_cases, "_TEXT_SEARCHED_FIRST", 1)
    app = stopped_at_the_whole(visit("timeline", session), "evidence", monkeypatch)
    assert "first 1 of 7 calls" in words(app)
    assert figure(app, "first-look").layout.xaxis.range[1] < 2

    run(app)

    assert "1 of 1 instruction left the window" in words(app)
    assert "of 7 calls" not in words(app)
    assert not has_first_look(app)


@pytest.mark.parametrize("page", ["evidence", "report"])
def test_a_finished_page_is_not_replaced_by_a_first_look_when_the_session_grows(session, monkeypatch, page):
    monkeypatch.setattr(use_cases, "_LONG_TEXT", 0)
    app = visit(page, session)
    workspace(app).replace_session(session, None)
    assert not has_first_look(stopped_at_the_whole(app, page, monkeypatch))


def test_a_secret_in_the_title_does_not_bring_the_first_card_back(session, monkeypatch):
    app = switch(visit("report", replace(session, title="sk-ant-api03-" + "a1B2" * 12)), "timeline")
    monkeypatch.setattr(first_look, "card_figure", None)
    assert figure(switch(app, "report"), "card").data


def test_a_short_session_has_no_first_look_at_its_evidence(session, monkeypatch):
    assert not has_first_look(stopped_at_the_whole(visit("timeline", session), "evidence", monkeypatch))


@pytest.mark.parametrize(("specs", "stacks"), [((), 1), (("clear:trigger=1k",), 2)])
def test_the_card_comes_before_the_evidence_and_claims_nothing_about_it(session, monkeypatch, specs, stacks):
    app = visit("timeline", session)
    workspace(app).specs = specs
    card = figure(stopped_at_the_whole(app, "report", monkeypatch), "first-look")
    assert len({trace.stackgroup for trace in card.data if getattr(trace, "stackgroup", None)}) == stacks
    said = " ".join(annotation.text for annotation in card.layout.annotations)
    assert not re.search("no .*loss|cheaper|expensive|lost|kept|adopt", said, re.IGNORECASE)

    run(app)

    assert figure(app, "card").data
    assert not has_first_look(app)
