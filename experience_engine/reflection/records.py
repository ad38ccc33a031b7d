"""What is stored about the requests to a model. None of it holds the text of a request or an answer."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Reflection:
    """One request that was answered."""

    id: str
    project: str
    at: float
    model: str
    subjects: tuple[str, ...] = ()
    """The episodes, lessons and skills that it dealt with. They are not sent again."""
    is_usable: bool = True
    """Otherwise the answer was thrown away, and the subjects still wait for a different model."""
    accepted: int = 0
    rejected: int = 0


@dataclass(frozen=True, slots=True)
class Spending:
    """What one daemon asked of its provider on the last day on which it asked anything."""

    id: str
    day: int
    calls: int
    project: str = ""
    tokens: int = 0


@dataclass(frozen=True, slots=True)
class Job:
    """A request that release 1 queued. Stores and exports still hold these, and nothing acts on them."""

    id: str
    project: str
    chore: str
    subject: str
    read: str
    at: float
    due: float | None
    state: str = "waiting"
    wrote: str = ""
    failures: int = 0
    rejections: int = 0
    objection: str = ""
