"""What a model may do to a known lesson. The less a lesson owes to guesswork, the less that is."""

from __future__ import annotations

from experience_engine.core.lessons import Claim, Detector, Lesson, Status, Tier, Verdict
from experience_engine.core.proposals import Proposer

_NOT_DRAFTS = (Proposer.MODEL, Proposer.AGENT, Proposer.UNTRUSTED)


def is_fixed(lesson: Lesson, project: str) -> bool:
    """Whether its words and standing are not the model's to change: it is a person's, or from elsewhere."""
    is_foreign = bool(lesson.file) or lesson.detector is Detector.IMPORT or lesson.project != project
    return lesson.is_personal or is_foreign


def lacks_triggers(lesson: Lesson, project: str) -> bool:
    """Whether it is a rule that a person wrote, for which a model may write the triggers."""
    is_written = lesson.is_personal or bool(lesson.file)
    return is_written and lesson.project == project and not (lesson.triggers or lesson.pinned)


def is_draft(lesson: Lesson, project: str) -> bool:
    """Whether the rules made it, and neither a person nor later events have passed judgement on it."""
    if is_fixed(lesson, project) or lesson.proposer in _NOT_DRAFTS or was_turned_down(lesson):
        return False
    if lesson.status is not Status.ACTIVE:
        return True
    is_borne_out = lesson.times_said > 1 if lesson.claim is Claim.WISH else lesson.tier is Tier.REFLEX
    return not is_borne_out and lesson.opinion is None


def was_turned_down(lesson: Lesson) -> bool:
    """Whether it is quiet because of what happened when it spoke. Only new words of a person undo that."""
    against = lesson.times(Verdict.REFUTED) or lesson.times(Verdict.IGNORED)
    return lesson.status is not Status.ACTIVE and bool(against)
