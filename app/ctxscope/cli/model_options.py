"""`--llm`, `--llm-command` and `--ask`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import click

from ctxscope.cli.options import Command

if TYPE_CHECKING:
    from ctxscope.llm import Model

_OPTIONS = (
    click.option(
        "--llm", metavar="MODEL", help="Send the session's text to this model, to write summaries and judge them."
    ),
    click.option("--llm-command", metavar="CMD", help="The same through a command, which reads the prompt on stdin."),
    click.option(
        "--llm-timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, 86_400, min_open=True),
        default=300,
        help="How long to wait for each reply.  [default: 300]",
    ),
)
ask_option = click.option(
    "--ask", "question", metavar="QUESTION", help="Have the model answer from the recorded and the simulated window."
)


def model_options(command: Command) -> Command:
    """Adds the options that name a model, and hands it to the command as `llm`, which is None without them."""

    @functools.wraps(command)
    def with_model(*, llm: str | None, llm_command: str | None, llm_timeout: float, **arguments: Any) -> None:
        model = _model(llm, llm_command, llm_timeout)
        if model is None and arguments.get("question") is not None:
            raise click.UsageError("--ask needs a model: add --llm MODEL or --llm-command CMD.")
        command(llm=model, **arguments)

    for option in reversed(_OPTIONS):
        option(with_model)
    return with_model


def _model(name: str | None, command: str | None, timeout: float) -> Model | None:
    if name is not None and command is not None:
        raise click.UsageError("Give --llm or --llm-command, not both.")
    if name is not None:
        from ctxscope.llm.server import model_named

        return model_named(name, timeout)
    if command is not None:
        from ctxscope.llm.command import model_behind

        return model_behind(command, timeout)
    return None
