"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from ctxscope.cli.output import show_warnings
from ctxscope_ingest.arguments import read_options
from ctxscope_ingest.model import ToolKind
from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.sizing.sizes import parse_size
from ctxscope_ingest.sizing.tokens import DEFAULT_TOKENIZER, TOKENIZERS

if TYPE_CHECKING:
    from ctxscope.workspace import Workspace
    from ctxscope.workspace.open_session import OpenSession

Command = Callable[..., None]
Opened = TypeVar("Opened", bound="OpenSession")


class Size(click.ParamType[int]):
    """A number of tokens, such as 30000, 30k or 1M."""

    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_size(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


@dataclass(frozen=True)
class Reader:
    """Opens paths as the reading options say."""

    options: ReadOptions
    thread: str | None

    def open(self, path: str, pins: tuple[str, ...] = ()) -> Workspace:
        """Warnings go to stderr. With no pins, the session's own are followed."""
        from ctxscope.workspace import Workspace  # a scan from the cache needs neither the readers nor pydantic

        return self.open_as(Workspace, path, pins)

    def open_as(self, kind: type[Opened], path: str, pins: tuple[str, ...]) -> Opened:
        from ctxscope.text.bill import all_warnings
        from ctxscope.workspace.opening import reader_of

        opened = kind.open(reader_of(path), self.options, self.thread)
        opened.pins = pins or opened.pins
        show_warnings(all_warnings(opened.whole))
        return opened


def _tool_kinds(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write {malformed[0]!r} as NAME=KIND, such as fetch_doc=read.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_READING = (
    click.option("--thread", metavar="ID", help="Only this conversation or sub-agent, with those that it started."),
    click.option("--format", "format_name", metavar="NAME", help="The transcript's format.  [default: detected]"),
    click.option("--map", "mapping", type=_FILE, help="A field mapping, for a log that no reader knows."),
    click.option(
        "--tool",
        "tools",
        metavar="NAME=KIND",
        multiple=True,
        callback=_tool_kinds,
        help=f"What a tool of your own does: {', '.join(get_args(ToolKind))}.",
    ),
    click.option("--model", metavar="ID", help="Price every call as this model."),
    click.option("--prices", type=_FILE, help="A price file, for models or rates that the built-in table lacks."),
    click.option("--window", type=Size(), help="The window limit, such as 200k.  [default: from the log or model]"),
    click.option(
        "--context", type=_FILE, help="What Claude Code's /context printed, to split start-up content by name."
    ),
    click.option("--tokenizer", type=click.Choice(TOKENIZERS), default=DEFAULT_TOKENIZER, show_default=True),
)


def reading_options(command: Command) -> Command:
    """Adds the options on how to read a transcript, and hands them to the command as `reader`."""

    @functools.wraps(command)
    def with_reader(*, thread: str | None, format_name: str | None, **arguments: Any) -> None:
        names = ("mapping", "tools", "model", "prices", "window", "context", "tokenizer")
        options = read_options(format=format_name, **{name: arguments.pop(name) for name in names})
        command(reader=Reader(options, thread), **arguments)

    for option in reversed(_READING):
        option(with_reader)
    return with_reader


json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON on stdout.")
strategy_option = click.option(
    "-s",
    "--strategy",
    "strategies",
    metavar="SPEC",
    multiple=True,
    help="A strategy, such as clear:trigger=60k,keep=3. Several combine.",
)
evidence_option = click.option(
    "-e", "--evidence", "pins", metavar="TEXT", multiple=True, help="Text to follow through the session. Repeatable."
)
