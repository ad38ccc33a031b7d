"""Which lessons a call draws, and with what force. It records nothing, so `check` can ask it too."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from experience_engine.advice import notes
from experience_engine.advice.ranking import SPEAKS_FROM, Term, rank, total
from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.lesson_index import UNTRIGGERED, LessonIndex
from experience_engine.core.lessons import TRUSTED_AT, Detector, Lesson, Relation, Status, Tier, Verdict

MOST_LESSONS = 3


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


@dataclass(frozen=True, slots=True)
class Matcher:
    lessons: LessonIndex
    guard: Callable[[], bool]
    exists: Callable[[str], bool]

    def before(self, parsed: ParsedCall, project: str, now: float) -> list[Match]:
        """Every lesson that fires: those that speak, best first, and then the silent ones."""
        fired = [it for it in self.lessons.under(parsed.keys, project) if it.fires_on(parsed)]
        fired += notes.at_call(self.lessons.under([UNTRIGGERED], project), parsed)
        if not fired:
            return []
        # A lesson that speaks brings up the principle behind it.
        behind = [it for lesson in fired if lesson.status is Status.ACTIVE for it in self._principles(lesson)]
        unique = {it.id: it for it in (*fired, *behind) if it.status is not Status.FORGOTTEN}
        return _chosen([self._match(lesson, parsed, project, now) for lesson in unique.values()], parsed)

    def after(self, parsed: ParsedCall, project: str, now: float, host: str) -> Match | None:
        """What fixed this error last time. A lesson whose trigger is unproven still knows that."""
        known = [
            Match(lesson, terms := rank(lesson, now), total(terms), Force.ADVICE, "it explains this error")
            for lesson in self.lessons.under(parsed.keys, project)
            if lesson.error and lesson.error.fires_on(parsed) and lesson.advice_in(project)
            if lesson.status not in (Status.FORGOTTEN, Status.SUPERSEDED) and _is_apt(lesson, parsed)
            if lesson.speaks_to(host) and not lesson.was_called_wrong
        ]
        return max(known, key=lambda it: (bool(it.lesson.fix), it.score), default=None)

    def is_outdated(self, lesson: Lesson, root: str) -> bool:
        """Whether the path that it says is missing has come to exist."""
        missing = lesson.trigger.missing_path if lesson.trigger else ""
        return bool(missing) and self.exists(posixpath.join(root, missing))

    def _principles(self, lesson: Lesson) -> list[Lesson]:
        pointing = self.lessons.pointing_at(lesson.id)
        return [it for it in pointing if lesson.id in it.targets(Relation.GENERALIZES)]

    def _match(self, lesson: Lesson, parsed: ParsedCall, project: str, now: float) -> Match:
        terms = rank(lesson, now, {code.language(path) for path in parsed.edits})
        score = total(terms)
        if lesson.was_called_wrong:
            force, why = Force.SILENT, "you said that it was wrong"
        elif lesson.status is not Status.ACTIVE:
            force, why = Force.SILENT, f"it is {'unproven' if lesson.is_live else lesson.status}"
        elif score < SPEAKS_FROM:
            force, why = Force.SILENT, f"its score is under {SPEAKS_FROM}"
        elif not lesson.advice_in(project):
            force, why = Force.SILENT, "it has nothing to say outside its project"
        elif self.is_outdated(lesson, parsed.root):
            force, why = Force.SILENT, "the path exists now"
        elif reason := self._only_advises(lesson, parsed, project):
            force, why = Force.ADVICE, reason
        else:
            force, why = Force.REFUSE, "you pinned it" if lesson.pinned else "it has been confirmed enough"
        return Match(lesson, terms, score, force, why)

    def _only_advises(self, lesson: Lesson, parsed: ParsedCall, project: str) -> str:
        """Why it may not refuse this call; empty if it may."""
        imported = lesson.detector is Detector.IMPORT
        if not lesson.fires_on(parsed):
            return "it is related to the call, but no trigger of its own fires"
        if not lesson.pinned:
            if imported and len(lesson.times(Verdict.CONFIRMED)) < TRUSTED_AT:
                return f"an import may refuse after {TRUSTED_AT} confirmations here"
            if not imported and lesson.project != project:
                return "it was learned in another project"
            if lesson.tier is Tier.LESSON:
                return f"a lesson may refuse after {TRUSTED_AT} confirmations, or when pinned"
            if not imported and not self._has_gone_wrong(lesson, parsed):
                return "this kind of case has not been seen to go wrong"
        if not (parsed.changes_something or lesson.slow):
            return "the call is quick and changes nothing"
        return "" if self.guard() else "`guard` is off"

    def _has_gone_wrong(self, lesson: Lesson, parsed: ParsedCall) -> bool:
        if lesson.tier is not Tier.PRINCIPLE:
            return lesson.is_about(parsed)
        sources = filter(None, map(self.lessons.get, lesson.targets(Relation.GENERALIZES)))
        return any(source.is_about(parsed) for source in sources)


def _is_apt(lesson: Lesson, parsed: ParsedCall) -> bool:
    """Many calls fail in the same words. They mean the same if they name the fault or the call is alike."""
    assert parsed.failure
    return bool(parsed.failure.named or not lesson.trigger or lesson.trigger.fires_on(parsed))


def _chosen(matches: list[Match], parsed: ParsedCall) -> list[Match]:
    """One voice for each mistake, and a few in all."""
    matches.sort(key=lambda it: (it.force is not Force.REFUSE, not it.lesson.is_about(parsed), -it.score))
    speaking: list[Match] = []
    silent: list[Match] = []
    for match in matches:
        if match.force is Force.SILENT:
            silent.append(match)
        elif better := next((it for it in speaking if _overlap(it.lesson, match.lesson)), None):
            silent.append(replace(match, force=Force.SILENT, why=f"{better.lesson.short_id} speaks for it"))
        elif len(speaking) == MOST_LESSONS:
            silent.append(
                replace(match, force=Force.SILENT, why=f"only {MOST_LESSONS} lessons speak at once")
            )
        else:
            speaking.append(match)
    return speaking + silent


def _overlap(one: Lesson, other: Lesson) -> bool:
    opposed = other.id in one.targets(Relation.CONTRADICTS) or one.id in other.targets(Relation.CONTRADICTS)
    same = one.trigger is not None and one.trigger == other.trigger and not (one.stated and other.stated)
    return opposed or (same and (one.tier is Tier.PRINCIPLE) == (other.tier is Tier.PRINCIPLE))
