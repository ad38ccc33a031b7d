"""Lessons and mistakes as search sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from experience_engine.core.lessons import Detector, Lesson, Mistake, Status, Tier
from experience_engine.memory.categories import MemoryCategory
from experience_engine.search.finder import Hit


def of_lessons(lessons: Iterable[Lesson]) -> Iterator[Hit]:
    for it in lessons:
        if it.status is Status.FORGOTTEN:
            continue
        if it.detector is Detector.NOTE:
            yield Hit(it.id, "note", MemoryCategory.USER_PROFILE, it.project, it.question, it.advice)
        else:
            kind = "principle" if it.tier is Tier.PRINCIPLE else "lesson"
            yield Hit(it.id, kind, MemoryCategory.SEMANTIC, it.project, it.question, it.advice)


def of_mistakes(mistakes: Iterable[Mistake]) -> Iterator[Hit]:
    """One that taught a lesson is found as that lesson."""
    for it in mistakes:
        if not it.lesson:
            yield Hit(
                it.id, "mistake", MemoryCategory.EPISODIC, it.project, it.example.bad, it.example.reason
            )
