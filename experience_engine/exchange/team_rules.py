"""Keeps the lessons that come from a team's rules file in line with it. None speaks until it is trusted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Status, make_id
from experience_engine.core.proposals import MAX_TRIGGERS, Proposal, Proposer, Result, Scope
from experience_engine.core.records import RecordSet
from experience_engine.core.redact import redact
from experience_engine.exchange.private import fix_in_words, own_words, private_part
from experience_engine.exchange.rules_file import RULES_FILE, Rule
from experience_engine.exchange.screening import fault_in, objection_to_rule
from experience_engine.learning.merging import with_triggers

FROM_THE_TEAM = f"it comes from the repository's {RULES_FILE}, and you have not trusted it yet"


@dataclass(frozen=True, slots=True, kw_only=True)
class TeamRulesRead:
    """The last good state of a project's file. Both mappings are by a rule's key."""

    id: str
    project: str
    lessons: Mapping[str, str] = field(default_factory=dict)
    """The id of the lesson that stands for each rule."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why the verifier turned a rule down."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TeamRules:
    records: RecordSet[TeamRulesRead]
    lessons: LessonIndex
    propose: Callable[[Proposal, float], Result]
    writer: str

    def last_read(self, project: str) -> TeamRulesRead:
        id = make_id(self.writer, project)
        return self.records.get(id) or TeamRulesRead(id=id, project=project)

    def waiting(self, project: str, rules: Sequence[Rule]) -> int:
        """Counts the rules that wait for trust, those that have not been proposed yet included."""
        read = self.last_read(project)
        ids = [read.lessons.get(rule.key) for rule in rules if rule.key not in read.left_out]
        known = filter(None, (self.lessons.get(id) for id in ids if id))
        return ids.count(None) + sum(lesson.status is Status.PROPOSED for lesson in known)

    def differing(self, project: Project, rules: Sequence[Rule]) -> dict[str, Rule]:
        """Returns the rules whose lessons have been changed on this machine, by the lessons' ids."""
        ids = self.last_read(project.id).lessons
        pairs = ((self.lessons.get(ids.get(rule.key, "")), rule) for rule in rules)
        return {
            lesson.id: rule for lesson, rule in pairs if lesson and not _says_the_same(lesson, rule, project)
        }

    def update(self, project: str, rules: Sequence[Rule], now: float, own: Mapping[str, str]) -> None:
        """Proposes the new rules, and retires those that are gone.

        `own` gives, by key, the lessons that the person has just exported, which need no second copy.
        """
        read, by_key = self.last_read(project), {rule.key: rule for rule in rules}
        lessons = {key: id for key, id in {**read.lessons, **own}.items() if key in by_key}
        left_out = {key: reason for key, reason in read.left_out.items() if key in by_key}
        for id in set(read.lessons.values()) - set(lessons.values()):
            self._retire(id, now)
        for key, rule in by_key.items():
            if key in lessons or key in left_out:
                continue
            lesson, reason = self._admit(project, rule, now)
            if lesson:
                lessons[key] = lesson.id
            else:
                left_out[key] = reason
        if (updated := replace(read, lessons=lessons, left_out=left_out)) != read:
            self.records.put(updated)

    def _retire(self, id: str, now: float) -> None:
        """Marks it superseded, because an archived lesson would come back by itself."""
        lesson = self.lessons.get(id)
        if lesson and lesson.file == RULES_FILE and lesson.is_live and not lesson.pinned:
            was_speaking = lesson.accepted and lesson.status is Status.ACTIVE
            self.lessons.put(replace(lesson.with_status(Status.SUPERSEDED, now), accepted=was_speaking))

    def _admit(self, project: str, rule: Rule, now: float) -> tuple[Lesson | None, str]:
        """Returns the lesson that stands for a rule, or why there is none."""
        advice = redact(rule.advice)
        if own := self._own_copy(project, rule):
            return own, ""
        proposal = Proposal(
            proposer=Proposer.UNTRUSTED,
            name="team_rules",
            claim=rule.claim,
            scope=Scope(project=project),
            advice=advice,
            triggers=rule.triggers,
            doubt=FROM_THE_TEAM,
            needs_review=True,
            stated=True,
            file=RULES_FILE,
        )
        result = self.propose(proposal, now)
        if (lesson := result.lesson) is None:
            return None, result.decision.reason
        if lesson.accepted and (lesson.advice, lesson.triggers) == (advice, rule.triggers):
            # It is back word for word, as after a change of branch.
            is_retired = lesson.status is Status.SUPERSEDED
            lesson = lesson.with_status(Status.ACTIVE, now) if is_retired else lesson
        else:
            # What the verifier holds against a trigger is for the person to weigh. The rule stays whole.
            objection = objection_to_rule(advice, rule.triggers)
            doubts = [f"it {objection}"] * bool(objection) + list(result.decision.objections)
            lesson = replace(
                with_triggers(lesson, rule.triggers), advice=advice, accepted=False, pinned=False
            )
            lesson = lesson.sent_to_review("; ".join((FROM_THE_TEAM, *doubts)), now)
        self.lessons.put(lesson)
        return lesson, ""

    def _own_copy(self, project: str, rule: Rule) -> Lesson | None:
        """Finds a rule of the person's own that says the same, word for word."""
        same = (
            lesson
            for lesson in self.lessons.wishes(project)
            if (lesson.advice, lesson.triggers) == (rule.advice, rule.triggers)
        )
        return next(
            (one for one in same if one.is_personal and one.status is Status.ACTIVE and not one.file), None
        )


def _says_the_same(lesson: Lesson, rule: Rule, project: Project) -> bool:
    """Tells whether the lesson is the rule word for word, or would be exported as it."""
    if (lesson.advice, lesson.triggers) == (redact(rule.advice), rule.triggers):
        return True
    try:
        return rule_from(replace(lesson, status=Status.ACTIVE), project).key == rule.key
    except ExperienceError:
        return False


def rule_from(lesson: Lesson, project: Project) -> Rule:
    """Makes a rule for the team of a lesson. Raises if the lesson cannot do without something personal."""
    if reason := _why_not_for_the_team(lesson, project.id):
        raise ExperienceError(f"{lesson.short_id} {reason}.")
    advice = lesson.advice_in(project.id)
    words = own_words(lesson, advice, project.root) + fix_in_words(lesson, lesson.fix)
    triggers = lesson.triggers[:MAX_TRIGGERS]
    for trigger in triggers:
        if fault := fault_in(trigger) or (
            private_part(trigger) and f"has {private_part(trigger)} in its trigger"
        ):
            raise ExperienceError(f"{lesson.short_id} {fault}. Change that with `experience edit`.")
    return Rule(advice=" ".join(words.split()), claim=lesson.claim, triggers=triggers)


def _why_not_for_the_team(lesson: Lesson, project: str) -> str:
    if not lesson.applies_in(project):
        return "belongs to another project. Export it from there"
    if lesson.status is not Status.ACTIVE:
        return f"is {lesson.status}, and only a lesson that speaks is exported"
    if lesson.machine or lesson.host:
        return f"is only about {lesson.machine or lesson.host}, so it would not hold for everybody"
    return ""
