"""The proposals that wait for a person, and what accepting or rejecting one does."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Relation, Status, Verdict
from experience_engine.learning.statements import reverses


def waiting(lessons: LessonIndex, project: str = "") -> list[Lesson]:
    """The most valuable first: what a person has had to repeat, then their other wishes, then failures."""
    found = [one for one in lessons if one.status is Status.PROPOSED and project in ("", one.project)]
    return sorted(found, key=_value, reverse=True)


def accept(lessons: LessonIndex, lesson: Lesson, now: float) -> Lesson:
    """Makes it the person's own rule, with full force from its first use."""
    _require_waiting(lesson)
    lesson = replace(lesson.with_status(Status.ACTIVE, now), accepted=True, used_at=now, tier_since=now)
    lesson = replace(lesson, stated=lesson.stated or lesson.claim is Claim.WISH)
    for old in lessons.wishes(lesson.project) if lesson.claim is Claim.WISH else ():
        is_open = old.id != lesson.id and old.stated and not (old.pinned or old.file)
        if is_open and reverses(lesson.advice, old.advice):
            lessons.put(old.with_status(Status.SUPERSEDED, now))
            lesson = lesson.with_edge(Relation.SUPERSEDES, old.id, now)
    lessons.put(lesson)
    return lesson


def reject(lessons: LessonIndex, lesson: Lesson, now: float) -> Lesson:
    """Forgets it. It stays in the store, so that it is not proposed again and can be restored."""
    _require_waiting(lesson)
    lesson = lesson.with_status(Status.FORGOTTEN, now)
    lessons.put(lesson)
    return lesson


def _require_waiting(lesson: Lesson) -> None:
    if lesson.status is not Status.PROPOSED:
        raise ExperienceError(
            f"{lesson.short_id} is {lesson.status}, not proposed. `experience review` lists what waits."
        )


def _value(lesson: Lesson) -> tuple[int, bool, int, bool, float]:
    confirmations = len(lesson.times(Verdict.CONFIRMED))
    is_wish = lesson.claim is Claim.WISH
    return lesson.times_said, is_wish, confirmations, bool(lesson.trigger), lesson.used_at
