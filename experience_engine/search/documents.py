"""Lessons and mistakes as search sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from experience_engine.core.lessons import Detector, Lesson, Mistake, Status, Tier
from experience_engine.memory.categories import MemoryCategory
from experience_engine.search.finder import Hit


def of_lessons(lessons: Iterable[Lesson]) -> Iterator[Hit]:
    # Agents search too, and what waits for review may come from a file or a page that nobody trusts.
    hidden = (Status.FORGOTTEN, Status.PROPOSED)
    return (of_lesson(lesson) for lesson in lessons if lesson.status not in hidden)


def of_lesson(lesson: Lesson) -> Hit:
    is_note = lesson.detector is Detector.NOTE
    return Hit(
        id=lesson.id,
        kind="note" if is_note else "principle" if lesson.tier is Tier.PRINCIPLE else "lesson",
        category=MemoryCategory.USER_PROFILE if is_note else MemoryCategory.SEMANTIC,
        project=lesson.project,
        title=lesson.question,
        text=lesson.advice,
    )


def of_mistakes(mistakes: Iterable[Mistake]) -> Iterator[Hit]:
    """Yields those that taught nothing. One that taught a lesson is found as that lesson."""
    for mistake in mistakes:
        if not mistake.lesson:
            yield Hit(
                id=mistake.id,
                kind="mistake",
                category=MemoryCategory.EPISODIC,
                project=mistake.project,
                title=mistake.example.bad,
                text=mistake.example.reason,
            )
