"""The log of what a person has done to lessons. It holds no text, so it quotes nothing."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class ActionKind(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    REOPENED = "reopened"
    """Put back among those that wait for review."""
    EDITED = "edited"
    PINNED = "pinned"
    UNPINNED = "unpinned"
    CALLED_RIGHT = "called right"
    CALLED_WRONG = "called wrong"
    ARCHIVED = "archived"
    FORGOTTEN = "forgotten"
    RESTORED = "restored"


@dataclass(frozen=True, slots=True, kw_only=True)
class PersonAction:
    id: str
    project: str
    at: float
    lesson: str
    kind: ActionKind
