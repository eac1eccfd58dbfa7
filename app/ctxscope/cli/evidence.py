"""`ctxscope evidence`"""

import click

from ctxscope.cli import model, output
from ctxscope.cli.model_options import ask_option, model_options
from ctxscope.cli.options import Reader, evidence_option, json_option, reading_options, strategy_option
from ctxscope.llm import Model


@click.command("evidence")
@click.argument("path")
@strategy_option
@evidence_option
@click.option("--search", "query", metavar="WORDS", help="List the lines that hold these words, ready to pin with -e.")
@click.option("--dismiss", "dismissed", metavar="ID", multiple=True, help="Leave out a fact, by key or as in fact-3.")
@click.option("--top", type=click.IntRange(1), default=14, show_default=True, help="Rows in each table.")
@model_options
@ask_option
@json_option
@reading_options
def command(
    path: str,
    strategies: tuple[str, ...],
    pins: tuple[str, ...],
    query: str | None,
    dismissed: tuple[str, ...],
    top: int,
    llm: Model | None,
    question: str | None,
    as_json: bool,
    reader: Reader,
) -> None:
    """Follow facts and instructions to where they were needed."""
    from ctxscope.cli import evidence_output
    from ctxscope.evidence.search import search

    if llm and query is not None:
        raise click.UsageError("--search uses no model. Search first, then pin a hit with -e.")
    workspace = reader.open(path, pins)
    hits = None if query is None else search(workspace.recording.session, query, top)
    if hits is not None and not as_json:
        workspace.pins = [hit.text for hit in hits]
        evidence_output.show_hits(hits, workspace.evaluate(strategies))
        return
    workspace.dismiss(*dismissed)
    consultation = model.consult(workspace, strategies, llm, question) if llm else None
    outcome = consultation.outcome if consultation else workspace.evaluate(strategies)
    if as_json:
        output.show_json(evidence_output.document(outcome, hits) | model.as_json(consultation))
    else:
        evidence_output.show(outcome, top)
        model.show(consultation)
