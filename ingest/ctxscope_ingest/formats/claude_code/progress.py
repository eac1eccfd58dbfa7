"""Sub-agents whose calls are known only from the progress records of their parent."""

from ctxscope_ingest.formats.claude_code import content
from ctxscope_ingest.formats.claude_code.lines import Log, LogLine, Response
from ctxscope_ingest.formats.claude_code.scanner import ScannedFile
from ctxscope_ingest.formats.claude_code.usage import note_usage, passes_of
from ctxscope_ingest.reading.fields import Json


def progress_logs(scans: list[ScannedFile], logs: list[Log], warn: content.Warn) -> list[Log]:
    """Returns the sub-agents of progress records that hold a call which none of these logs has."""
    if not any(scan.progress for scan in scans):
        return []
    known = {response.id for log in logs for response in log.responses.values()}
    with_own_log = {name for log in logs for name in (log.agent, log.parent_tool_call_id) if name}
    found = []
    for scan in scans:
        for log in scan.progress:
            if ids := {response.id for response in log.responses.values()} - known:
                known |= ids
                found.append(log)
                report = scan.reports.get(log.parent_tool_call_id or "")
                if report and not with_own_log & {log.agent, log.parent_tool_call_id}:
                    _add_report(log, report, warn)
    return found


def _add_report(log: Log, report: Json, warn: content.Warn) -> None:
    """Progress records show only replies that call a tool. The parent's tool result has the last reply's usage."""
    earlier = list(log.responses.values())
    response = Response(f"report to {log.parent_tool_call_id}", model=earlier[-1].model)
    note_usage(response, {"stop_reason": "end_turn"}, passes_of(report))
    if response.usage and all(each.usage is None or each.usage.input != response.usage.input for each in earlier):
        parts = tuple(content.assistant_parts(report["content"], warn))
        last = log.lines[-1]
        response.lines.append(LogLine(last.number, "", "", time=last.time, parts=parts, response=response))
        log.lines += response.lines
        log.responses[response.id] = response
