"""Turns a verdict on advice into evidence about its lesson, and quiets a wish that nobody wants."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from experience_engine.advice.ledger import Entry, Ledger
from experience_engine.advice.ranking import SPEAKS_FROM, score
from experience_engine.core.lessons import TRUSTED_AT, Claim, Evidence, Lesson, Status, Verdict

OWN_STEP_IGNORED = 5
"""A step that the person wrote goes to review when this many messages running had no effect."""


def with_verdict(lesson: Lesson, entry: Entry, ledger: Ledger, at: float) -> Lesson:
    """Returns the lesson with the entry's verdict as evidence, and in review if that was the last straw."""
    if entry.verdict is None:
        return lesson
    lesson = lesson.with_evidence(Evidence(entry.session, entry.verdict, at))
    if lesson.claim is not Claim.WISH or lesson.status is not Status.ACTIVE or lesson.pinned:
        return lesson
    reason = ""
    if entry.verdict is Verdict.REFUTED:
        reason = "You objected when an agent was told of it."
    elif entry.verdict is Verdict.IGNORED:
        reason = _step_has_no_effect(lesson, ledger) if entry.step else _nobody_objects(lesson, at)
    return lesson.sent_to_review(reason, at) if reason else lesson


def without_save(lesson: Lesson, session: str) -> Lesson:
    saved = (session, Verdict.SAVE)
    kept = (piece for piece in lesson.evidence if (piece.session, piece.verdict) != saved)
    return replace(lesson, evidence=tuple(kept))


def _step_has_no_effect(lesson: Lesson, ledger: Ledger) -> str:
    since = _last_wanted(lesson)
    verdicts = [entry.verdict for entry in ledger.about(lesson.id) if entry.verdict and entry.at >= since]
    running = len(list(takewhile(lambda verdict: verdict is Verdict.IGNORED, reversed(verdicts))))
    limit = OWN_STEP_IGNORED if lesson.is_personal else TRUSTED_AT
    return f"Agents were told of it {running} times running, and left it undone." if running >= limit else ""


def _nobody_objects(lesson: Lesson, now: float) -> str:
    if lesson.is_personal:
        return ""
    since = max([_last_wanted(lesson), *lesson.times(Verdict.SAVE)])
    sessions = sum(at > since for at in lesson.times(Verdict.IGNORED))
    # Each time that the person said it earns it more patience.
    if sessions >= TRUSTED_AT * max(lesson.times_said, 1) or score(lesson, now) < SPEAKS_FROM:
        return f"Agents went ahead in {sessions} sessions running, and you did not object."
    return ""


def _last_wanted(lesson: Lesson) -> float:
    said = (source.at for source in lesson.sources)
    return max([lesson.status_since, *said, *lesson.times(Verdict.CONFIRMED)])
