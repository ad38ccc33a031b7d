"""The log of the changes that the engine makes to lessons by itself. Each can be undone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Status, Tier, make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.triggers import Trigger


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
    REVIEW = "review"
    """An active lesson goes quiet, and waits for review."""
    RETIRE = "retire"
    """A person has lifted a rule, or a model has found a lesson to be junk."""
    RETRIGGER = "retrigger"


@dataclass(frozen=True, slots=True)
class Prior:
    """All that a move can change about a lesson."""

    id: str
    tier: Tier
    status: Status
    trigger: Trigger | None
    advice: str
    more_triggers: tuple[Trigger, ...] = ()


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


class Moves(RecordSet[Move]):
    def change(self, lessons: LessonIndex, action: Action, reason: str, now: float, *changed: Lesson) -> None:
        """Stores the lessons as they are to be, and logs that. The move is about the first of them."""
        self.put(move_of(action, reason, now, changed, lessons.get))
        for lesson in changed:
            lessons.put(lesson)


def move_of(
    action: Action,
    reason: str,
    now: float,
    changed: Sequence[Lesson],
    current: Callable[[str], Lesson | None],
) -> Move:
    known = filter(None, (current(lesson.id) for lesson in changed))
    return Move(
        id=make_id(action, changed[0].id, repr(now)),
        project=changed[0].project,
        at=now,
        action=action,
        lesson=changed[0].id,
        summary=changed[0].advice,
        reason=reason,
        before=tuple(
            Prior(old.id, old.tier, old.status, old.trigger, old.advice, old.more_triggers) for old in known
        ),
    )
