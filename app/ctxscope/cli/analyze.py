"""`ctxscope analyze`"""

import click

from ctxscope.analysis.budget import Budget
from ctxscope.cli.budget import budget_options
from ctxscope.cli.options import Reader, evidence_option, json_option, reading_options
from ctxscope.collector import no_collections
from ctxscope_ingest.sizing.counting_process import started_early


@click.command("analyze")
@click.argument("path")
@click.option("--call", type=click.IntRange(1), help="List this call's blocks and what changed there.")
@evidence_option
@budget_options
@json_option
@reading_options
def command(path: str, call: int | None, pins: tuple[str, ...], budget: Budget, as_json: bool, reader: Reader) -> None:
    """Show what filled the window at each call, and what it cost."""
    with started_early(reader.options.tokenizer), no_collections():
        # All this is imported while the other process loads the vocabulary.
        from ctxscope.cli import analyze_output
        from ctxscope.pricing.catalog import load_list

        load_list()
        analyze_output.show(path, call, pins, budget, as_json, reader)
