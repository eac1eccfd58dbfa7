"""Takes tokens out of a window when the recorded input fell and the log does not say what left."""

import heapq
from collections.abc import Iterator

from ctxscope_ingest.builder import ThreadBuilder
from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.model import Block, Event
from ctxscope_ingest.sizing.reconciling.shares import apportion

_DILUTION = 20
"""A drop is shared by the largest blocks that hold this many times its size, or by all if they hold less.

Each block touched thus loses a fixed share, which keeps the work linear however many small drops there are.
"""


class DropGroup(Forkable):
    """Blocks that give up tokens together."""

    def __init__(self, builder: ThreadBuilder, *, removable: bool = False) -> None:
        self._builder = builder
        self._removable = removable
        self._heap: list[tuple[int, int, Block]] = []

    def __bool__(self) -> bool:
        return bool(self._heap)

    def add(self, block: Block) -> None:
        if size := self._builder.sizes.get(block.id):
            heapq.heappush(self._heap, (-size, block.id, block))

    def take(self, amount: int, event: Event) -> int:
        """Takes tokens from the largest blocks, and returns the part of `amount` that they could not give."""
        blocks = list(self._largest(amount if self._removable else amount * _DILUTION))
        sizes = [self._builder.sizes[block.id] for block in blocks]
        taken = min(amount, sum(sizes))
        for block, size, share in zip(blocks, sizes, apportion(taken, sizes), strict=True):
            if share == size and self._removable:
                self._builder.remove(block, event)
            elif share:
                self._builder.resize(block, size - share, event)
            self.add(block)
        return amount - taken

    def _largest(self, wanted: int) -> Iterator[Block]:
        while wanted > 0 and self._heap:
            block = heapq.heappop(self._heap)[2]
            if size := self._builder.sizes.get(block.id):
                wanted -= size
                yield block


class DropOrder(Forkable):
    """A window's blocks, grouped in the order in which a drop draws on them."""

    def __init__(self, builder: ThreadBuilder) -> None:
        self.unexplained = DropGroup(builder, removable=True)
        self.thinking = DropGroup(builder, removable=True)
        self.overdue = DropGroup(builder, removable=True)
        """Reasoning that stayed after its turn ended. These blocks are in another group too."""
        self.conversation = DropGroup(builder)
        self.history = DropGroup(builder)
        """The conversation from before the log begins. These blocks are in `conversation` too."""
        self.unlogged_startup = DropGroup(builder)
        self.named_startup = DropGroup(builder)
        """Start-up content that is known only from a table of sizes."""
        self.startup = DropGroup(builder)

    def add(self, block: Block) -> None:
        if block.category == "history":
            self.history.add(block)
        if block.category == "unexplained":
            self.unexplained.add(block)
        elif block.category == "thinking":
            self.thinking.add(block)
        elif block.category == "startup":
            self.unlogged_startup.add(block)
        elif block.role == "startup" and block.text is None:
            self.named_startup.add(block)
        else:
            (self.startup if block.role == "startup" else self.conversation).add(block)

    def take_unlogged_startup(self, amount: int, event: Event) -> int:
        """Returns the part of `amount` that the start-up content without text could not give."""
        return self.named_startup.take(self.unlogged_startup.take(amount, event), event)

    def take(self, amount: int, event: Event) -> int:
        """Returns the part of `amount` that the window could not give."""
        for group in (self.unexplained, self.thinking, self.conversation):
            amount = group.take(amount, event)
        return self.startup.take(self.take_unlogged_startup(amount, event), event)
