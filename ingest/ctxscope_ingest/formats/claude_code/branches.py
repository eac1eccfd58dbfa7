"""Works out which lines each request held.

Following `parentUuid` alone loses parallel tool results, and file order alone keeps what was rewound. So the parents
decide only which earlier response a request continues and which prompts lead to it; file order decides the rest.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter, itemgetter

from ctxscope_ingest.forking import Forkable
from ctxscope_ingest.formats.claude_code.lines import CompactBoundary, LogLine, Response, TextPart, ToolResult
from ctxscope_ingest.model import Usage

_TIME = attrgetter("time")


@dataclass(slots=True, eq=False)
class BranchNode:
    """A response, a compaction, or the start of the thread."""

    usage: Usage | None = None
    base: BranchNode | None = None
    """The node that it continues. A compaction continues none."""
    depth: int = 0
    inputs: list[LogLine] = field(default_factory=list)
    """The lines between `base` and it."""
    own: list[LogLine] = field(default_factory=list)
    """A response's lines, or the tail that a compaction preserved."""


@dataclass(slots=True, eq=False)
class OpeningPrompt:
    """A line that opened a turn. It and the lines below it are only in the requests that descend from it."""

    earlier: OpeningPrompt | None


@dataclass(slots=True, eq=False)
class TreePlace:
    """Where a line hangs in the tree."""

    node: BranchNode
    prompt: OpeningPrompt | None = None
    time: datetime | None = None


@dataclass(slots=True)
class WindowMove:
    """How the window changes on the way to `opener`: a response's first line, a compaction, or None at the end."""

    leaving: list[LogLine]
    entering: list[LogLine]
    opener: LogLine | None
    preserved: list[LogLine] = field(default_factory=list)
    time: datetime | None = None
    """When the request was sent, as near as the log tells."""
    withdraws_prompt: bool = False
    """A person took back a prompt that had no answer yet, so nothing leaves."""


class BranchTree(Forkable):
    def __init__(self, lines: list[LogLine]) -> None:
        self._lines: list[LogLine] = []
        self._positions: dict[str, int] = {}
        self.is_linked = False
        """Whether any line's parent is in the log."""
        self._taken = 0
        self.grow(lines, 0)
        self._followers: dict[BranchNode, list[tuple[LogLine, OpeningPrompt | None]]] = defaultdict(list)
        """Every line that descends from a node, each with the latest prompt between the two."""
        self._left: set[BranchNode] = set()
        """The nodes that the latest request does not descend from."""
        self._root = self._tip = BranchNode()
        self._latest = TreePlace(self._root)
        """Where the conversation has got to in file order."""
        self._places: dict[str, TreePlace] = {}
        self._responses: dict[Response, TreePlace] = {}
        self._strays: list[LogLine] = []
        """Lines since the latest request whose parent is an earlier response, with no prompt in between."""
        self._compacted: BranchNode | None = None
        """What the latest compaction replaced, until a response follows it."""

    def grow(self, lines: list[LogLine], known: int) -> None:
        """Takes all the log's lines, of which the first `known` are those that it had."""
        self._lines = lines
        self._positions |= {line.uuid: position for position, line in enumerate(lines[known:], known) if line.uuid}
        self.is_linked = self.is_linked or any(line.parent in self._positions for line in lines)

    def line(self, uuid: str) -> LogLine | None:
        return self._lines[self._positions[uuid]] if uuid in self._positions else None

    @property
    def begins_midway(self) -> bool:
        first = next((line for line in self._lines if line.parent or line.is_root), None)
        if first is None:
            return False
        is_reply = first.response is not None or any(isinstance(part, ToolResult) for part in first.parts)
        return is_reply or (not first.is_root and first.parent not in self._positions)

    def moves(self) -> Iterator[WindowMove]:
        """Those that have not been taken yet."""
        for line in self._lines[self._taken :]:
            self._taken += 1
            if line.response is None and not isinstance(line.signal, CompactBoundary):
                self._note(line, self._follow(line))
            elif line.response in self._responses:
                self._note(line, self._responses[line.response])
            else:
                move = self._respond(line, line.response) if line.response else self._compact(line)
                self._note(line, self._latest)
                yield move
        yield self._move_to(self._latest, None)[0]

    def _note(self, line: LogLine, place: TreePlace) -> None:
        if line.uuid:
            self._places[line.uuid] = place

    def _parent(self, line: LogLine) -> TreePlace:
        """A parent that is missing or comes later is taken to be the line before."""
        is_new_root = line.is_root and (line.opens_turn or line.starts == "clear")
        if is_new_root and self.is_linked and self._tip is not self._root:
            return TreePlace(self._root)
        place = self._places.get(line.parent, self._latest)
        return self._latest if place.node is self._compacted else place

    def _follow(self, line: LogLine) -> TreePlace:
        parent = self._parent(line)
        prompt = OpeningPrompt(parent.prompt) if line.opens_turn else parent.prompt
        place = TreePlace(parent.node, prompt, line.time or parent.time)
        if line.parts or line.signal:
            self._followers[place.node].append((line, prompt))
            if prompt or (place.node is self._tip and not self._latest.prompt):
                self._latest = place
            elif place.node is not self._tip and place.node not in self._left:
                self._strays.append(line)
        return place

    def _respond(self, line: LogLine, response: Response) -> WindowMove:
        place = self._parent(line)
        if place.node is not self._tip and _extends(response.usage, self._tip.usage, self._is_on_the_way(place)):
            place = self._graft(place)
        move, inputs = self._move_to(place, line)
        if place.node is self._tip and any(map(itemgetter(1), self._followers[place.node])):
            move.withdraws_prompt = any(map(_is_typed, {each for each, _ in self._followers[place.node]} - set(inputs)))
        move.time = _sent_at(place, inputs, line.time)
        self._tip = BranchNode(response.usage, place.node, place.node.depth + 1, inputs, response.lines)
        self._latest = self._responses[response] = TreePlace(self._tip)
        self._compacted = None
        return move

    def _is_on_the_way(self, place: TreePlace) -> bool:
        """Whether the latest request descends from it, with no prompt that could have begun another branch."""
        return place.node not in self._left and place.prompt is None

    def _graft(self, place: TreePlace) -> TreePlace:
        """Moves the prompts that lead to `place` onto the latest response."""
        prompts = _prompts(place)
        self._followers[self._tip] += [
            (line, None) for line, prompt in self._followers[place.node] if prompt in prompts
        ]
        return TreePlace(self._tip, self._latest.prompt if self._latest.node is self._tip else None, place.time)

    def _compact(self, line: LogLine) -> WindowMove:
        assert isinstance(line.signal, CompactBoundary)
        move, _ = self._move_to(self._latest, line)
        positions = [self._positions[uuid] for uuid in line.signal.preserved if uuid in self._places]
        if line.signal.is_range and positions:
            positions = list(range(positions[0], positions[-1] + 1))
        move.preserved = [self._lines[position] for position in dict.fromkeys(positions)]
        self._left.update(_between(self._latest.node, None)[0])
        self._compacted, self._tip = self._latest.node, BranchNode(own=move.preserved)
        self._latest = TreePlace(self._tip, None, line.time)
        # The lines after a preserved tail name its old copy as their parent.
        for kept in move.preserved:
            self._note(kept, self._latest)
        return move

    def _move_to(self, place: TreePlace, opener: LogLine | None) -> tuple[WindowMove, list[LogLine]]:
        prompts = _prompts(place)
        inputs = [line for line, prompt in self._followers[place.node] if prompt is None or prompt in prompts]
        if place.node is self._tip and self._strays:
            inputs = sorted(inputs + self._strays, key=lambda line: line.number or 0)
        self._strays = []
        if place.node is self._tip:
            return WindowMove([], inputs, opener), inputs
        abandoned, restored = _between(self._tip, place.node)
        self._left.symmetric_difference_update(abandoned + restored)
        leaving = [line for node in abandoned for line in (*node.inputs, *node.own)]
        wanted = [line for node in reversed(restored) for line in (*node.inputs, *node.own)] + inputs
        staying = set(leaving).intersection(wanted)
        leaving, entering = ([line for line in lines if line not in staying] for lines in (leaving, wanted))
        return WindowMove(leaving, entering, opener), inputs


def _sent_at(place: TreePlace, inputs: list[LogLine], answered: datetime | None) -> datetime | None:
    latest = None
    for time in (place.time, *map(_TIME, inputs)):
        if time and not (answered and time > answered) and not (latest and latest >= time):
            latest = time
    return latest or answered


def _is_typed(line: LogLine) -> bool:
    return line.opens_turn and any(isinstance(part, TextPart) and part.role == "user" for part in line.parts)


def _prompts(place: TreePlace) -> set[OpeningPrompt]:
    prompts, prompt = set(), place.prompt
    while prompt:
        prompts.add(prompt)
        prompt = prompt.earlier
    return prompts


def _between(old: BranchNode | None, new: BranchNode | None) -> tuple[list[BranchNode], list[BranchNode]]:
    """Lists the ancestors of each node, itself included, up to the one that they share or else up to their roots."""
    abandoned, restored = [], []
    while old is not new:
        if old and (new is None or old.depth >= new.depth):
            abandoned.append(old)
            old = old.base
        elif new:
            restored.append(new)
            new = new.base
    return abandoned, restored


def _extends(usage: Usage | None, latest: Usage | None, is_on_the_way: bool) -> bool:
    """Whether usage shows that a request continued the latest one, although its parent lies elsewhere."""
    if not (usage and latest and usage.input > latest.input):
        return False
    if is_on_the_way:
        return True
    # No rewound request can read exactly what the latest one wrote to the cache.
    return usage.cache_read == latest.input - latest.uncached > latest.cache_read
