"""The steps that move a single lesson up, down or out."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.clocks import is_ahead
from experience_engine.core.events import DAY
from experience_engine.core.lessons import TRUSTED_AT, Lesson, Status, Tier, Verdict, make_id
from experience_engine.core.moves import Action, Move
from experience_engine.evolution.plan import Plan

UNUSED_DAYS = 90
MISTAKE_DAYS = 30


def redate(plan: Plan) -> None:
    """Brings back to the present a move that is dated ahead, after which no evidence would count."""
    for lesson in list(plan.lessons.values()):
        if is_ahead(lesson.tier_since, plan.now):
            plan.lessons[lesson.id] = replace(lesson, tier_since=plan.now)


def promote(plan: Plan) -> None:
    """Most lessons are promoted as they are confirmed. This takes those that a run has just restored."""
    for lesson in plan.active():
        if lesson.is_due_for_promotion:
            plan.move(Action.PROMOTE, promotion_reason(lesson), promoted(lesson))


def promoted(lesson: Lesson) -> Lesson:
    return replace(lesson, tier=Tier.REFLEX, tier_since=max(lesson.times(Verdict.CONFIRMED)))


def promotion_reason(lesson: Lesson) -> str:
    pieces = [piece for piece in lesson.evidence if piece.verdict is Verdict.CONFIRMED]
    by_person = [piece.is_by_person for piece in pieces if piece.at > lesson.tier_since]
    return f"confirmed in {by_person.count(False)} sessions{' and by you' * any(by_person)}"


def demote(plan: Plan) -> None:
    """A confirmation wipes out the ignores that came before it."""
    for lesson in plan.active():
        last = max((at for at in lesson.times(Verdict.CONFIRMED) if not is_ahead(at, plan.now)), default=0.0)
        ignored = [at for at in _since_last_move(lesson, Verdict.IGNORED) if at > last]
        if len(ignored) < TRUSTED_AT or lesson.pinned:
            continue
        reason = f"ignored in {len(ignored)} sessions, and nobody objected"
        if lesson.tier is not Tier.LESSON:
            plan.move(Action.DEMOTE, reason, replace(lesson, tier=Tier.LESSON, tier_since=plan.now))
        elif not lesson.stated:
            plan.move(Action.ARCHIVE, reason, lesson.with_status(Status.ARCHIVED, plan.now))


def archive(plan: Plan) -> None:
    """Only the weeks in which its project was in use count against a lesson."""
    for lesson in sorted(plan.lessons.values(), key=lambda lesson: lesson.id):
        kept = (
            lesson.is_personal
            or (lesson.stated and lesson.status is Status.ACTIVE)
            or lesson.id in plan.briefed
        )
        if kept or not lesson.is_live or plan.now - lesson.used_at < UNUSED_DAYS * DAY:
            continue
        weeks = {day // 7 for day in plan.history.days(lesson.project) if day * DAY > lesson.used_at}
        if 7 * len(weeks) >= UNUSED_DAYS:
            reason = f"unused for {int((plan.now - lesson.used_at) // DAY)} days while its project was in use"
            plan.move(Action.ARCHIVE, reason, lesson.with_status(Status.ARCHIVED, plan.now))


def expire(plan: Plan) -> None:
    plan.expired = [one.id for one in plan.mistakes if plan.now - one.example.at > MISTAKE_DAYS * DAY]
    if plan.expired:
        summary = f"{len(plan.expired):,} raw mistakes (T3)"
        reason = f"over {MISTAKE_DAYS} days old; lessons keep their own evidence"
        id = make_id(Action.EXPIRE, repr(plan.now))
        plan.moves.append(Move(id, "", plan.now, Action.EXPIRE, "", summary, reason))


def _since_last_move(lesson: Lesson, verdict: Verdict) -> list[float]:
    return [at for at in lesson.times(verdict) if at > lesson.tier_since]
