"""What a person can do to the memory. The command line, the dashboard and the APIs all come through here."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.advice.ledger import Kind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import BY_THE_USER, Evidence, Lesson, Relation, Status, Verdict
from experience_engine.core.moves import Move
from experience_engine.core.redact import redact
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.learning import notes
from experience_engine.learning.wording import question


def find(engine: Engine, id: str) -> Lesson:
    return engine.lessons.find(id, "lesson")


def remember(engine: Engine, text: str, project: str, trigger: Trigger | None, now: float) -> Lesson:
    """With no project the rule holds everywhere."""
    proposal = notes.note(text, project, _checked(trigger), engine.history.commands(project))
    result = engine.learner.propose(proposal, now)
    if result.lesson is None:
        raise ExperienceError(f"The rule was not kept: {result.decision.reason}. Change that, and try again.")
    return result.lesson


def edit(engine: Engine, id: str, advice: str | None, trigger: Trigger | None, now: float) -> Lesson:
    lesson = find(engine, id)
    if advice is not None:
        words = notes.rule_text(advice)
        lesson = replace(
            lesson, advice=words, portable_advice=lesson.portable_advice if lesson.project else words
        )
    if trigger is not None:
        lesson = replace(lesson, trigger=_checked(trigger), question=question(trigger), subject="")
        lesson = lesson.with_status(Status.ACTIVE, now) if lesson.is_live else lesson
    return _put(engine, replace(lesson, stated=True, used_at=now))


def pin(engine: Engine, id: str, pinned: bool, now: float) -> Lesson:
    lesson = replace(find(engine, id), pinned=pinned, used_at=now)
    return _put(engine, lesson.with_status(Status.ACTIVE, now) if pinned else lesson)


def feedback(engine: Engine, id: str, verdict: Verdict, now: float) -> Lesson:
    """Advice that a person calls wrong falls silent at once."""
    lesson = find(engine, id)
    engine.judge.rule(lesson, verdict)
    lesson = lesson.with_evidence(Evidence(f"{BY_THE_USER}{now!r}", verdict, now))
    if verdict is Verdict.REFUTED and lesson.is_live:
        lesson = lesson.with_status(Status.SILENT, now)
    elif verdict is Verdict.CONFIRMED and lesson.status is Status.SILENT:
        lesson = lesson.with_status(Status.ACTIVE, now)
    return _put(engine, lesson)


def archive(engine: Engine, id: str, now: float) -> Lesson:
    """It comes back by itself if the mistake does."""
    return _put(engine, replace(find(engine, id).with_status(Status.ARCHIVED, now), pinned=False))


def forget(engine: Engine, id: str, now: float) -> Lesson:
    """It stays in the store, so that it is not learned again and can be restored."""
    return _put(engine, replace(find(engine, id).with_status(Status.FORGOTTEN, now), pinned=False))


def restore(engine: Engine, id: str, now: float) -> Lesson | Move:
    """Takes the id of a lesson, or of a line in the evolution log."""
    if any(move.id.startswith(id.strip().lower() or " ") for move in engine.evolver.moves):
        return engine.evolver.undo(engine.evolver.moves.find(id, "change"), now)
    lesson = find(engine, id)
    if lesson.status is Status.ACTIVE:
        raise ExperienceError(
            f"{lesson.short_id} is already active. "
            "To undo an evolution, give an id from `experience evolve --log`."
        )
    return _put(engine, replace(lesson.with_status(Status.ACTIVE, now), used_at=now, tier_since=now))


def purge(engine: Engine, id: str) -> int:
    """Erases a lesson with whatever quotes it or its evidence. Returns how many lessons went."""
    lesson = find(engine, id)
    ids = {lesson.id, *lesson.targets(Relation.GENERALIZES)}
    doomed = list(filter(None, map(engine.lessons.get, ids)))
    examples = {example for it in doomed for example in it.examples}
    for it in doomed:
        engine.lessons.remove(it.id)
        if it.own_trigger:
            engine.history.erase(it.own_trigger, it.project, [one.good for one in it.examples if one.good])
    for other in engine.lessons:
        if any(edge.target in ids for edge in other.edges):
            edges = tuple(edge for edge in other.edges if edge.target not in ids)
            engine.lessons.put(
                replace(other, edges=edges, examples=tuple(it for it in other.examples if it not in examples))
            )
    for mistake in engine.mistakes:
        if mistake.lesson in ids:
            engine.mistakes.remove(mistake.id)
    for entry in engine.ledger:
        if not ids.isdisjoint(entry.subject.split()):
            engine.ledger.remove(entry.id)
    for move in engine.evolver.moves:
        if not ids.isdisjoint((move.lesson, *(prior.id for prior in move.before))):
            engine.evolver.moves.remove(move.id)
    quoted = {(one.session, one.at) for one in examples}
    quoted |= {(source.session, source.at) for doomed_one in doomed for source in doomed_one.sources}
    for episode in engine.episodes:
        if episode.lesson in ids or any((episode.session, part.event.at) in quoted for part in episode.parts):
            engine.episodes.remove(episode.id)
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
    elsewhere = (it for it in engine.ledger if it.kind is not Kind.BRIEFING and it.subject in lessons)
    for record_set, id in [*doomed, *((engine.ledger, entry.id) for entry in elsewhere)]:
        record_set.remove(id)
    _scrub(engine)
    return len(lessons)


def _scrub(engine: Engine) -> None:
    engine.finder.forget_the_rest()
    engine.store.scrub()


def _checked(trigger: Trigger | None) -> Trigger | None:
    if trigger and redact(trigger.describe()) != trigger.describe():
        raise ExperienceError("That trigger holds what looks like a secret. Leave the secret out.")
    return trigger


def _put(engine: Engine, lesson: Lesson) -> Lesson:
    engine.lessons.put(lesson)
    return lesson
