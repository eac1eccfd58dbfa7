"""Loading, replaying, tracing and optimizing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ctxscope.analysis.bounds import CALLS_PER_COMPACTION
from ctxscope.api.session import Session, opened, public
from ctxscope_ingest.arguments import checked_size, read_options
from ctxscope_ingest.errors import UsageError
from ctxscope_ingest.options import PathLike
from ctxscope_ingest.sizing.tokens import DEFAULT_TOKENIZER

if TYPE_CHECKING:
    from ctxscope.evidence import Trace
    from ctxscope.workspace.many import Recommendation


def load(
    path: PathLike | Sequence[PathLike] | Sequence[object] | Mapping[str, object],
    *,
    thread: str | None = None,
    format: str | None = None,
    mapping: PathLike | None = None,
    tools: Mapping[str, str] | None = None,
    model: str | None = None,
    prices: PathLike | None = None,
    window: int | str | None = None,
    context: PathLike | None = None,
    tokenizer: str = DEFAULT_TOKENIZER,
) -> Session:
    """Reads a transcript.

    Args:
        path: A file, a folder, an archive, several of them, or "sample:NAME". Or messages in memory: a list of dicts,
            or of LangChain or pydantic-ai messages, or a LangGraph state.
        thread: Keep only this conversation or sub-agent, with those that it started.
        format: The transcript's format, if it should not be detected from the content.
        mapping: A mapping file, for a log that no reader knows.
        tools: What your own tools do, such as `{"fetch_doc": "read"}`.
        model: Price every call as this model.
        prices: A price file.
        window: The window limit, such as 200_000 or "200k".
        context: A file with what Claude Code's `/context` printed, to split start-up content by name.
        tokenizer: "o200k_base" or "cl100k_base".

    Raises:
        CtxscopeError: The input cannot be read, or an argument is wrong. Skipped lines are in `Session.warnings`.
    """
    from ctxscope.workspace import Workspace
    from ctxscope.workspace.opening import reader_of

    options = read_options(
        format=format,
        mapping=mapping,
        tools=tools,
        model=model,
        prices=prices,
        window=window,
        context=context,
        tokenizer=tokenizer,
    )
    workspace = Workspace.open(reader_of(path), options, thread)
    return public(workspace, workspace.opened)


def simulate(
    session: Session,
    strategies: str | Iterable[str] = (),
    *,
    evidence: str | Iterable[str] = (),
    summarizer: Callable[[str], str] | None = None,
) -> Session:
    """Replays a session under other context strategies, with the agent's actions frozen.

    Args:
        session: What `load` returned.
        strategies: One spec or several, such as "clear:trigger=60k,keep=3". With none, the recorded figures.
        evidence: Pinned text, which `carry` brings back after each compaction. By default, the session's own pins.
        summarizer: Takes a prompt, with likely secrets masked, and returns the text of a summary, note or report.
            If it raises or returns no text, it is not called again, and `remarks` say so.

    Returns:
        A Session like any other. Its `remarks` say why a strategy could not act.

    Raises:
        CtxscopeError: A spec is wrong.
    """
    workspace, run = opened(session)
    pins = [evidence] if isinstance(evidence, str) else list(evidence)
    if summarizer is None:
        return public(workspace, run.replay(strategies, pins), session.recording or session)

    from ctxscope.llm import Model
    from ctxscope.workspace.consulting import written_by

    if not callable(summarizer):
        raise UsageError("summarizer must be a function that takes a prompt and returns text.")
    replay = written_by(Model(summarizer, "the summarizer"), run.recording, strategies, pins)
    return public(workspace, replay, session.recording or session)


def trace(session: Session, evidence: str | Iterable[str] = (), *, dismissed: Iterable[str] = ()) -> Trace:
    """Follows facts and instructions from where they entered to where they were needed.

    Args:
        session: What `load` or `simulate` returned.
        evidence: Text to follow besides the facts that are found. With none, a sample's own.
        dismissed: The found facts to leave out, each by its key or by an id such as "fact-3".

    Returns:
        Its `evidence` has a trail for each pin, fact and instruction, and its `misses` each use without a copy.

    Raises:
        CtxscopeError: A pin is empty, or an id is unknown.
    """
    from ctxscope.api.printing import PrintedTrace

    run = opened(session)[1]
    return PrintedTrace(run.trace(evidence, dismissed), run)


def optimize(
    sessions: Session | Sequence[Session],
    evidence: str | Iterable[str] = (),
    *,
    max_peak: int | str | None = None,
    target: str | None = None,
    calls_per_compaction: int = CALLS_PER_COMPACTION,
) -> Recommendation:
    """Recommends one scenario, among settings that a careful engineer would ship.

    Args:
        sessions: One session, or several: then it tunes on some and reports on the others in `holdout`.
        evidence: Text that must stay, besides the facts that are found.
        max_peak: A ceiling on the window of every call, such as "120k".
        target: A harness, such as "claude-code" or "langchain", or "any". By default the sessions' own agent.
        calls_per_compaction: The answer compacts at most once in this many calls, or as often as the recording did.

    Returns:
        Its `recommended` is the answer. Without that bound, `best` is the cheapest with no detected loss, and
        `best_with_refetch` the cheapest once re-fetches are paid for. Their `strategies` are specs for `simulate`.
    """
    from ctxscope.workspace.many import TuningRequest, optimize_sessions

    given = [opened(each)[1].recording.session for each in (sessions if isinstance(sessions, Iterable) else [sessions])]
    pins = (evidence,) if isinstance(evidence, str) else tuple(evidence)
    ceiling = checked_size("The ceiling", max_peak)
    return optimize_sessions(given, TuningRequest(pins, ceiling, target, calls_per_compaction))
