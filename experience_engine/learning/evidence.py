"""What a call says about a lesson that fires on it, whether or not the lesson was given."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Claim, Evidence, Lesson, Status, Tier, Verdict
from experience_engine.core.machines import machine_of
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger, fits
from experience_engine.learning.narrowing import narrowed
from experience_engine.learning.wording import question

_EXCEPTIONS = {Tier.LESSON: 2, Tier.REFLEX: 4, Tier.PRINCIPLE: 20}
_INSTALLS = frozenset({"install", "add"})


def verdict_on(lesson: Lesson, parsed: ParsedCall) -> Verdict | None:
    """Judges a lesson that predicts that a call will fail by itself."""
    if lesson.claim is not Claim.FAILURE or lesson.machine not in ("", machine_of(parsed.root)):
        return None
    trigger = firing(lesson, parsed)
    if trigger is None or isinstance(trigger, CodeTrigger):
        return None
    if parsed.failure:
        is_same = not lesson.error or lesson.error.signature == parsed.failure.signature
        return Verdict.CONFIRMED if is_same or lesson.tier is Tier.PRINCIPLE else None
    return Verdict.REFUTED if proves_innocent(parsed) else None


def proves_innocent(parsed: ParsedCall) -> bool:
    """With its errors thrown away, or a guard switched off, a command proves nothing by working."""
    return parsed.went_well and not (parsed.commands and (parsed.is_probe or evades_guard(parsed)))


def firing(lesson: Lesson, parsed: ParsedCall) -> Trigger | None:
    return next((trigger for trigger in lesson.triggers if trigger.fires_on(parsed)), None)


def supplies_what_was_missing(lesson: Lesson, parsed: ParsedCall) -> bool:
    """Whether the call creates the path, or installs the program, that the lesson says is not there."""
    if not parsed.went_well:
        return False
    if lesson.trigger and (missing := lesson.trigger.missing_path):
        return any(fits(path, missing) for path in parsed.edits)
    installs = (command for command in parsed.acts if not _INSTALLS.isdisjoint(command.operands[:2]))
    return bool(lesson.missing_program) and any(lesson.missing_program in one.operands for one in installs)


def confirmed(lesson: Lesson, session: str, at: float) -> Lesson:
    """Adds a confirmation, unless it is from the session that taught the lesson."""
    firsts = [one.session for one in lesson.examples[:1]] or [one.session for one in lesson.sources[:1]]
    return lesson if session in firsts else lesson.with_evidence(Evidence(session, Verdict.CONFIRMED, at))


def refuted(lesson: Lesson, parsed: ParsedCall, session: str, at: float) -> Lesson:
    """Narrows a lesson where something sets the call apart, and otherwise silences it."""
    wrong = firing(lesson, parsed)
    doubted = lesson.with_evidence(Evidence(session, Verdict.REFUTED, at))
    if lesson.pinned or wrong is None:
        return doubted
    others = tuple(trigger for trigger in lesson.triggers if trigger != wrong)
    successor = _successor(lesson, wrong, parsed)
    triggers = (successor, *others) if successor else others
    if not triggers:
        return doubted.with_status(Status.SILENT, at)
    # One harmless variant makes a lesson narrower, and none the less true.
    return replace(
        lesson,
        trigger=triggers[0],
        more_triggers=triggers[1:],
        question=question(triggers[0]),
        runners_up=tuple(one for one in lesson.runners_up if one != successor and not one.fires_on(parsed)),
    )


def _successor(lesson: Lesson, wrong: Trigger, innocent: ParsedCall) -> Trigger | None:
    """A runner-up that spares the call and still catches the known mistakes, or else an exception for it."""
    mistakes = [example_call(example.bad, example.path) for example in lesson.examples]
    mistakes = [call for call in mistakes if wrong.fires_on(call)]
    for candidate in (lesson.own_trigger, *lesson.runners_up):
        if candidate and not candidate.fires_on(innocent) and all(map(candidate.fires_on, mistakes)):
            return candidate
    # An error that named a flag or a program was about that alone, so nothing else explains a success.
    is_named = isinstance(wrong, CommandTrigger) and (not wrong.without or bool(lesson.missing_program))
    if is_named and lesson.tier is not Tier.PRINCIPLE:
        return None
    return narrowed(wrong, innocent, lesson.examples, _EXCEPTIONS[lesson.tier])
