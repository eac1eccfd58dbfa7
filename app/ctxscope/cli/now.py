"""`ctxscope now`"""

from contextlib import nullcontext

import click

from ctxscope.cli import status_line
from ctxscope.cli.options import Reader, json_option, reading_options
from ctxscope.collector import no_collections
from ctxscope_ingest.errors import CtxscopeError


class _Command(click.Command):
    """Claude Code blanks its status line if the command fails, so even a wrong option is answered with a line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_status_line = "--status-line" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            if not is_status_line:
                raise
            click.echo(status_line.NO_ADVICE)
            ctx.exit()

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except CtxscopeError:
            if not ctx.params["is_status_line"]:
                raise
            click.echo(status_line.NO_ADVICE)


@click.command("now", cls=_Command)
@click.argument("path", required=False)
@click.option("--watch", is_flag=True, help="Keep the answer up to date until Ctrl-C.")
@click.option("--status-line", "is_status_line", is_flag=True, help="Read Claude Code's JSON on stdin; print one line.")
@reading_options
@json_option
def command(reader: Reader, path: str | None, watch: bool, is_status_line: bool, as_json: bool) -> None:
    """Say whether to continue, compact or restart a running session.

    With no PATH, it takes the newest session of the project that you are in.
    """
    if is_status_line:
        status_line.show(path, reader)
        return
    with nullcontext() if watch else no_collections():
        from ctxscope.cli import now_output  # a status line from the cache needs none of it

        (now_output.watch if watch else now_output.show)(path, reader, as_json)
