"""`ctxscope [PATH]...`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctxscope.cli.model_options import model_options
from ctxscope.cli.options import Reader, reading_options
from ctxscope.dashboard.launch import serve
from ctxscope_ingest.errors import InputError

if TYPE_CHECKING:
    from ctxscope.llm import Model


@click.command("dashboard")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: the first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Print the address and open no browser.")
@model_options
@reading_options
def command(paths: tuple[str, ...], port: int | None, no_browser: bool, llm: Model | None, reader: Reader) -> None:
    """Open the dashboard on 127.0.0.1 (the default command)."""
    for path in paths:
        _check(path)
    serve(paths, port, not no_browser, reader.options, reader.thread, llm)


def _check(path: str) -> None:
    """Catches a mistyped path in the terminal. For one that exists, the server need not wait for these imports."""
    if not Path(path).expanduser().exists():
        from ctxscope.workspace.opening import SAMPLE_PREFIX
        from ctxscope_ingest.files.sources import is_in_database

        if not (path.startswith(SAMPLE_PREFIX) or is_in_database(path)):
            raise InputError(path, "there is no such file or folder.")
