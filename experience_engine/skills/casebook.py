"""Follows sessions task by task, and keeps the cases and skills in line with what happens in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Message, Session, Speaker
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Detector, Lesson, Mistake, Status, make_id
from experience_engine.core.records import RecordSet
from experience_engine.skills import drafts, extraction, offers
from experience_engine.skills.cases import case_of, corrected
from experience_engine.skills.deliveries import Deliveries
from experience_engine.skills.drafts import Draft
from experience_engine.skills.likeness import Cases, Meaning, cluster_for, no_meaning
from experience_engine.skills.records import APART, DELIVERED, NO_CLUSTER, WAITING, Case, Skill

MOST_DRAFTS = 200
MOST_CASES = 2000
"""In one project. Beyond it the oldest go, except those that a skill rests on."""
QUIET = 10.0
"""Seconds without a call after which an agent's words are taken for its answer."""
GOING_ON = 15 * 60.0
"""For how long after its last step a session's cases are not offered."""


class Casebook:
    """`observe` does the least that it can. Clustering waits for `settle`."""

    def __init__(
        self,
        cases: Cases,
        skills: RecordSet[Skill],
        drafts: RecordSet[Draft],
        lessons: LessonIndex,
        deliveries: Deliveries,
    ) -> None:
        self.cases = cases
        self.skills = skills
        self.drafts = drafts
        self.deliveries = deliveries
        self._lessons = lessons
        self._now = 0.0

    def observe(self, session: Session, project: str, step: Message | ParsedCall) -> None:
        draft, every_call = self.drafts.get(drafts.key_of(session)), session.host == DELIVERED
        if isinstance(step, ParsedCall):
            draft = draft and drafts.with_call(draft, step, every_call)
        elif step.speaker is Speaker.AGENT:
            draft = draft and drafts.with_words(draft, step)
        elif not (draft and drafts.continues(draft, step)):
            if draft:
                self.file(replace(draft, said="", filed=False) if step.interrupts else draft)
            draft = drafts.begin(session, project, step, draft, every_call)
        elif draft.said and drafts.THANKS.search(step.text):
            draft = replace(draft, thanked=True)
        if draft:
            self.drafts.put(draft)

    def note(self, session: Session, mistake: Mistake) -> None:
        """Takes what the detectors have found as evidence about a task."""
        if not (draft := self.drafts.get(drafts.key_of(session))):
            return
        if mistake.lesson and mistake.lesson not in draft.lessons:
            draft = replace(draft, lessons=(*draft.lessons[-9:], mistake.lesson))
        if mistake.detector is Detector.REVERT:
            draft = replace(draft, reverts=draft.reverts + 1)
        elif mistake.detector is Detector.USER_CORRECTION and (case := self.cases.get(draft.previous)):
            self.cases.put(corrected(case))
            self._redraw([case.cluster])
            draft = replace(draft, previous="")
        self.drafts.put(draft)

    def file(self, draft: Draft) -> Case | None:
        """A task that goes on after all is filed again, under the same id."""
        if draft.filed:
            return None
        self.drafts.put(replace(draft, filed=True))
        if case := case_of(draft):
            old = self.cases.get(case.id)
            unplaced = WAITING if draft.session.startswith(f"{DELIVERED}:") else ""
            self.cases.put(replace(case, cluster=APART if old and old.cluster == APART else unplaced))
            self._redraw([old.cluster] if old else [])
        return case

    def settle(self, now: float) -> None:
        """Files the tasks that have ended, places new cases, and redraws the skills that are out of date."""
        self._now = now
        for draft in self.drafts:
            if not draft.filed and draft.said and now - draft.at >= QUIET:
                self.file(draft)
        if len(self.drafts) > MOST_DRAFTS:
            # The last to have come may be of an old transcript that is still being read.
            earlier = [it for it in list(self.drafts)[: -MOST_DRAFTS // 4] if not self._awaits_more(it)]
            for draft in sorted(earlier, key=lambda it: (it.at, it.id))[: -MOST_DRAFTS // 2]:
                self.file(draft)
                self.drafts.remove(draft.id)
        self.place(self.cases.of_cluster(""))
        self._redraw([it.id for it in self.skills if not all(map(self._still_said, it.lessons))])

    def place(self, cases: Iterable[Case], meaning: Meaning = no_meaning) -> None:
        """Passes over those that have been placed or erased in the meantime."""
        touched = []
        for case in filter(None, (self.cases.get(it.id) for it in cases)):
            if case.cluster not in ("", WAITING):
                continue
            cluster = cluster_for(case, self.cases, meaning) or make_id("cluster", case.id)
            self.cases.put(replace(case, cluster=cluster))
            touched.append(cluster)
        self._redraw(touched)

    def offer(self, prompt: str, project: str) -> tuple[str, str] | None:
        return offers.offer(prompt, project, self.cases, self.skills, self._is_going_on)

    def evolve(self, kept_for: float) -> None:
        """Lets go of old cases that no skill rests on, and links the skills to lessons learned since."""
        doomed: set[str] = set()
        for project in {it.project for it in self.cases}:
            # Age counts from the project's latest case, so that a project at rest loses nothing.
            own = sorted(self.cases.of_project(project), key=lambda it: (-it.at, it.id))
            latest = min(own[0].at, self._now or own[0].at)
            old = (it for rank, it in enumerate(own) if rank >= MOST_CASES or latest - it.at > kept_for)
            doomed.update(it.id for it in old if not self.skills.get(it.cluster))
        self.erase(lambda id, project, session: id in doomed)
        self._redraw([it.id for it in self.skills])

    def erase(self, doomed: Callable[[str, str, str], bool], *, for_good: bool = False) -> None:
        """Removes cases, by id, project and session, with their drafts and their share in any skill.

        `for_good` keeps the hashes of their messages, so that sending those again does not bring them back.
        """
        gone = [it for it in self.cases if doomed(it.id, it.project, it.session)]
        quoted = {(it.project, it.session, it.request) for it in gone}
        for draft in self.drafts:
            if doomed(draft.case, draft.project, draft.session):
                self.drafts.remove(draft.id)
            elif (draft.project, draft.session, draft.earlier) in quoted:
                self.drafts.put(replace(draft, earlier=""))
        for sent in self.deliveries:
            if not any(doomed(id, sent.project, sent.session) for id in sent.cases or ("",)):
                continue
            left = tuple(id for id in sent.cases if not doomed(id, sent.project, sent.session))
            if left or for_good:
                self.deliveries.put(replace(sent, cases=left, unanswered=()))
            else:
                self.deliveries.remove(sent.id)
        for case in gone:
            self.cases.remove(case.id)
        for case in self.cases if gone else ():
            if (case.project, case.session, case.earlier) in quoted:
                self.cases.put(replace(case, intent=case.request, earlier=""))
        self._redraw(it.cluster for it in gone)

    def erase_lessons(self, lessons: list[Lesson]) -> None:
        """After a purge: the cases of the sessions that taught or confirmed a lesson may quote it."""
        sessions = {it.session for lesson in lessons for it in lesson.examples}
        sessions |= {it.session for lesson in lessons for it in lesson.evidence}
        self.erase(lambda id, project, session: session in sessions)
        self._redraw([it.id for it in self.skills])

    def forget(self, skill: Skill) -> None:
        """Its cases stay, but yield no skill again."""
        for case in self.cases.of_cluster(skill.id):
            self.cases.put(replace(case, cluster=APART))
        self.skills.remove(skill.id)

    def _awaits_more(self, draft: Draft) -> bool:
        """Part of a task that was accepted through the API cannot be read again, as a transcript can."""
        return not draft.filed and bool(self.deliveries.of_session(draft.project, draft.session))

    def _is_going_on(self, session: str) -> bool:
        return any(it.session == session and self._now - it.at < GOING_ON for it in self.drafts)

    def _still_said(self, quoted: tuple[str, str]) -> bool:
        lesson = self._lessons.get(quoted[0])
        return bool(lesson and lesson.status is Status.ACTIVE and lesson.advice == quoted[1])

    def _redraw(self, clusters: Iterable[str]) -> None:
        for cluster in dict.fromkeys(clusters):
            if cluster in NO_CLUSTER:
                continue
            old, new = self.skills.get(cluster), extraction.extract(cluster, self.cases, self._lessons)
            if old and new and old.drawn_as == new.drawn_as:
                new = replace(new, name=old.name, description=old.description)
            if new and (twin := extraction.twin_of(new, list(self.skills))):
                self._merge(new, twin)
            elif new is None:
                self.skills.remove(cluster)
            elif new != old:
                self.skills.put(new)

    def _merge(self, new: Skill, twin: str) -> None:
        """The older of the two keeps its id, which a person may know."""
        other = self.skills.get(twin)
        kept, gone = (new.id, twin) if other and new.created_at < other.created_at else (twin, new.id)
        for case in self.cases.of_cluster(gone):
            self.cases.put(replace(case, cluster=kept))
        self.skills.remove(gone)
        self._redraw([kept])
