"""What each call says about the lessons that fire on it, whether or not they were given."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import CallKind
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Claim, Evidence, Lesson, Status, Tier, Verdict
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, fits
from experience_engine.learning.narrowing import narrowed

_EXCEPTIONS = {Tier.LESSON: 1, Tier.REFLEX: 3, Tier.PRINCIPLE: 20}


def verdict_on(lesson: Lesson, parsed: ParsedCall) -> Verdict | None:
    """For a lesson that predicts that a call will fail by itself."""
    trigger = lesson.trigger
    if trigger is None or lesson.claim is not Claim.FAILURE or isinstance(trigger, CodeTrigger):
        return None
    if not trigger.fires_on(parsed):
        return None
    if parsed.failure:
        alike = not lesson.error or trigger.missing_path or lesson.error.signature == parsed.failure.signature
        return Verdict.CONFIRMED if alike or lesson.tier is Tier.PRINCIPLE else None
    # With its errors thrown away, or a guard switched off, a call proves nothing by working.
    return Verdict.REFUTED if parsed.went_well and not parsed.is_probe and not evades_guard(parsed) else None


def creates_path(lesson: Lesson, parsed: ParsedCall) -> bool:
    missing = lesson.trigger.missing_path if lesson.trigger else ""
    return bool(missing) and parsed.went_well and any(fits(path, missing) for path in parsed.edits)


def confirmed(lesson: Lesson, session: str, at: float) -> Lesson:
    """The session that taught a lesson does not confirm it too."""
    if lesson.examples and lesson.examples[0].session == session:
        return lesson
    return lesson.with_evidence(Evidence(session, Verdict.CONFIRMED, at))


def refuted(lesson: Lesson, parsed: ParsedCall, session: str, at: float) -> Lesson:
    """Narrows it at once where something sets the call apart, and silences it otherwise."""
    trigger = lesson.trigger
    doubted = lesson.with_evidence(Evidence(session, Verdict.REFUTED, at))
    if lesson.pinned or trigger is None or lesson.status is not Status.ACTIVE:
        return doubted
    if lesson.own_trigger != trigger and not lesson.is_about(parsed):
        return replace(lesson, trigger=lesson.own_trigger)
    is_principle = lesson.tier is Tier.PRINCIPLE
    # An error that named a flag or a program was about that alone, so no other flag explains a success.
    named = isinstance(trigger, CommandTrigger) and not trigger.without and not is_principle
    if not named and (narrower := narrowed(trigger, parsed, lesson.examples, _EXCEPTIONS[lesson.tier])):
        # A principle is expected to have exceptions, and is none the less true for one.
        return replace(lesson if is_principle else doubted, trigger=narrower)
    return doubted.with_status(Status.SILENT, at)


def is_check(parsed: ParsedCall) -> bool:
    return parsed.call.kind is CallKind.SHELL and any(command.is_check for command in parsed.acts)
