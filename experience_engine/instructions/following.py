"""Keeps the lessons that come from instruction files in line with those files."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Detector, Lesson, Status, make_id
from experience_engine.core.proposals import Proposal, Proposer, Result
from experience_engine.core.records import RecordSet
from experience_engine.core.redact import redact
from experience_engine.core.triggers import Trigger
from experience_engine.instructions import files
from experience_engine.instructions.proposing import proposal_by_model, proposal_for
from experience_engine.instructions.sentences import Rule, read_instructions

MOST_WATCHED = 16
"""The files of this many projects, those last in use, are watched for changes."""


@dataclass(frozen=True, slots=True)
class RulesRead:
    """The rules of a project's files, or of the user's, that have been proposed. None is proposed twice."""

    id: str
    project: str
    lessons: Mapping[str, str] = field(default_factory=dict)
    """For the hash of each rule, the id of its lesson; empty if the verifier turned it down."""
    untriggered: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For the hash of each rule whose words name no trigger, the rule and its file. A model may write one."""


class InstructionFiles:
    def __init__(
        self,
        read: RecordSet[RulesRead],
        lessons: LessonIndex,
        history: History,
        propose: Callable[[Proposal, float], Result],
        allows: Callable[[Project], bool],
        writer: str,
    ) -> None:
        self._read = read
        self._lessons = lessons
        self._history = history
        self._propose = propose
        self._allows = allows
        self._writer = writer
        self._visited: dict[str, str] = {}
        """The checkout in which each project has been used since the last look."""
        self._watched: dict[str, str] = {}
        self._stamps: dict[str, object] = {}
        self._faults: dict[str, str] = {}

    def visit(self, project: Project) -> None:
        """Notes that a project is in use. Any thread may call it."""
        self._visited[project.id] = project.root

    def stop_watching(self) -> None:
        """Leaves each project alone until it is next used, so that a purged one stays empty."""
        self._visited.clear()
        self._watched.clear()

    def follow(self, now: float, env: Mapping[str, str], *, with_users: bool = True) -> None:
        """Reads the files that have changed. Raises for one that cannot be read, whose rules then stay."""
        for project in list(self._visited):
            root = self._visited.pop(project)
            if os.path.isdir(root):
                self._watched.pop(project, None)
                self._watched[project] = root
        if with_users:
            self._look("", files.user_files(env), now)
        for project, root in self._watched.items():
            if os.path.isdir(root) and self._allows(Project(project, root)):
                self._look(project, files.project_files(root, env), now)
        for project in list(self._watched)[:-MOST_WATCHED]:
            del self._watched[project]
            self._stamps.pop(project, None)
            self._faults.pop(project, None)
        if self._faults:
            raise ExperienceError(" ".join(self._faults.values()))

    def _look(self, project: str, found: files.Files, now: float) -> None:
        stamps = files.stamps(found)
        # Each new day of use may have shown which command "the linter" is.
        state = stamps, self._history.days(project)[-1:]
        if self._stamps.get(project) == state:
            return
        self._stamps[project] = state
        self._faults.pop(project, None)
        try:
            texts = {name: files.read(found[name]) for name in stamps}
        except ExperienceError as fault:
            self._faults[project] = str(fault)
        else:
            self._update(project, texts, now)

    def _update(self, project: str, texts: Mapping[str, str], now: float) -> None:
        id = make_id(self._writer, project)
        record = self._read.get(id) or RulesRead(id, project)
        known = record.lessons
        parsed = {name: read_instructions(text) for name, text in texts.items()}
        rules = {
            _key(rule, project): (rule, name) for name in reversed(parsed) for rule in parsed[name].rules
        }
        current = {key: lesson for key, lesson in known.items() if key in rules}
        # Before the new rules are proposed, so that a reworded rule is not taken for its old self.
        for lesson_id in set(known.values()) - set(current.values()):
            self._retire(lesson_id, now)
        spelled_out = [line for instructions in parsed.values() for line in instructions.commands]
        commands = [*self._history.commands(project), *spelled_out] if rules else []
        fresh = {key: found for key, found in rules.items() if key not in current}
        updated = self._with_rules(RulesRead(id, project, current), fresh, commands, now)
        if updated != record:
            self._read.put(updated)

    def _with_rules(
        self, record: RulesRead, rules: Mapping[str, tuple[Rule, str]], commands: Sequence[str], now: float
    ) -> RulesRead:
        lessons, untriggered = dict(record.lessons), {}
        for key, (rule, name) in rules.items():
            if proposal := proposal_for(rule, name, record.project, commands):
                lessons[key] = self._admit(proposal, now)
            else:
                untriggered[key] = (redact(rule.text), name)
        return replace(record, lessons=lessons, untriggered=untriggered)

    def untriggered(self) -> list[Lesson]:
        """Returns the rules that have no trigger, each as the lesson that it would be. None is stored."""
        return [
            Lesson(
                id=make_id(record.id, key),
                project=record.project,
                detector=Detector.IMPORT,
                claim=Claim.WISH,
                created_at=0.0,
                question="",
                advice=rule,
                file=name,
            )
            for record in self._read
            if record.id == make_id(self._writer, record.project)
            for key, (rule, name) in record.untriggered.items()
        ]

    def give_triggers(self, rule: Lesson, triggers: Sequence[Trigger], now: float) -> Lesson | None:
        """Proposes one of the `untriggered` rules. From then on it follows its file like any other."""
        record = self._read.get(make_id(self._writer, rule.project))
        proposal = proposal_by_model(triggers, rule.advice, rule.file, rule.project)
        if record is None or proposal is None:
            return None
        left = {key: text for key, text in record.untriggered.items() if make_id(record.id, key) != rule.id}
        admitted = {key: self._admit(proposal, now) for key in record.untriggered if key not in left}
        self._read.put(replace(record, lessons={**record.lessons, **admitted}, untriggered=left))
        return next(map(self._lessons.get, admitted.values()), None)

    def _retire(self, lesson_id: str, now: float) -> None:
        lesson = self._lessons.get(lesson_id)
        if lesson and lesson.file and lesson.is_live and not lesson.pinned:
            is_wanted = lesson.accepted and lesson.status is Status.ACTIVE
            self._lessons.put(replace(lesson.with_status(Status.ARCHIVED, now), accepted=is_wanted))

    def _admit(self, proposal: Proposal, now: float) -> str:
        """Returns the id of the lesson that stands for the rule."""
        alike = [
            lesson
            for lesson in self._lessons.under([proposal.triggers[0].key], proposal.scope.project)
            if lesson.triggers == proposal.triggers
        ]
        if covering := next((lesson for lesson in alike if _stands_in(lesson, proposal)), None):
            return covering.id
        if accepted := next((lesson for lesson in alike if _was_accepted(lesson, proposal)), None):
            self._lessons.put(_reworded(accepted, proposal).with_status(Status.ACTIVE, now))
            return accepted.id
        lesson = self._propose(proposal, now).lesson
        if lesson and lesson.file and lesson.status is Status.ARCHIVED:
            self._lessons.put(_brought_back(lesson, proposal, now))
        return lesson.id if lesson else ""


def _stands_in(lesson: Lesson, proposal: Proposal) -> bool:
    """Tells whether the rule is known already, or has been turned down by the person."""
    is_same_scope = lesson.project == proposal.scope.project
    is_settled = lesson.status in (Status.ACTIVE, Status.FORGOTTEN)
    return is_same_scope and (is_settled or (lesson.is_live and bool(lesson.file)))


def _key(rule: Rule, project: str) -> str:
    """A rule of the user's own file is judged anew when what stands around it changes."""
    around = () if project else (*rule.titles, *rule.remarks)
    return make_id(*(text.lower().rstrip(".!") for text in (rule.text, *around)))


def _was_accepted(lesson: Lesson, proposal: Proposal) -> bool:
    """Tells whether the person had accepted it when it left its file, by an edit or a change of branch."""
    has_left = bool(lesson.file) and lesson.status is Status.ARCHIVED
    return has_left and lesson.accepted and lesson.project == proposal.scope.project


def _reworded(lesson: Lesson, proposal: Proposal) -> Lesson:
    """A repository's new words have not been reviewed, so its rule keeps those that were accepted."""
    if lesson.project:
        return replace(lesson, file=proposal.file)
    return replace(lesson, file=proposal.file, advice=proposal.advice, portable_advice=proposal.advice)


def _brought_back(lesson: Lesson, proposal: Proposal, now: float) -> Lesson:
    if proposal.proposer is Proposer.PERSON:
        return lesson.with_status(Status.ACTIVE, now)
    return lesson.sent_to_review(proposal.doubt, now)
