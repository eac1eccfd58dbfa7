"""What a strategy is: a frozen set of parameters, which starts one stateful Policy for each thread.

A strategy's file imports from here the types that its methods take and return.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from ctxscope.replay.measures import Measures, SearchRange
from ctxscope.replay.parameters import Parameter
from ctxscope.replay.recording import PreparedRecording
from ctxscope.replay.window import Policy, ReplayWindow
from ctxscope_ingest.model import CacheTtl, Session

__all__ = ["Measures", "Policy", "PreparedRecording", "ReplayWindow", "SearchRange", "Strategy"]


class Strategy(BaseModel):
    """The fields are a spec's parameters, and the docstring's first line is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: ClassVar[str]
    title: ClassVar[str]
    inserts_calls: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True
    """Whether a scenario may hold several, such as a cap for each tool."""
    undoes_removals: ClassVar[bool] = False
    """The recorded clears and automatic compactions do not take place."""
    removes_only_repeats: ClassVar[bool] = False
    """The model has seen all that it takes out."""
    hides_output: ClassVar[bool] = False
    """It cuts or removes tool output with no summary of it, or keeps it from the main thread."""
    compacts: ClassVar[bool] = False
    """It replaces the history with a summary or a note."""
    replaces_history: ClassVar[bool] = False
    """The optimizer puts at most one such strategy in a scenario."""
    reads_pins: ClassVar[bool] = False
    """Its replay and its settings depend on what the user pinned."""
    featured: ClassVar[tuple[str, ...]] = ()
    """Makes it one of the dashboard's main switches, with these parameters in view."""
    list_order: ClassVar[int] = 100
    """Its place among the standard scenarios. Lower comes first."""
    search_order: ClassVar[int] = 100
    """When the optimizer decides on it. Lower comes first."""

    @classmethod
    def suggested(cls, measures: Measures) -> Self:
        """With values that make it act on this session. Its switch starts from them."""
        return cls()

    def standard_scenarios(self, measures: Measures) -> Mapping[str, Self]:
        """Asked of the suggested strategy: what it adds to the comparison of a session, by name."""
        return {}

    @classmethod
    def search_values(cls, within: SearchRange) -> Iterable[Self]:
        """What the optimizer may try: only values that a careful engineer would ship."""
        return ()

    def start(self, window: ReplayWindow) -> Policy:
        return Policy()

    def why_idle(self, recorded: PreparedRecording) -> str | None:
        """Completes "NAME changed nothing: …". None if it acts without changing a block.

        It is not asked if the window stayed within its `threshold`.
        """
        return None

    def caveats(self, recorded: PreparedRecording) -> list[str]:
        """Sentences that a reader of its results should see, given that it acted."""
        return []

    @property
    def threshold(self) -> int | None:
        """The size of the window past which it acts. None if the size does not decide."""
        return None

    @property
    def edits_sent_history(self) -> bool:
        """Whether the client rewrites messages that precede thinking which it sends again."""
        return False

    @property
    def cache_ttl(self) -> CacheTtl | None:
        """The cache lifetime under which the replay is priced, if it sets one."""
        return None

    @property
    def label(self) -> str:
        """Its name in words, with its main value, such as "Compact at 130k". It holds no pattern and no tool's name."""
        return self.title

    def unused(self, session: Session) -> set[str]:
        """The parameters that have no effect on this session, given the values of the others."""
        return set()

    def values(self, session: Session | None = None) -> dict[str, Any]:
        """Its parameters, with those that are left unset filled in as far as they are known for this session."""
        return dict(self)

    @classmethod
    def description(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @classmethod
    def parameters(cls) -> tuple[Parameter, ...]:
        return _parameters(cls)

    @property
    def spec(self) -> str:
        """The canonical form. Numbers are always written, so that it reads well and outlives a change of default."""
        pairs = []
        for parameter in self.parameters():
            value = getattr(self, parameter.name)
            if value != parameter.default or (value and parameter.kind in ("size", "count")):
                pairs.append(f"{parameter.name}={_quoted(parameter.format(value))}")
        return f"{self.name}:{','.join(pairs)}" if pairs else self.name


@cache
def _parameters(strategy: type[Strategy]) -> tuple[Parameter, ...]:
    return tuple(Parameter.of(name, field) for name, field in strategy.model_fields.items())


def _quoted(value: str) -> str:
    if "," in value or value.startswith('"') or value != value.strip():
        return '"' + value.replace('"', '""') + '"'
    return value
