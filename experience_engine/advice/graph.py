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
        Link(edge.relation, True, other, edge.at)
        for edge in lesson.edges
        if (other := lessons.get(edge.target))
    ]
    for other in lessons.pointing_at(lesson.id):
        found += [
            Link(edge.relation, False, other, edge.at) for edge in other.edges if edge.target == lesson.id
        ]
    return [link for link in found if link.other.status is not Status.FORGOTTEN]


def timeline(matches: Iterable[Lesson], lessons: LessonIndex) -> list[Lesson]:
    """Lists the lessons on a topic with what replaced them and what they replaced, latest first."""
    found = {lesson.id: lesson for lesson in matches}
    for lesson in list(found.values()):
        found |= {
            link.other.id: link.other
            for link in links(lesson, lessons)
            if link.relation is Relation.SUPERSEDES
        }
    return sorted(
        found.values(), key=lambda lesson: -max([lesson.created_at, *lesson.times(Verdict.CONFIRMED)])
    )
