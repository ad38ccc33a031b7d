"""What every chore is given, and the parsed that each has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol

from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Detector, Lesson, Mistake
from experience_engine.core.moves import Action, Move
from experience_engine.core.records import R, RecordSet
from experience_engine.evolution.plan import Plan
from experience_engine.providers.base import Schema
from experience_engine.skills.records import Case, Skill


class Query(Protocol):
    def __call__(self, prompt: str, schema: Schema, /) -> str: ...


@dataclass(frozen=True, slots=True)
class Desk:
    lessons: LessonIndex
    mistakes: RecordSet[Mistake]
    history: History
    cases: RecordSet[Case]
    skills: RecordSet[Skill]
    moves: RecordSet[Move]

    def change(self, action: Action, reason: str, now: float, *lessons: Lesson) -> None:
        """Takes the lessons as they are to be. The evolution log shows the change, and can undo it."""
        known = {it.id: old for it in lessons if (old := self.lessons.get(it.id))}
        plan = Plan(now, known, [], self.history, set(), {})
        plan.move(action, reason, *lessons)
        for lesson in lessons:
            self.lessons.put(lesson)
        self.moves.put(plan.moves[0])


Apply = Callable[[R, float], bool]
"""Takes the subject as it is now, and the time. Says whether it changed anything, or raises `Rejected`."""


@dataclass(frozen=True, slots=True)
class Chore(Generic[R]):
    record_set: Callable[[Desk], RecordSet[R]]
    stamp: Callable[[Desk, R], str]
    """A hash of what the brain would be asked about; empty if there is nothing to ask."""
    consult: Callable[[Desk, R, Query], Apply[R]]
    """Asks once. It only reads, because other threads write meanwhile."""
    cosmetic: bool = False
    """It may use only half of a day's calls, and is done again when the rules have drawn its subject anew."""


def is_ours(lesson: Lesson) -> bool:
    """The rules made it, and no person has stated, edited or pinned it."""
    return not (lesson.stated or lesson.pinned or lesson.detector in (Detector.NOTE, Detector.IMPORT))
