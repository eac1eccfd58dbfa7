"""`ctxscope hook`"""

import json
import sys
from contextlib import suppress
from pathlib import Path

import click

from ctxscope.cli.options import Size
from ctxscope.cli.output import plain
from ctxscope.collector import no_collections
from ctxscope.instructions.carrying import DEFAULT_CHARS, FEWEST_CHARS, MOST_CHARS


class _NeverFailing(click.Command):
    """Claude Code takes exit status 2 as an order to stop, and puts what a hook prints in front of the model."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            ctx.exit()

    def invoke(self, ctx: click.Context) -> None:
        with suppress(Exception):
            super().invoke(ctx)


@click.command("hook", cls=_NeverFailing)
@click.argument("event", type=click.Choice(["pre-compact", "session-start"]))
@click.option(
    "--chars",
    type=Size(),
    default=DEFAULT_CHARS,
    show_default=True,
    help=f"The longest text to print, from {FEWEST_CHARS} to {MOST_CHARS} characters.",
)
@click.option("--pin", "pins", metavar="TEXT", multiple=True, help="Text that always returns. Repeatable.")
def command(event: str, chars: int, pins: tuple[str, ...]) -> None:
    """Repeat your instructions after a compaction.

    Claude Code runs this, with the settings that `ctxscope config PATH -s carry` prints. It reads the hook's JSON on
    stdin. On any error it prints nothing and exits with 0. To see what it would repeat:

    \b
        echo '{"transcript_path": "session.jsonl"}' | ctxscope hook session-start
    """
    from ctxscope.hooks.claude_code import SUMMARY_REQUEST, text_to_carry

    given = json.load(sys.stdin.buffer)
    transcript = Path(given["transcript_path"]).expanduser()
    # A sub-agent's compaction names its parent's transcript, whose words were not meant for it.
    if given.get("agent_id") or not transcript.is_file() or not FEWEST_CHARS <= chars <= MOST_CHARS:
        return
    with no_collections():
        text = text_to_carry(transcript, pins, chars)
    if text:
        printed = text if event == "session-start" else SUMMARY_REQUEST
        printed = plain(printed, keep_lines=True) + "\n" if sys.stdout.isatty() else printed
        click.echo(printed.encode(errors="replace"), nl=False)
