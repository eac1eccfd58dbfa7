"""Starts the dashboard on the loopback address."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ctxscope_ingest.options import ReadOptions
from ctxscope_ingest.sizing import counting_process

if TYPE_CHECKING:
    from ctxscope.workspace.consulting import LanguageModel

MAIN = Path(__file__).with_name("main.py")
SERVER = Path(__file__).with_name("server.py")

_THREAD_TURN_SECONDS = 0.0005

FLAGS = (
    "--server.address=127.0.0.1",
    "--server.allowedHosts=127.0.0.1",
    "--server.allowedHosts=localhost",
    "--server.showEmailPrompt=false",
    "--server.fileWatcherType=none",
    "--server.maxUploadSize=1024",
    "--browser.gatherUsageStats=false",
    "--client.showErrorLinks=false",
    "--client.toolbarMode=minimal",
    "--runner.magicEnabled=false",
    "--runner.postScriptGC=false",  # a full collection after every click is felt on a long session
)


@dataclass(slots=True)
class Arguments:
    """What the command line asked for. Streamlit runs the pages in this process, so they read it from here."""

    paths: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    thread: str | None = None
    llm: LanguageModel | None = None
    """Only the command line can name one, so that no page or link can make ctxscope send text anywhere."""


ARGUMENTS = Arguments()


def serve(
    paths: Sequence[str],
    port: int | None,
    open_browser: bool,
    options: ReadOptions,
    thread: str | None = None,
    llm: LanguageModel | None = None,
) -> None:
    """Runs until interrupted. Without a port, it takes the first free one from 8501."""
    if paths:
        counting_process.start_early(options.tokenizer)
    from streamlit.web import cli

    # The server waits this long at every message that it sends while a page goes on computing. The default is 5 ms.
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    ARGUMENTS.paths, ARGUMENTS.options, ARGUMENTS.thread, ARGUMENTS.llm = tuple(paths), options, thread, llm
    flags = [*FLAGS, f"--server.headless={not open_browser}", *([f"--server.port={port}"] if port else [])]
    cli.main(["run", str(SERVER), *flags], prog_name="ctxscope")
