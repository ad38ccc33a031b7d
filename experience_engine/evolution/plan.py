"""What an evolution intends. Its steps change only this, so a dry run and a real one are the same run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from experience_engine.core.history import History
from experience_engine.core.lessons import Lesson, Mistake, Status, Tier, make_id
from experience_engine.core.triggers import Trigger

if TYPE_CHECKING:
    from experience_engine.providers.base import Vectors


class Action(StrEnum):
    PROMOTE = "promote"
    ABSTRACT = "abstract"
    ABSORB = "absorb"
    """A lesson is archived under a principle that was already there."""
    RELEASE = "release"
    """A principle has fallen silent, so its sources speak again."""
    DEMOTE = "demote"
    ARCHIVE = "archive"
    REWORD = "reword"
    EXPIRE = "expire"


@dataclass(frozen=True, slots=True)
class Prior:
    """All that a move can change about a lesson."""

    id: str
    tier: Tier
    status: Status
    trigger: Trigger | None
    advice: str


@dataclass(frozen=True, slots=True)
class Move:
    """One line of the evolution log."""

    id: str
    project: str
    at: float
    action: Action
    lesson: str
    summary: str
    reason: str
    before: tuple[Prior, ...] = ()
    undone: bool = False


@dataclass(slots=True)
class Plan:
    now: float
    lessons: dict[str, Lesson]
    mistakes: list[Mistake]
    history: History
    briefed: set[str]
    meanings: Mapping[str, Vectors]
    """The embeddings of some lessons, by id; none when there is no embedder."""
    moves: list[Move] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)

    def active(self) -> Iterator[Lesson]:
        """In an order that does not depend on how the store was loaded."""
        found = [lesson for lesson in self.lessons.values() if lesson.status is Status.ACTIVE]
        return iter(sorted(found, key=lambda lesson: (lesson.created_at, lesson.id)))

    def move(self, action: Action, reason: str, lesson: Lesson, *others: Lesson) -> None:
        """Takes the lessons as they are to be."""
        known = filter(None, (self.lessons.get(it.id) for it in (lesson, *others)))
        before = tuple(Prior(it.id, it.tier, it.status, it.trigger, it.advice) for it in known)
        self.lessons.update((it.id, it) for it in (lesson, *others))
        id = make_id(action, lesson.id, repr(self.now))
        self.moves.append(
            Move(id, lesson.project, self.now, action, lesson.id, lesson.advice, reason, before)
        )
