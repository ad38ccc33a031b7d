"""Finds the lesson that a person means, as they last saw it."""

from __future__ import annotations

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Lesson, make_id
from experience_engine.engine import Engine


def find(engine: Engine, id: str, version: str = "") -> Lesson:
    """Finds a lesson by the start of its id. Given a `version`, it raises if the lesson has changed since."""
    lesson = engine.lessons.get(id) or engine.lessons.find(id, "lesson")
    if version and version != version_of(lesson):
        raise ExperienceError(
            f"Nothing was changed: this lesson has changed since you opened it. It is now {lesson.status}, "
            f'and says "{lesson.advice}" Open it again.'
        )
    return lesson


def version_of(lesson: Lesson) -> str:
    """Hashes what a person decides on. New evidence leaves it the same."""
    return make_id(lesson.advice, repr(lesson.triggers), lesson.status)
