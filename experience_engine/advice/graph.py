"""A lesson's links to others, in both directions, and the course that a topic has taken."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Relation, Status, Verdict


@dataclass(frozen=True, slots=True)
class Link:
    relation: Relation
    outgoing: bool
    other: Lesson
    at: float


def links(lesson: Lesson, lessons: LessonIndex) -> list[Link]:
    found = [
        Link(it.relation, True, other, it.at) for it in lesson.edges if (other := lessons.get(it.target))
    ]
    for other in lessons.pointing_at(lesson.id):
        found += [Link(it.relation, False, other, it.at) for it in other.edges if it.target == lesson.id]
    return [link for link in found if link.other.status is not Status.FORGOTTEN]


def timeline(matches: Iterable[Lesson], lessons: LessonIndex) -> list[Lesson]:
    """The lessons on a topic with what replaced them and what they replaced, latest first."""
    found = {lesson.id: lesson for lesson in matches}
    for lesson in list(found.values()):
        found |= {
            it.other.id: it.other for it in links(lesson, lessons) if it.relation is Relation.SUPERSEDES
        }
    return sorted(found.values(), key=lambda it: -max([it.created_at, *it.times(Verdict.CONFIRMED)]))
