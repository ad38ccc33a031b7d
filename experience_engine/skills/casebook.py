"""Follows sessions task by task, and keeps the cases and skills in line with what happens in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.clocks import age
from experience_engine.core.dictation import Dictation, Origins
from experience_engine.core.events import Message, Session, Speaker
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Detector, Lesson, Mistake, Status, make_id
from experience_engine.core.records import RecordSet
from experience_engine.skills import extraction, offers, open_tasks
from experience_engine.skills.cases import case_of, corrected
from experience_engine.skills.clusters import Cases, Meaning, cluster_for, no_meaning
from experience_engine.skills.deliveries import Deliveries
from experience_engine.skills.open_tasks import OpenTask
from experience_engine.skills.records import APART, DELIVERED, NO_CLUSTER, WAITING, Case, Skill

MOST_OPEN_TASKS = 200
MOST_CASES = 2000
"""In one project. Beyond it the oldest go, except those that a skill rests on."""
QUIET = 10.0
"""Seconds without a call after which an agent's words are taken for its answer."""
GOING_ON = 15 * 60.0
"""For how long after its last step a session's cases are not offered."""


class Casebook:
    """Holds the open tasks, cases and skills. `observe` does the least that it can; `settle` clusters."""

    def __init__(
        self,
        cases: Cases,
        skills: RecordSet[Skill],
        open_tasks: RecordSet[OpenTask],
        lessons: LessonIndex,
        deliveries: Deliveries,
    ) -> None:
        self.cases = cases
        self.skills = skills
        self.open_tasks = open_tasks
        self.deliveries = deliveries
        self._lessons = lessons
        self._now = 0.0

    def origins_of(self, session: Session) -> Origins | None:
        """Where the session's words came from, as last saved with its open task."""
        # A subagent's task is in its parent's words, which what the parent read may have dictated.
        tasks = (self.open_tasks.get(open_tasks.key_of(one)) for one in (session, replace(session, agent="")))
        return next((task.origins for task in tasks if task), None)

    def observe(self, session: Session, project: str, step: Message | ParsedCall) -> None:
        task, every_call = self.open_tasks.get(open_tasks.key_of(session)), session.host == DELIVERED
        dictation = Dictation(task.origins if task else self.origins_of(session))
        dictated = dictation.observe(step)
        if isinstance(step, ParsedCall):
            task = task and open_tasks.with_call(task, step, every_call, bool(dictated))
        elif step.speaker is Speaker.AGENT:
            task = task and open_tasks.with_words(task, step)
        else:
            task = self._with_request(task, session, project, step)
        if task:
            if task.origins is not dictation.origins:
                task = task.copy()
                task.origins = dictation.origins
            self.open_tasks.put(task)

    def _with_request(
        self, task: OpenTask | None, session: Session, project: str, message: Message
    ) -> OpenTask:
        if task and open_tasks.continues(task, message):
            return (
                replace(task, thanked=True) if task.said and open_tasks.THANKS.search(message.text) else task
            )
        if task:
            self.file(replace(task, said="", filed=False) if message.interrupts else task)
        return open_tasks.begin(session, project, message, task, session.host == DELIVERED)

    def note(self, session: Session, mistake: Mistake) -> None:
        """Takes what the detectors have found as evidence about a task."""
        if not (task := self.open_tasks.get(open_tasks.key_of(session))):
            return
        if mistake.lesson and mistake.lesson not in task.lessons:
            task = replace(task, lessons=(*task.lessons[-9:], mistake.lesson))
        if mistake.detector is Detector.REVERT:
            task = replace(task, reverts=task.reverts + 1)
        elif mistake.detector is Detector.USER_CORRECTION and (case := self.cases.get(task.previous)):
            self.cases.put(corrected(case))
            self._extract_again([case.cluster])
            task = replace(task, previous="")
        self.open_tasks.put(task)

    def file(self, task: OpenTask) -> Case | None:
        """Makes the task's case. One that goes on after all is filed again, under the same id."""
        if task.filed:
            return None
        self.open_tasks.put(replace(task, filed=True))
        if case := case_of(task):
            old = self.cases.get(case.id)
            unplaced = WAITING if task.session.startswith(f"{DELIVERED}:") else ""
            self.cases.put(replace(case, cluster=APART if old and old.cluster == APART else unplaced))
            self._extract_again([old.cluster] if old else [])
        return case

    def settle(self, now: float) -> None:
        """Files the tasks that have ended, places new cases, and updates the skills that are out of date."""
        self._now = now
        for task in self.open_tasks:
            if not task.filed and task.said and age(task.at, now) >= QUIET:
                self.file(task)
        if len(self.open_tasks) > MOST_OPEN_TASKS:
            # The last to have come may be of an old transcript that is still being read.
            earlier = [
                task for task in list(self.open_tasks)[: -MOST_OPEN_TASKS // 4] if not self._awaits_more(task)
            ]
            for task in sorted(earlier, key=lambda task: (task.at, task.id))[: -MOST_OPEN_TASKS // 2]:
                self.file(task)
                self.open_tasks.remove(task.id)
        self.place(self.cases.of_cluster(""))
        self._extract_again(
            [skill.id for skill in self.skills if not all(map(self._still_said, skill.lessons))]
        )

    def place(self, cases: Iterable[Case], meaning: Meaning = no_meaning) -> None:
        """Puts cases into clusters, passing over those that have been placed or erased in the meantime."""
        touched = []
        for case in filter(None, (self.cases.get(given.id) for given in cases)):
            if case.cluster not in ("", WAITING):
                continue
            cluster = cluster_for(case, self.cases, meaning) or make_id("cluster", case.id)
            self.cases.put(replace(case, cluster=cluster))
            touched.append(cluster)
        self._extract_again(touched)

    def offer(self, prompt: str, project: str) -> tuple[str, str] | None:
        return offers.offer(prompt, project, self.cases, self.skills, self._is_going_on)

    def evolve(self, kept_for: float) -> None:
        """Lets go of old cases that no skill rests on, and links the skills to lessons learned since."""
        doomed: set[str] = set()
        for project in {case.project for case in self.cases}:
            # Age counts from the project's latest case, so that a project at rest loses nothing.
            own = sorted(self.cases.of_project(project), key=lambda case: (-case.at, case.id))
            latest = min(own[0].at, self._now or own[0].at)
            old = (case for rank, case in enumerate(own) if rank >= MOST_CASES or latest - case.at > kept_for)
            doomed.update(case.id for case in old if not self.skills.get(case.cluster))
        self.erase(lambda id, project, session: id in doomed)
        self._extract_again([skill.id for skill in self.skills])

    def erase(self, doomed: Callable[[str, str, str], bool], *, for_good: bool = False) -> None:
        """Removes cases, by id, project and session, with their open_tasks and their share in any skill.

        `for_good` keeps the hashes of their messages, so that sending those again does not bring them back.
        """
        gone = [case for case in self.cases if doomed(case.id, case.project, case.session)]
        quoted = {(case.project, case.session, case.request) for case in gone}
        for task in self.open_tasks:
            if doomed(task.case, task.project, task.session):
                self.open_tasks.remove(task.id)
            elif (task.project, task.session, task.earlier) in quoted:
                self.open_tasks.put(replace(task, earlier=""))
        self._erase_deliveries(doomed, for_good)
        for case in gone:
            self.cases.remove(case.id)
        for case in self.cases if gone else ():
            if (case.project, case.session, case.earlier) in quoted:
                self.cases.put(replace(case, intent=case.request, earlier=""))
        self._extract_again(case.cluster for case in gone)

    def _erase_deliveries(self, doomed: Callable[[str, str, str], bool], for_good: bool) -> None:
        for sent in self.deliveries:
            if not any(doomed(id, sent.project, sent.session) for id in sent.cases or ("",)):
                continue
            left = tuple(id for id in sent.cases if not doomed(id, sent.project, sent.session))
            if left or for_good:
                self.deliveries.put(replace(sent, cases=left, unanswered=()))
            else:
                self.deliveries.remove(sent.id)

    def erase_lessons(self, lessons: list[Lesson]) -> None:
        """Erases the cases of the sessions that taught or confirmed purged lessons, which they may quote."""
        sessions = {example.session for lesson in lessons for example in lesson.examples}
        sessions |= {sighting.session for lesson in lessons for sighting in lesson.evidence}
        self.erase(lambda id, project, session: session in sessions)
        self._extract_again([skill.id for skill in self.skills])

    def rename(self, skill: Skill, name: str, description: str = "") -> Skill:
        """Gives a skill a name, and perhaps a description, that later cases do not change."""
        renamed = replace(skill, name=name, description=description or skill.description, renamed=True)
        self.skills.put(renamed)
        return renamed

    def forget(self, skill: Skill) -> None:
        """Deletes a skill. Its cases stay, but yield no skill again."""
        for case in self.cases.of_cluster(skill.id):
            self.cases.put(replace(case, cluster=APART))
        self.skills.remove(skill.id)

    def _awaits_more(self, task: OpenTask) -> bool:
        """Part of a task that was accepted through the API cannot be read again, as a transcript can."""
        return not task.filed and bool(self.deliveries.of_session(task.project, task.session))

    def _is_going_on(self, session: str) -> bool:
        return any(task.session == session and self._now - task.at < GOING_ON for task in self.open_tasks)

    def _still_said(self, quoted: tuple[str, str]) -> bool:
        lesson = self._lessons.get(quoted[0])
        return bool(lesson and lesson.status is Status.ACTIVE and lesson.advice == quoted[1])

    def _extract_again(self, clusters: Iterable[str]) -> None:
        for cluster in dict.fromkeys(clusters):
            if cluster in NO_CLUSTER:
                continue
            old = self.skills.get(cluster)
            new = extraction.extract(cluster, self.cases, self._lessons, known=old is not None)
            if old and new and (old.renamed or old.drawn_as == new.drawn_as):
                new = replace(new, name=old.name, description=old.description, renamed=old.renamed)
            if new and (twin := extraction.twin_of(new, list(self.skills))):
                self._merge(new, twin)
            elif new is None:
                self.skills.remove(cluster)
            elif new != old:
                self.skills.put(new)

    def _merge(self, new: Skill, twin: str) -> None:
        """Merges two skills. The older keeps its id, which a person may know."""
        other = self.skills.get(twin)
        kept, gone = (new.id, twin) if other and new.created_at < other.created_at else (twin, new.id)
        for case in self.cases.of_cluster(gone):
            self.cases.put(replace(case, cluster=kept))
        lost = self.skills.get(gone)
        self.skills.remove(gone)
        self._extract_again([kept])
        if lost and lost.renamed and (merged := self.skills.get(kept)) and not merged.renamed:
            self.rename(merged, lost.name, lost.description)
