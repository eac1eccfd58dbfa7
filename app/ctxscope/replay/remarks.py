"""What a replay has to say beside its figures."""

from collections.abc import Sequence

from ctxscope.harnesses.common.claude_models import answer_to_edits
from ctxscope.harnesses.common.tools import names_tool
from ctxscope.replay.recording import PreparedRecording
from ctxscope.replay.strategy import Strategy
from ctxscope.replay.window import ReplayState
from ctxscope_ingest.model import Session

_CALLS_LISTED = 4


def remarks(replay: ReplayState, strategies: Sequence[Strategy]) -> tuple[str, ...]:
    recorded = replay.recorded
    said: list[str] = []
    for strategy in strategies:
        if strategy.name not in replay.acted and (reason := _why_idle(replay, strategy)):
            said.append(f"{strategy.name} changed nothing: {reason}.")
        else:
            said += strategy.caveats(recorded)
            if strategy.edits_sent_history:
                said += bound_thinking(recorded.session, strategy.name)
        for parameter in strategy.parameters():
            if parameter.kind == "tools":
                said += _unknown_tools(recorded, strategy.name, getattr(strategy, parameter.name))
    said += replay.remarks
    if replay.acted - {strategy.name for strategy in strategies}:
        said.append("The scenario fills the window sooner than the recording did, so a compaction is simulated there.")
    if replay.written:
        said.append(
            f"Real text stands in for {replay.written:,} of the simulated summaries, notes and reports. "
            "The agent's own model may write them differently."
        )
    are_undone = any(strategy.undoes_removals and strategy.name in replay.acted for strategy in strategies)
    return tuple(dict.fromkeys([*said, *_moved_compactions(replay, are_undone)]))


def _why_idle(replay: ReplayState, strategy: Strategy) -> str | None:
    """A threshold is held against the replay's window, which other strategies may have made smaller or larger."""
    peak = max(window.thread.peak for window in replay.windows)
    if strategy.threshold is None or peak > strategy.threshold:
        return strategy.why_idle(replay.recorded)
    events = replay.windows[0].thread.events
    is_held_down = any(each.kind == "compaction" and each.trigger == "auto" and not each.strategy for each in events)
    hint = "; add keep-all to undo the recorded compactions, which come sooner" * is_held_down
    return f"the window peaks at {peak:,} tokens, which does not exceed {strategy.threshold:,}{hint}"


def _moved_compactions(replay: ReplayState, are_undone: bool) -> list[str]:
    """They explain a saving that is larger or smaller than the edits themselves."""
    took_place = {event.id for event in replay.windows[0].thread.events}
    recorded = [event for event in replay.recorded.session.main.events if event.kind == "compaction"]
    avoided = [event.call for event in recorded if event.id not in took_place]
    delayed = [event for event in recorded if event.id in replay.delayed]
    said = []
    if avoided and not are_undone:
        said.append(f"The scenario avoids the recorded {_compactions_before(avoided)}.")
    if delayed:
        now = _listed([replay.delayed[event.id] for event in delayed])
        said.append(f"The scenario delays the recorded {_compactions_before([e.call for e in delayed])} to {now}.")
    if said and replay.windows[0].thread.cumulative > replay.recorded.session.main.cumulative:
        said[-1] += " The window then stays full for longer, which adds to the cumulative input."
    if any(event.id in replay.imminent for event in recorded):
        said.append("The log ends just short of a compaction, so the cost of that one is put off rather than saved.")
    return said


def _compactions_before(calls: list[int]) -> str:
    return f"compaction{'s' * (len(calls) > 1)} before {_listed(calls)}"


def _listed(calls: list[int]) -> str:
    more = ", …" if len(calls) > _CALLS_LISTED else ""
    return f"call{'s' * (len(calls) > 1)} {', '.join(map(str, calls[:_CALLS_LISTED]))}{more}"


def _unknown_tools(recorded: PreparedRecording, strategy: str, names: tuple[str, ...]) -> list[str]:
    used = recorded.tools if names else []
    unknown = [name for name in names if not any(names_tool((name,), tool) for tool in used)]
    if len(unknown) < len(names):  # beside a tool that is used, all MCP tools are named just in case
        unknown = [name for name in unknown if name != "mcp__*"]
    if not unknown:
        return []
    known = f"Its tools are: {', '.join(used[:20])}{', …' if len(used) > 20 else ''}." if used else "It uses none."
    return [f"{strategy}: this session uses no tool named {' or '.join(unknown)}. {known}"]


def bound_thinking(recording: Session, strategy: str) -> list[str]:
    """For a strategy that edits what was sent before: a warning, if the model's API may refuse that."""
    for thread in recording.threads:
        model = (recording.overrides.model or thread.model or "").lower()
        if (answer := answer_to_edits(model)) and any(block.category == "thinking" for block in thread.blocks):
            return [
                f"{strategy} edits history on the client, and {model} binds its thinking to what came before: the API "
                f"{answer} such a request unless the later thinking is dropped too. "
                "The API's own clearing (clear:rule=anthropic) and compaction (profile=anthropic-api) are exempt."
            ]
    return []
