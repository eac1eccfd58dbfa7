"""A script that runs for long is answered with a cell id, and the `wait` tool collects its output later."""

import re

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Block
from ctxscope_ingest.reading.fields import as_text, decoded, dig

_STILL_RUNNING = re.compile(r"Script running with cell ID (\w+)")


class RunningScripts(Forkable):
    """Gives what `wait` collects the category and source of the script that it came from."""

    def __init__(self) -> None:
        self._by_cell: dict[str, Block] = {}
        self._awaited: dict[str | None, Block | None] = {}

    def note(self, block: Block) -> None:
        if block.role == "tool_call" and block.tool == "wait":
            self._awaited[block.tool_call_id] = self._by_cell.get(as_text(dig(decoded(block.text), "cell_id")))
        elif block.role == "tool_result" and block.category != "media" and not block.is_error:
            if script := self._awaited.get(block.tool_call_id):
                block.category, block.source, block.path = script.category, script.source, script.path
                block.tool_kind = script.tool_kind
            elif running := _STILL_RUNNING.match(block.text or ""):
                self._by_cell[running[1]] = block
