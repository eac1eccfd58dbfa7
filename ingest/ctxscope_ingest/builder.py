"""Readers and the replay write a thread's log through this class, so the log and its running size always agree."""

from collections.abc import Iterable, Iterator
from typing import Literal

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Add, Block, Call, Event, EventKind, Remove, Resize, Thread


class ThreadBuilder(Forkable):
    """Appends to `thread.log`. The thread's derived views are cached, so read them only once it is complete."""

    def __init__(self, thread: Thread, ids: Iterator[int]) -> None:
        self.thread = thread
        self.ids = ids
        """The session's source of block and event ids."""
        self.window: dict[int, Block] = {}
        """The blocks now held, in order of entry."""
        self.sizes: dict[int, int] = {}
        self.size = 0
        self.calls: list[Call] = []

    def add(self, block: Block, anchor: int | None = None) -> Block:
        self.thread.log.append(Add(block, anchor))
        self.window[block.id] = block
        self.sizes[block.id] = block.tokens
        self.size += block.tokens
        return block

    def remove(self, block: Block, event: Event) -> None:
        """Does nothing if the block has already left."""
        if self.window.pop(block.id, None) is not None:
            self.thread.log.append(Remove(block, event))
            self.size -= self.sizes.pop(block.id)

    def remove_all(self, blocks: Iterable[Block], event: Event) -> None:
        for block in list(blocks):  # they may be drawn from the window itself
            self.remove(block, event)

    def replace(self, old: Block, new: Block, event: Event) -> Block:
        self.remove(old, event)
        return self.add(new, anchor=old.id)

    def resize(self, block: Block, tokens: int, event: Event) -> None:
        self.thread.log.append(Resize(block, tokens, event))
        self.size += tokens - self.sizes[block.id]
        self.sizes[block.id] = tokens

    def event(
        self,
        kind: EventKind,
        label: str,
        *,
        trigger: Literal["auto", "manual"] | None = None,
        tokens_before: int | None = None,
        strategy: str | None = None,
    ) -> Event:
        return self.append_event(Event(next(self.ids), kind, 0, label, trigger, tokens_before, strategy))

    def append_event(self, event: Event) -> Event:
        """Appends the event, and sets its `call` to the number of the next call."""
        event.call = len(self.calls) + 1
        self.thread.log.append(event)
        return event

    def append_call(self, call: Call) -> Call:
        """Appends the call, and sets its number and its input, which is the window's size."""
        self.calls.append(call)
        call.number, call.input = len(self.calls), self.size
        self.thread.log.append(call)
        return call
