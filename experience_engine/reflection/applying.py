"""Takes each item of an answer to the verifier, and collects the objections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson
from experience_engine.core.proposals import Ruling
from experience_engine.core.records import RecordSet
from experience_engine.core.redact import redact
from experience_engine.core.triggers import Trigger
from experience_engine.core.words import stems
from experience_engine.learning.learner import Learner
from experience_engine.reflection import permissions, vetting
from experience_engine.reflection.answers import Drop, Entry, Item, Lift, Merge, New, SkillName, Update
from experience_engine.reflection.proposing import NotAllowedError, Proposing, RefusedError
from experience_engine.reflection.requests import Objection, Request
from experience_engine.skills.records import Skill

_LONGEST_NAME = 60
_LONGEST_DESCRIPTION = 240


class RuleFiles(Protocol):
    """The instruction files, whose rules become lessons once they have a trigger."""

    def untriggered(self) -> list[Lesson]: ...

    def give_triggers(self, rule: Lesson, triggers: Sequence[Trigger], now: float) -> Lesson | None: ...


@dataclass(slots=True)
class Outcome:
    """What came of one answer."""

    changes: list[str] = field(default_factory=list)
    """Each in a line, for the person."""
    rejected: int = 0
    objections: list[Objection] = field(default_factory=list)
    """Those that the model may be able to meet."""
    fault: str = ""
    """Why nothing of the answer could be used."""


class Applier:
    def __init__(
        self,
        request: Request,
        learner: Learner,
        lessons: LessonIndex,
        skills: RecordSet[Skill],
        files: RuleFiles,
    ) -> None:
        self._request = request
        self._learner = learner
        self._lessons = lessons
        self._skills = skills
        self._files = files
        self._proposing = Proposing(request, lessons)
        self._vouched = vetting.vouched_in(request)
        self._foreign = vetting.foreign_in(request)

    def apply(self, entries: list[Entry], now: float) -> Outcome:
        outcome = Outcome()
        for entry in entries:
            try:
                if entry.item is None:
                    raise RefusedError(entry.fault)
                outcome.changes.append(self._apply(entry.item, now))
            except NotAllowedError:
                outcome.rejected += 1
            except RefusedError as refusal:
                outcome.rejected += 1
                outcome.objections.append(Objection(entry.section, entry.written, str(refusal)))
        return outcome

    def _apply(self, item: Item, now: float) -> str:
        if isinstance(item, SkillName):
            return self._name_skill(item)
        if isinstance(item, Drop | Lift):
            lesson = self._proposing.lesson(item.lesson)
            decision = self._learner.propose(self._proposing.proposal(item), now).decision
            if decision.ruling is not Ruling.ACTIVE:
                raise RefusedError(decision.reason)
            return _line("Dropped" if isinstance(item, Drop) else "Lifted", lesson)
        triggers = () if isinstance(item, Merge) else item.triggers
        if fault := vetting.fault_in(item.advice, triggers, self._vouched, self._foreign):
            raise RefusedError(fault)
        if isinstance(item, Update) and item.triggers and (rule := self._rule_without_triggers(item.lesson)):
            return self._give_triggers(rule, item, now)
        return self._propose(item, triggers, now)

    def _propose(self, item: New | Update | Merge, triggers: Sequence[Trigger], now: float) -> str:
        """What the verifier doubts is not kept for review: a model's guesses would bury the person's own."""
        proposal = self._proposing.proposal(item)
        decision = self._learner.verifier.verify(proposal)
        has_lost_triggers = bool(triggers) and not decision.triggers and not self._request.is_second_try
        if decision.ruling is not Ruling.ACTIVE or has_lost_triggers:
            raise RefusedError(decision.reason or "; ".join(decision.objections))
        result = self._learner.propose(proposal, now)
        if result.lesson is None:
            raise NotAllowedError(result.decision.reason)
        verb = "Merged" if isinstance(item, Merge) else "Learned" if result.is_new else "Updated"
        return _line(verb, result.lesson)

    def _rule_without_triggers(self, number: str) -> Lesson | None:
        listed = self._request.lessons.get(number)
        if listed is None:
            return None
        unstored = (rule for rule in self._files.untriggered() if rule.id == listed.id)
        rule = self._lessons.get(listed.id) or next(unstored, None)
        return rule if rule and permissions.lacks_triggers(rule, self._request.project) else None

    def _give_triggers(self, rule: Lesson, item: Update, now: float) -> str:
        decision = self._learner.verify_triggers(rule, item.triggers)
        if not decision.triggers:
            raise RefusedError(decision.reason or "; ".join(decision.objections))
        if self._lessons.get(rule.id):
            self._learner.give_triggers(rule, decision.triggers, now)
            return _line("Gave triggers to", rule)
        lesson = self._files.give_triggers(rule, decision.triggers, now)
        if lesson is None:
            raise NotAllowedError("a rule from a file needs a trigger that fires only on a breach")
        return _line("Gave triggers to", lesson)

    def _name_skill(self, item: SkillName) -> str:
        listed = self._request.skills.get(item.skill)
        skill = self._skills.get(listed.id) if listed else None
        if skill is None or skill.renamed:
            raise NotAllowedError(f"{item.skill} is not a skill to name")
        name, description = (" ".join(redact(text).split()) for text in (item.name, item.description))
        own = " ".join((skill.name, skill.description, *skill.steps))
        fits = len(name) <= _LONGEST_NAME and len(description) <= _LONGEST_DESCRIPTION
        is_on_topic = not stems(f"{name} {description}").isdisjoint(stems(own))
        if not (fits and is_on_topic) or vetting.fault_in(f"{name}. {description}", (), own, description):
            raise NotAllowedError("the name does not fit the skill")
        self._skills.put(replace(skill, name=name, description=description, renamed=True))
        return f"Named a skill: {name}"


def _line(verb: str, lesson: Lesson) -> str:
    return f"{verb} {lesson.short_id}: {lesson.advice}"
