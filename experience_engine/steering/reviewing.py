"""Accepts or rejects a proposal, and takes that back."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.actions import ActionKind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Lesson, Relation, Status
from experience_engine.engine import Engine
from experience_engine.learning import review
from experience_engine.steering.lookup import find
from experience_engine.steering.saving import save


def accept(engine: Engine, id: str, now: float) -> Lesson:
    return save(engine, review.accept(engine.lessons, find(engine, id), now), ActionKind.ACCEPTED, now)


def reject(engine: Engine, id: str, now: float) -> Lesson:
    return save(engine, review.reject(engine.lessons, find(engine, id), now), ActionKind.REJECTED, now)


def reopen(engine: Engine, id: str, now: float) -> Lesson:
    """Puts a lesson back in review, and brings back the rules that accepting it had superseded."""
    lesson = find(engine, id)
    if lesson.status is Status.PROPOSED:
        raise ExperienceError(f"{lesson.short_id} already waits for review.")
    made_by_accepting = [
        edge
        for edge in lesson.edges
        if edge.relation is Relation.SUPERSEDES and edge.at == lesson.status_since
    ]
    for old in filter(None, (engine.lessons.get(edge.target) for edge in made_by_accepting)):
        if old.status is Status.SUPERSEDED:
            engine.lessons.put(old.with_status(Status.ACTIVE, now))
    edges = tuple(edge for edge in lesson.edges if edge not in made_by_accepting)
    lesson = replace(lesson.sent_to_review("you put it back", now), accepted=False, edges=edges)
    return save(engine, lesson, ActionKind.REOPENED, now)
