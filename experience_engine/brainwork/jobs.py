"""The brain's queue and its daily count, both kept in the store. A job holds no text of its subject."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum

from experience_engine.core.events import HOUR

MOST_ANSWERS = 3
_AFTER_FAILURE = 5.0
_AFTER_REJECTION = 600.0


class State(StrEnum):
    WAITING = "waiting"
    ACCEPTED = "accepted"
    UNCHANGED = "unchanged"
    """The brain saw nothing to change."""
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    project: str
    chore: str
    subject: str
    """The id of the record that it is about."""
    read: str
    """The subject's stamp when it was queued. An answer about another version is not used."""
    at: float
    """When it was queued, or last answered."""
    due: float | None
    """None once it is over."""
    state: State = State.WAITING
    wrote: str = ""
    """The stamp that the answer left, so that the brain is not asked about its own work."""
    failures: int = 0
    rejections: int = 0
    objection: str = ""
    """Why the last answer was rejected."""

    def failed(self, now: float) -> Job:
        return replace(self, failures=self.failures + 1, due=now + pause_after(self.failures + 1))

    def rejected(self, objection: str, now: float) -> Job:
        again = now + _AFTER_REJECTION * 6**self.rejections
        due = again if self.rejections + 1 < MOST_ANSWERS else None
        return replace(
            self, state=State.REJECTED, at=now, due=due, rejections=self.rejections + 1, objection=objection
        )

    def ended(self, changed: bool, wrote: str, now: float) -> Job:
        state = State.ACCEPTED if changed else State.UNCHANGED
        return replace(self, state=state, at=now, due=None, wrote=wrote, objection="")


@dataclass(frozen=True, slots=True)
class Spending:
    """One daemon's calls on the last day on which it made any."""

    id: str
    day: int
    calls: int
    project: str = ""


def pause_after(failures: int) -> float:
    """Seconds to leave a model alone after that many failures in a row."""
    return min(_AFTER_FAILURE * 4.0 ** min(failures - 1, 10), HOUR)
