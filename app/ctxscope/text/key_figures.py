"""A figure that is shown large, on a page or on the review card."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "caution"]


@dataclass(frozen=True, slots=True)
class KeyFigure:
    label: str
    value: str
    help: str = ""
    """One sentence that defines the term."""
    note: str = ""
    """A few words under the value."""
    tone: Tone | None = None
    """Colours the note."""
    was: str = ""
    """The recorded figure, where `value` is simulated."""
    asides: tuple[str, ...] = ()
    """Further lines under the note, which only the card has room for."""


def tone_of(change: float) -> Tone | None:
    """For a figure of which less is better."""
    return None if not change else "good" if change < 0 else "bad"


def still_open(label: str) -> KeyFigure:
    return KeyFigure(label, "…", note="being worked out")
