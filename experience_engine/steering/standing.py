"""Changes whether a lesson speaks, and with what force."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.advice.ranking import SPEAKS_FROM, score
from experience_engine.core.actions import ActionKind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import BY_THE_USER, Evidence, Lesson, Status, Verdict
from experience_engine.core.moves import Move
from experience_engine.engine import Engine
from experience_engine.steering.lookup import find
from experience_engine.steering.saving import save

_OPINIONS = {Verdict.CONFIRMED: ActionKind.CALLED_RIGHT, Verdict.REFUTED: ActionKind.CALLED_WRONG}
_AGAINST = (Verdict.REFUTED, Verdict.IGNORED)


def pin(engine: Engine, id: str, pinned: bool, now: float) -> Lesson:
    lesson = replace(find(engine, id), pinned=pinned, used_at=now)
    if pinned:
        return save(engine, lesson.with_status(Status.ACTIVE, now), ActionKind.PINNED, now)
    return save(engine, lesson, ActionKind.UNPINNED, now)


def feedback(engine: Engine, id: str, verdict: Verdict, now: float) -> Lesson:
    """Records a person's verdict. Right or wrong replaces their last one, and wrong silences it at once."""
    lesson = find(engine, id)
    engine.judge.rule(lesson, verdict)
    piece = Evidence(f"{BY_THE_USER}{now!r}", verdict, now)
    if verdict not in _OPINIONS:
        engine.lessons.put(lesson := lesson.with_evidence(piece))
        return lesson
    lesson = _without_opinions(lesson).with_evidence(piece)
    if verdict is Verdict.REFUTED and lesson.is_live:
        lesson = lesson.with_status(Status.SILENT, now)
    elif verdict is Verdict.CONFIRMED and lesson.status in (Status.SILENT, Status.ACTIVE):
        lesson = _speaking(lesson, now)
    return save(engine, lesson, _OPINIONS[verdict], now)


def archive(engine: Engine, id: str, now: float) -> Lesson:
    """Puts a lesson aside. It comes back by itself if the mistake does."""
    lesson = replace(find(engine, id).with_status(Status.ARCHIVED, now), pinned=False)
    return save(engine, lesson, ActionKind.ARCHIVED, now)


def forget(engine: Engine, id: str, now: float) -> Lesson:
    """Stops using a lesson. It stays in the store, so that it is not learned again and can be restored."""
    lesson = replace(find(engine, id).with_status(Status.FORGOTTEN, now), pinned=False)
    return save(engine, lesson, ActionKind.FORGOTTEN, now)


def restore(engine: Engine, id: str, now: float) -> Lesson | Move:
    """Lets a lesson speak again or, given the id of a line in the evolution log, undoes that change."""
    if any(move.id.startswith(id.strip().lower() or " ") for move in engine.moves):
        return engine.evolver.undo(engine.moves.find(id, "change"), now)
    lesson = find(engine, id)
    if lesson.status is Status.ACTIVE and not _scores_too_low(lesson, now):
        raise ExperienceError(
            f"{lesson.short_id} is already active. "
            "To undo an evolution, give an id from `experience evolve --log`."
        )
    if lesson.opinion is Verdict.REFUTED:
        lesson = _without_opinions(lesson)
    lesson = replace(_speaking(lesson, now), used_at=now, tier_since=now)
    return save(engine, lesson, ActionKind.RESTORED, now)


def _speaking(lesson: Lesson, now: float) -> Lesson:
    """Makes a lesson active. The person's word outweighs any evidence that would still keep it quiet."""
    lesson = lesson.with_status(Status.ACTIVE, now)
    if not _scores_too_low(lesson, now):
        return lesson
    kept = (piece for piece in lesson.evidence if piece.verdict not in _AGAINST)
    return replace(lesson, evidence=tuple(kept))


def _scores_too_low(lesson: Lesson, now: float) -> bool:
    return score(lesson, now) < SPEAKS_FROM and not lesson.is_personal


def _without_opinions(lesson: Lesson) -> Lesson:
    kept = (piece for piece in lesson.evidence if not (piece.is_by_person and piece.verdict in _OPINIONS))
    return replace(lesson, evidence=tuple(kept))
