"""Threads that begin with another's history: forked sub-agents, and branches that run side by side in one file."""

from dataclasses import replace

from ctxscope_ingest.formats.claude_code.lines import CompactBoundary, Log, LogLine, Response
from ctxscope_ingest.reading.history.live_branches import MAX_INHERITING, live_branches


def inherit(log: Log, parent: Log, last_uuid: str) -> bool:
    """Puts the parent's conversation up to this line in front of the log's own. Says whether the line was found."""
    end = next((position for position, line in enumerate(parent.lines, 1) if line.uuid == last_uuid), 0)
    if not end or not log.lines or any(line.uuid == last_uuid for line in log.lines):
        return bool(end)
    compactions = (at + 1 for at in reversed(range(end)) if isinstance(parent.lines[at].signal, CompactBoundary))
    history = parent.lines[next(compactions, 0) : end]
    if log.lines[0].parent != last_uuid:
        log.lines[0] = replace(log.lines[0], parent=last_uuid, is_root=False)
    log.lines = history + log.lines
    log.inherited = dict.fromkeys(history, parent.file)
    return True


def split_live_branches(log: Log) -> list[Log]:
    """Gives each branch a log of its own if the file keeps switching between them, as two terminals on it would."""
    numbers = live_branches([response.follows for response in log.responses.values()])
    if numbers is None:
        return [log]
    of_responses = dict(zip(log.responses.values(), numbers, strict=True))
    logs = [replace(log, lines=[], responses={}) for _ in range(max(numbers) + 1)]
    branches = _branches_of_lines(log, of_responses)
    for line in log.lines:
        logs[branches[line]].lines.append(line)
    for key, response in log.responses.items():
        logs[of_responses[response]].responses[key] = response
    owners = {line.uuid: logs[branch] for line, branch in branches.items() if line.uuid}
    for number, branch in enumerate(logs[1:], 2):
        branch.title, parent = f"Branch {number}", branch.lines[0].parent
        if parent in owners and number <= MAX_INHERITING:
            inherit(branch, owners[parent], parent)
    return logs


def _branches_of_lines(log: Log, of_responses: dict[Response, int]) -> dict[LogLine, int]:
    """A line belongs with the first response that it leads to, or else with its parent."""
    by_uuid = {line.uuid: line for line in log.lines if line.uuid}
    branches = {line: branch for response, branch in of_responses.items() for line in response.lines}
    for response, branch in of_responses.items():
        line = response.lines[0]
        while (parent := by_uuid.get(line.parent)) and parent not in branches:
            branches[parent], line = branch, parent
    latest = 0
    for line in log.lines:
        parent = by_uuid.get(line.parent)
        latest = branches.setdefault(line, branches.get(parent, latest) if parent else latest)
    return branches
