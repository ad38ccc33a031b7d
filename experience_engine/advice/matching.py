"""Finds the lessons that a call draws, and their force. It records nothing, so `check` can ask it too."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import StrEnum

from experience_engine.advice import notes, steps
from experience_engine.advice.installed import installed_since
from experience_engine.advice.ranking import SPEAKS_FROM, Term, rank, total
from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.lesson_index import UNTRIGGERED, LessonIndex
from experience_engine.core.lessons import (
    TRUSTED_AT,
    Claim,
    Detector,
    Lesson,
    Relation,
    Status,
    Tier,
    Verdict,
)
from experience_engine.core.machines import machine_of
from experience_engine.core.triggers import STEPS
from experience_engine.owed.debts import Debt
from experience_engine.owed.work import Work

MOST_LESSONS = 3
MOST_STEPS = 20
"""One message lists this many owed steps at most."""
SAID_ENOUGH = 2
"""A wish that the person made in this many sessions has full force."""

_NEVER_SPEAK = (Status.FORGOTTEN, Status.SUPERSEDED, Status.PROPOSED)


class Force(StrEnum):
    SILENT = "silent"
    ADVICE = "advice"
    REFUSE = "refuse once"


@dataclass(frozen=True, slots=True)
class Match:
    lesson: Lesson
    terms: tuple[Term, ...]
    score: float
    force: Force
    why: str
    """Why it has that force."""
    debt: Debt | None = None
    """For a step, what is owed."""


@dataclass(frozen=True, slots=True)
class Matcher:
    lessons: LessonIndex
    guard: Callable[[], bool]
    exists: Callable[[str], bool]

    def before(self, parsed: ParsedCall, project: str, now: float, work: Work | None = None) -> list[Match]:
        """Lists every lesson that fires: those that speak, best first, and then the silent ones.

        Steps are checked only when the session's `work` is given.
        """
        fired = [lesson for lesson in self.lessons.under(parsed.keys, project) if lesson.fires_on(parsed)]
        fired += notes.at_call(self.lessons.under([UNTRIGGERED], project), parsed)
        debts: dict[str, Debt] = {}
        if work and parsed.commands:
            with_steps = self.lessons.under([STEPS], project)
            debts = steps.owed_before(with_steps, parsed, work, now)
            fired += [lesson for lesson in with_steps if lesson.id in debts]
        if not fired:
            return []
        unique = {lesson.id: lesson for lesson in (*fired, *self._principles_behind(fired))}
        matches = [
            self._match(lesson, parsed, project, now, debts.get(lesson.id))
            for lesson in unique.values()
            if lesson.status is not Status.FORGOTTEN
        ]
        return _chosen(matches, parsed)

    def after(self, parsed: ParsedCall, project: str, now: float, host: str) -> Match | None:
        """Finds what fixed this error last time. A lesson whose trigger is unproven still knows that."""
        known = [
            Match(lesson, terms := rank(lesson, now), total(terms), Force.ADVICE, "it explains this error")
            for lesson in self.lessons.under(parsed.keys, project)
            if lesson.error and lesson.error.fires_on(parsed) and lesson.advice_in(project)
            if lesson.status not in _NEVER_SPEAK and _is_apt(lesson, parsed)
            if lesson.speaks_to(host) and not lesson.was_called_wrong
        ]
        return max(known, key=lambda match: (bool(match.lesson.fix), match.score), default=None)

    def at_end(self, lesson: Lesson, debt: Debt, project: str, root: str, now: float) -> Match:
        """Gives a step that is owed at the end of a turn its force."""
        terms = rank(lesson, now)
        silence = self._why_silent(lesson, total(terms), project, root)
        force, why = (Force.SILENT, silence) if silence else (Force.ADVICE, "it sends the turn back, once")
        return Match(lesson, terms, total(terms), force, why, debt)

    def is_outdated(self, lesson: Lesson, root: str) -> bool:
        """Tells whether it is about another kind of machine, or what it says is missing has come to exist."""
        if lesson.machine not in ("", machine_of(root)):
            return True
        if lesson.missing_program:
            return any(map(self.exists, installed_since(lesson.missing_program, lesson.used_at)))
        missing = lesson.trigger.missing_path if lesson.trigger else ""
        return bool(missing) and self.exists(posixpath.join(root, missing))

    def _principles_behind(self, fired: Collection[Lesson]) -> list[Lesson]:
        return [
            principle
            for lesson in fired
            if lesson.status is Status.ACTIVE
            for principle in self.lessons.pointing_at(lesson.id)
            if lesson.id in principle.targets(Relation.GENERALIZES)
        ]

    def _match(
        self, lesson: Lesson, parsed: ParsedCall, project: str, now: float, debt: Debt | None
    ) -> Match:
        terms = rank(lesson, now, {code.language(path) for path in parsed.edits})
        score = total(terms)
        if why := self._why_silent(lesson, score, project, parsed.root):
            force = Force.SILENT
        elif not (debt or lesson.fires_on(parsed)):
            force, why = Force.ADVICE, "it is related to the call, but no trigger of its own fires"
        elif why := self._why_only_advice(lesson, parsed, project):
            force = Force.ADVICE
        else:
            force, why = Force.REFUSE, full_force(lesson, project) or "it has been confirmed enough"
        return Match(lesson, terms, score, force, why, debt)

    def _why_silent(self, lesson: Lesson, score: float, project: str, root: str) -> str:
        if lesson.was_called_wrong:
            return "you said that it was wrong"
        if lesson.status is Status.PROPOSED:
            return "it waits in `experience review`"
        if lesson.status is not Status.ACTIVE:
            return f"it is {'unproven' if lesson.is_live else lesson.status}"
        if score < SPEAKS_FROM and not lesson.is_personal:
            return f"its score is under {SPEAKS_FROM}"
        if not lesson.advice_in(project):
            return "it has nothing to say outside its project"
        outdated = "it does not hold on this machine" if lesson.machine else "the path exists now"
        return outdated if self.is_outdated(lesson, root) else ""

    def _why_only_advice(self, lesson: Lesson, parsed: ParsedCall, project: str) -> str:
        """Says why a lesson that fires may not refuse this call; empty if it may."""
        in_full = bool(full_force(lesson, project))
        if not in_full and (reason := self._why_not_trusted(lesson, parsed, project)):
            return reason
        # To a person's rule, a read can be the harm itself: "never open .env".
        if not (parsed.changes_something or lesson.slow or (in_full and lesson.claim is Claim.WISH)):
            return "the call is quick and changes nothing"
        return "" if self.guard() else "`guard` is off"

    def _why_not_trusted(self, lesson: Lesson, parsed: ParsedCall, project: str) -> str:
        if is_unreviewed(lesson):
            return f"its trigger was read from {lesson.file}, and you have not pinned it"
        imported = lesson.detector is Detector.IMPORT
        if imported and len(lesson.times(Verdict.CONFIRMED)) < TRUSTED_AT:
            return f"an import may refuse after {TRUSTED_AT} confirmations here"
        if not imported and lesson.project != project:
            return "it was learned in another project"
        if lesson.tier is Tier.LESSON:
            return f"a lesson may refuse after {TRUSTED_AT} confirmations, or when pinned"
        if not (imported or steps.steps_of(lesson) or self._has_gone_wrong(lesson, parsed)):
            return "this kind of case has not been seen to go wrong"
        return ""

    def _has_gone_wrong(self, lesson: Lesson, parsed: ParsedCall) -> bool:
        if lesson.tier is not Tier.PRINCIPLE:
            return lesson.is_about(parsed)
        sources = filter(None, map(self.lessons.get, lesson.targets(Relation.GENERALIZES)))
        return any(source.is_about(parsed) for source in sources)


def is_unreviewed(lesson: Lesson) -> bool:
    """Tells whether it was read from a file, and no person has looked at the trigger that was guessed."""
    return bool(lesson.file) and not (lesson.accepted or lesson.pinned)


def full_force(lesson: Lesson, project: str) -> str:
    """Says why a lesson refuses each different call that breaks it; empty if it does not."""
    if lesson.pinned:
        return "you pinned it"
    if lesson.project not in ("", project) or is_unreviewed(lesson):
        return ""
    if lesson.is_personal:
        return "it is your own rule"
    if lesson.claim is not Claim.WISH or lesson.tier is Tier.PRINCIPLE:
        return ""
    if lesson.times_said >= SAID_ENOUGH:
        return f"you said it in {lesson.times_said} sessions"
    confirmed = [at for at in lesson.times(Verdict.CONFIRMED) if at >= lesson.tier_since]
    earned = lesson.tier is Tier.REFLEX or len(confirmed) >= TRUSTED_AT
    return "it has been confirmed enough" if earned and not lesson.subject else ""


def _is_apt(lesson: Lesson, parsed: ParsedCall) -> bool:
    """Many calls fail in the same words. They mean the same if they name the fault or the call is alike."""
    assert parsed.failure
    return bool(parsed.failure.named or not lesson.trigger or lesson.fires_on(parsed))


def _chosen(matches: list[Match], parsed: ParsedCall) -> list[Match]:
    """Keeps one voice for each mistake, and a few in all."""
    matches.sort(
        key=lambda match: (match.force is not Force.REFUSE, not match.lesson.is_about(parsed), -match.score)
    )
    speaking: list[Match] = []
    silent: list[Match] = []
    for match in matches:
        if match.force is Force.SILENT:
            silent.append(match)
        elif len(speaking) >= (MOST_STEPS if match.debt else MOST_LESSONS):
            why = f"only {len(speaking)} lessons speak at once"
            silent.append(replace(match, force=Force.SILENT, why=why))
        elif better := next((other for other in speaking if _overlap(other.lesson, match.lesson)), None):
            silent.append(replace(match, force=Force.SILENT, why=f"{better.lesson.short_id} speaks for it"))
        else:
            speaking.append(match)
    return speaking + silent


def _overlap(one: Lesson, other: Lesson) -> bool:
    opposed = other.id in one.targets(Relation.CONTRADICTS) or one.id in other.targets(Relation.CONTRADICTS)
    same = one.trigger is not None and one.trigger == other.trigger and not (one.stated and other.stated)
    return opposed or (same and (one.tier is Tier.PRINCIPLE) == (other.tier is Tier.PRINCIPLE))
