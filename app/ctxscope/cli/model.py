"""Consults the model that the user named, and prints what it said."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ctxscope.cli import output
from ctxscope.replay.digests import digests_in
from ctxscope.text import consultation as words
from ctxscope.text import labels
from ctxscope.workspace import consulting

if TYPE_CHECKING:
    from ctxscope.analysis.consultation import Consultation
    from ctxscope.llm import Model
    from ctxscope.workspace import Workspace
    from ctxscope_ingest.reading.fields import Json

_CHARACTERS_SHOWN = 1_500


def consult(workspace: Workspace, specs: tuple[str, ...], model: Model, question: str | None) -> Consultation:
    """Says on stderr what is sent, how far it is, and why it stopped."""
    workspace.specs = specs
    sending = consulting.foresee(workspace, model, question)
    hint = "" if sending.requests else " A model writes for compact, notes and delegate, and answers --ask."
    _say(words.sending_sentence(sending) + hint)
    with output.progress() as bar:
        consultation = consulting.consult(workspace, model, question, bar or (lambda _, doing: _say(f"{doing}…")))
    if consultation.failure:
        _say(f"Warning: {words.failure_sentence(consultation.destination, consultation.failure)}")
    return consultation


def as_json(consultation: Consultation | None) -> Json:
    return {"llm": words.consultation_json(consultation)} if consultation else {}


def show(consultation: Consultation | None) -> None:
    if consultation is None:
        return
    if written := [digest for digest in digests_in(consultation.outcome.replay.session) if digest.text]:
        text = written[-1].text or ""
        output.show_text("")
        output.show_headline(f"The last {written[-1].kind} (--json has every text in full)")
        output.show_text(text[:_CHARACTERS_SHOWN] + "…" * (len(text) > _CHARACTERS_SHOWN))
    if judging := words.judging_sentence(consultation):
        output.show_text(f"\n{judging}")
    for answer in consultation.answers:
        output.show_text("")
        output.show_headline(words.answer_title(answer))
        output.show_text(answer.text or labels.UNKNOWN)


def _say(sentence: str) -> None:
    click.echo(output.plain(sentence), err=True)
