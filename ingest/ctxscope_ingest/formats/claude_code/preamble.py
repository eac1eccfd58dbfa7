"""The system prompt and tool definitions, which the newest versions log as state rather than as messages."""

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.formats.claude_code.lines import PromptSnapshot
from ctxscope_ingest.model import Block
from ctxscope_ingest.reading.draft import ThreadDraft


class Preamble(Forkable):
    def __init__(self, thread: ThreadDraft) -> None:
        self._thread = thread
        self._held: dict[str | None, Block] = {}
        """Each tool's definition by its name, and the system prompt under None."""

    def __contains__(self, block: Block) -> bool:
        return self._held.get(block.tool) is block

    def __len__(self) -> int:
        return len(self._held)

    def update(self, snapshot: PromptSnapshot) -> None:
        thread = self._thread
        tools = self._held if snapshot.tools is None else {}
        wanted = {name: block.text for name, block in tools.items()}
        wanted |= {thread.session.shared(name): text for name, text in (snapshot.tools or {}).items()}
        wanted[None] = snapshot.system
        wanted = {name: thread.session.shared(text) for name, text in wanted.items() if text}
        if stale := [name for name, block in self._held.items() if wanted.get(name) != block.text]:
            event = thread.event("update", "System prompt or tools changed")
            for name in stale:
                thread.remove(self._held.pop(name), event)
        for name, text in wanted.items():
            if text and name not in self._held:
                block = thread.system(text) if name is None else thread.block("tools", "startup", name, text)
                block.tool = name
                self._held[name] = thread.add(block)
