"""Stores a person's change to a lesson, with what follows from it."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.actions import ActionKind, PersonAction
from experience_engine.core.lessons import Lesson, Relation, Status, make_id
from experience_engine.engine import Engine


def save(engine: Engine, lesson: Lesson, kind: ActionKind, now: float) -> Lesson:
    before = engine.lessons.get(lesson.id)
    engine.lessons.put(lesson)
    log(engine, lesson, kind, now)
    if before and (before.status is Status.ACTIVE) != (lesson.status is Status.ACTIVE):
        _hand_over(engine, lesson, now)
    return lesson


def log(engine: Engine, lesson: Lesson, kind: ActionKind, now: float) -> None:
    id = make_id(lesson.id, kind, repr(now))
    engine.actions.put(PersonAction(id=id, project=lesson.project, at=now, lesson=lesson.id, kind=kind))


def _hand_over(engine: Engine, principle: Lesson, now: float) -> None:
    """Lets a principle's sources speak while it does not, and archives them while it does."""
    for source in filter(None, map(engine.lessons.get, principle.targets(Relation.GENERALIZES))):
        if principle.status is Status.ACTIVE:
            if source.status is Status.ACTIVE and not source.is_personal:
                engine.lessons.put(source.with_status(Status.ARCHIVED, now))
        elif source.status is Status.ARCHIVED and not _was_archived_by_person(engine, source):
            engine.lessons.put(replace(source.with_status(Status.ACTIVE, now), used_at=now))


def _was_archived_by_person(engine: Engine, lesson: Lesson) -> bool:
    archivings = (action for action in engine.actions if action.kind is ActionKind.ARCHIVED)
    return any(action.lesson == lesson.id and action.at >= lesson.status_since for action in archivings)
