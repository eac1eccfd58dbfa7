"""Reads only as much of a session as its present window depends on, which is little of a long one.

Of Claude Code's and Codex's files that is the start, all from the last compaction but one, and in between what the
user typed and what changed the settings. The other lines are made blank, so that each line keeps its number. Sub-agents
have windows of their own, and are left out. The result serves for the last call, and for no total.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ctxscope_ingest import loading
from ctxscope_ingest.files.documents import Document
from ctxscope_ingest.files.sources import Upload
from ctxscope_ingest.formats.claude_code.layout import is_agent_file
from ctxscope_ingest.formats.codex.files import meta_of, parent_id
from ctxscope_ingest.model import Session
from ctxscope_ingest.options import PathLike, ReadOptions
from ctxscope_ingest.reading.fields import Json, as_dict, as_flag, decoded, dig

_LEAST_SKIPPED = 2 << 20
"""Below this many bytes, reading everything is as quick."""
_OPENING = 900
"""The bytes at the start of a line that tell its kind."""
_USUAL_WINDOW = 200_000
_SIZE_BEFORE = re.compile(rb'"preTokens": ?(\d{1,12})')
_UUID, _PARENT = (re.compile(rb'"%s": ?"([^"]+)"' % key) for key in (b"uuid", b"parentUuid"))


@dataclass(frozen=True, slots=True)
class _Layout:
    is_own: Callable[[Document], bool]
    """The file is the conversation's, and not a sub-agent's."""
    is_call: Callable[[bytes], bool]
    compaction_mark: bytes
    """It is in the opening of every line that compacts, and of few others."""
    is_compaction: Callable[[Json], bool]
    lasts: Callable[[bytes], bool]
    """Whether a line still matters after a compaction."""


def load_latest(path: PathLike, options: ReadOptions) -> Session:
    """Of several sessions, such as a folder holds, it reads the one that was written last."""
    catalogue = loading.find_sessions(path, options)
    if not catalogue.sessions:
        raise catalogue.error()
    newest = max(catalogue.sessions, key=lambda candidate: max(map(_modified, candidate.documents)))
    layout = _LAYOUTS.get(newest.format.name)
    own = list(filter(layout.is_own, newest.documents)) if layout else []
    if layout is None or len(own) != 1 or meta_of(own[0]).get("history_base"):
        return loading.read([newest], options, catalogue)
    if excerpt := _excerpt(own[0].file.lines(), layout):
        return loading.load(Upload(own[0].name, excerpt), options)
    return loading.read([loading.Candidate(newest.format, own)], options)


def _modified(document: Document) -> float:
    try:
        return document.file.path.stat().st_mtime if document.file.path else 0
    except OSError:
        return 0


def _excerpt(lines: Iterator[bytes], layout: _Layout) -> bytes | None:
    """The stretch before the last compaction stays, because that compaction may have kept some of it."""
    start = []
    for line in lines:
        start.append(line)
        if layout.is_call(line):
            break
    between: list[bytes] = []
    before: list[bytes] = []
    last: list[bytes] = []
    boundaries, size = [], 0
    for line in lines:
        if line.find(layout.compaction_mark, 0, _OPENING) >= 0:
            boundaries.append(line)
            if layout.is_compaction(_record(line)):
                between += (each if layout.lasts(each) else b"\n" for each in before)
                size += sum(map(len, before))
                before, last = last, []
        last.append(line)
    if size <= _LEAST_SKIPPED or _goes_back(before, last):
        return None
    if _shows_long_window(boundaries) and not _shows_long_window(last):
        return None
    return b"".join([*start, *between, *before, *last])


def _shows_long_window(lines: list[bytes]) -> bool:
    """Claude Code seldom logs its limit. Often a larger one shows only in how full the window once was."""
    sizes = (_SIZE_BEFORE.search(line, 0, 2 * _OPENING) for line in lines)  # it follows the folder and branch
    return any(size and int(size[1]) > _USUAL_WINDOW for size in sizes)


def _goes_back(before: list[bytes], after: list[bytes]) -> bool:
    """Whether Claude Code has rewound to a line that would be left out."""
    known = set(_UUID.findall(b"".join([*before, *after])))
    return any((parent := _PARENT.search(line, 0, _OPENING)) and parent[1] not in known for line in after)


def _record(line: bytes) -> Json:
    return as_dict(decoded(line.decode(errors="replace")))


_CLAUDE_LASTING = re.compile(rb'"(?:prompt_snapshot|queued_command|local_command|identity)"')
_CLAUDE_PROGRESS = re.compile(rb'"type": ?"progress"')


def _is_claude_codes_call(line: bytes) -> bool:
    record = _record(line)
    is_reply = record.get("type") == "assistant" and dig(record, "message", "model") != "<synthetic>"
    return is_reply and not as_flag(record.get("isSidechain"))


def _lasts_in_claude_code(line: bytes) -> bool:
    opening = line[:_OPENING]
    if b'"progress"' in opening and _CLAUDE_PROGRESS.search(opening):
        return False
    if b'"tool_use_id"' in opening or b'"tool_result"' in opening:
        return b"User has answered" in opening or b"The user doesn't want to proceed" in opening
    if b'"user"' in opening:
        return b'"isCompactSummary"' not in line
    return b'"AskUserQuestion"' in opening if b'"assistant"' in opening else bool(_CLAUDE_LASTING.search(opening))


_CODEX_LASTING = re.compile(rb'"role": ?"user"|"(?:turn_context|thread_settings_applied|thread_rolled_back)"')

_LAYOUTS = {
    "claude-code": _Layout(
        lambda document: not is_agent_file(document),
        _is_claude_codes_call,
        b'compact_boundary"',
        lambda record: record.get("subtype") == "compact_boundary" and not as_flag(record.get("isSidechain")),
        _lasts_in_claude_code,
    ),
    "codex": _Layout(
        lambda document: not parent_id(document),
        lambda line: b'"last_token_usage"' in line,
        b'"compacted"',
        lambda record: record.get("type") == "compacted" and bool(dig(record, "payload", "replacement_history")),
        lambda line: bool(_CODEX_LASTING.search(line, 0, _OPENING)) and b'"compacted"' not in line[:_OPENING],
    ),
}
