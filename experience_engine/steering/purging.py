"""Erases a lesson or a project for good."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.advice.ledger import Kind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Lesson, Relation
from experience_engine.engine import Engine
from experience_engine.steering.lookup import find


def purge(engine: Engine, id: str) -> int:
    """Erases a lesson with whatever quotes it or its evidence. Returns how many lessons went."""
    chosen = find(engine, id)
    ids = {chosen.id, *chosen.targets(Relation.GENERALIZES)}
    doomed = list(filter(None, map(engine.lessons.get, ids)))
    for lesson in doomed:
        engine.lessons.remove(lesson.id)
        fixes = [example.good for example in lesson.examples if example.good]
        for trigger in filter(None, (lesson.own_trigger, *lesson.more_triggers)):
            engine.history.erase(trigger, lesson.project, fixes)
        _erase_episodes(engine, lesson)
    _unlink(engine, ids, doomed)
    _erase_logs(engine, ids)
    engine.casebook.erase_lessons(doomed)
    _scrub(engine)
    return len(doomed)


def purge_project(engine: Engine, project: str) -> int:
    """Erases every record of a project. Returns how many lessons went."""
    lessons = {lesson.id for lesson in engine.lessons if lesson.project == project}
    record_sets = [kind.record_set for kind in engine.store.kinds.values()]
    doomed = [
        (record_set, record.id)
        for record_set in record_sets
        for record in record_set
        if record.project == project
    ]
    if not project or not doomed:
        raise ExperienceError(f"Nothing is stored for {project!r}. `experience list` shows the projects.")
    for record_set, id in doomed:
        record_set.remove(id)
    for entry in engine.ledger:  # what its lessons said in other projects
        if entry.kind is not Kind.BRIEFING and entry.subject in lessons:
            engine.ledger.remove(entry.id)
    _scrub(engine)
    return len(lessons)


def _unlink(engine: Engine, ids: set[str], doomed: list[Lesson]) -> None:
    """Takes the edges to the erased lessons, and the evidence copied from them, out of the others."""
    examples = {example for lesson in doomed for example in lesson.examples}
    sources = {source for lesson in doomed for source in lesson.sources}
    for other in engine.lessons:
        if any(edge.target in ids for edge in other.edges):
            engine.lessons.put(
                replace(
                    other,
                    edges=tuple(edge for edge in other.edges if edge.target not in ids),
                    examples=tuple(example for example in other.examples if example not in examples),
                    sources=tuple(source for source in other.sources if source not in sources),
                )
            )


def _erase_logs(engine: Engine, ids: set[str]) -> None:
    for mistake in engine.mistakes:
        if mistake.lesson in ids:
            engine.mistakes.remove(mistake.id)
    for entry in engine.ledger:
        if not ids.isdisjoint(entry.subject.split()):
            engine.ledger.remove(entry.id)
    for move in engine.moves:
        if not ids.isdisjoint((move.lesson, *(prior.id for prior in move.before))):
            engine.moves.remove(move.id)
    for action in engine.actions:
        if action.lesson in ids:
            engine.actions.remove(action.id)


def _erase_episodes(engine: Engine, lesson: Lesson) -> None:
    """Erases the episodes that taught a lesson, and any other that holds the same events or its fix."""
    quoted = {(example.session, example.at) for example in lesson.examples}
    quoted |= {(source.session, source.at) for source in lesson.sources}
    quoted |= {(episode.session, episode.at) for episode in engine.episodes if episode.lesson == lesson.id}
    fixes = {example.good for example in lesson.examples} - {""}
    for episode in engine.episodes:
        holds_event = any((episode.session, part.event.at) in quoted for part in episode.parts)
        commands = (part.call.call.command for part in episode.parts if part.call)
        if holds_event or (episode.project == lesson.project and not fixes.isdisjoint(commands)):
            engine.episodes.remove(episode.id)


def _scrub(engine: Engine) -> None:
    engine.finder.forget_the_rest()
    engine.store.scrub()
