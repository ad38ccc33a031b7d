"""Verifies the lessons that release 1 learned. Those that would not be admitted today move to review."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.lesson_index import UNVERIFIED, LessonIndex
from experience_engine.core.lessons import Claim, Detector, Lesson, Status, Tier, Verdict
from experience_engine.core.moves import Action, Moves
from experience_engine.core.proposals import Proposer, Ruling
from experience_engine.core.triggers import CodeTrigger, PathTrigger
from experience_engine.learning.building import proposal_from
from experience_engine.learning.verifier import Verifier

RELEASE_1 = "release 1"


def verify_old_lessons(lessons: LessonIndex, moves: Moves, verifier: Verifier, now: float) -> None:
    """Deletes nothing and changes no id or trigger. Each move is logged, and can be undone."""
    for old in lessons.in_any_project(UNVERIFIED):
        lesson = replace(old, proposer=RELEASE_1)
        lessons.put(lesson)
        if reason := _objection(lesson, verifier):
            moves.change(lessons, Action.REVIEW, reason, now, lesson.sent_to_review(reason, now))


def _objection(lesson: Lesson, verifier: Verifier) -> str:
    # Release 1 kept no record of an edit by the person, but marked the lesson as stated.
    was_edited = lesson.stated and (lesson.claim is Claim.FAILURE or lesson.used_at > _last_evidence(lesson))
    if lesson.is_personal or was_edited or lesson.detector is Detector.IMPORT or not lesson.examples:
        return ""
    if lesson.status is not Status.ACTIVE or (lesson.trigger is None and not lesson.stated):
        return ""
    proposer = Proposer.EVOLUTION if lesson.tier is Tier.PRINCIPLE else Proposer.RULE
    proposal = replace(proposal_from(lesson, proposer), doubt=_doubt(lesson))
    # Each call since it was made has been weighed against it already.
    decision = verifier.verify(proposal, since=float("inf"))
    if decision.ruling is Ruling.ACTIVE:
        return "; ".join(decision.objections)
    return decision.reason


def _last_evidence(lesson: Lesson) -> float:
    return max(
        (lesson.created_at, *(one.at for one in lesson.examples), *(one.at for one in lesson.evidence))
    )


def _doubt(lesson: Lesson) -> str:
    """What today's rules would call a guess."""
    trigger = lesson.trigger
    if lesson.tier is Tier.PRINCIPLE:
        is_bare_stem = isinstance(trigger, CodeTrigger) and "*" in "".join(trigger.all_of) and not lesson.fix
        return "its sources have only a part of a name in common" if is_bare_stem else ""
    if lesson.stated or lesson.times(Verdict.CONFIRMED):
        return ""
    if lesson.claim is Claim.WISH:
        return "it may have been meant for that moment alone"
    if lesson.host:
        return "the call may have been stopped by that moment's circumstances"
    return "it has gone wrong only once" if isinstance(trigger, CodeTrigger | PathTrigger) else ""
