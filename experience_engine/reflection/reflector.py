"""Knows what waits for a model, makes the next request of it, and takes the answer. It calls no model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass

from experience_engine.core.episodes import Episode, Episodes
from experience_engine.core.events import Project
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Status, make_id
from experience_engine.core.records import RecordSet
from experience_engine.learning.learner import Learner
from experience_engine.reflection import permissions
from experience_engine.reflection.answers import UnusableAnswerError, read_answer
from experience_engine.reflection.applying import Applier, Outcome, RuleFiles
from experience_engine.reflection.batches import in_time_order, next_batch
from experience_engine.reflection.records import Reflection
from experience_engine.reflection.requests import Request, first_request, repeated_request, second_request
from experience_engine.settings import Settings
from experience_engine.skills.records import Skill, Standing

_MOST_JUDGED = 25
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Waiting:
    """What no model has seen of one project, oldest first."""

    project: str
    episodes: list[Episode]
    lessons: list[Lesson]
    skills: list[Skill]

    def __len__(self) -> int:
        return len(self.episodes) + len(self.lessons) + len(self.skills)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reflector:
    reflections: RecordSet[Reflection]
    episodes: Episodes
    lessons: LessonIndex
    skills: RecordSet[Skill]
    history: History
    learner: Learner
    files: RuleFiles
    settings: Callable[[], Settings]

    def projects(self) -> list[str]:
        """Those that may be sent. What was excluded after it was learned is in the store, and stays there."""
        known = {
            record.project
            for records in (self.episodes, self.lessons, self.files.untriggered())
            for record in records
        }
        return sorted(filter(self._may_send, known))

    def waiting(self, project: str, model: str = "", besides: Set[str] = frozenset()) -> Waiting:
        if not self._may_send(project):
            return Waiting(project, [], [], [])
        done = set(besides)
        for past in self.reflections:
            if past.project == project and (past.is_usable or past.model == model):
                done.update(past.subjects)
        episodes = (one for one in self.episodes.of_project(project) if one.id not in done)
        lessons = [*self._listed(project), *self.files.untriggered()]
        lessons = [one for one in lessons if one.id not in done and _needs_model(one, project)]
        skills = [
            one for one in self.skills if one.project == project and one.id not in done and _is_unnamed(one)
        ]
        return Waiting(
            project,
            in_time_order(filter(self._is_in_bounds, episodes)),
            sorted(lessons, key=lambda lesson: (lesson.created_at, lesson.advice)),
            sorted(skills, key=lambda skill: (skill.created_at, skill.name)),
        )

    def request(self, waiting: Waiting) -> Request:
        """The next request for what waits. It changes nothing."""
        project, batch = waiting.project, next_batch(waiting.episodes)
        # A draft is judged with the episodes that it came from, or after them.
        left = waiting.episodes[len(batch.episodes) :]
        to_judge = [one for one in waiting.lessons if not left or one.created_at < left[0].at][:_MOST_JUDGED]
        unjudged = {lesson.id for lesson in waiting.lessons}
        skills = waiting.skills[:_MOST_NAMED]
        return first_request(
            project,
            batch,
            known=[one for one in self._listed(project) if one.id not in unjudged and _is_worth_listing(one)],
            to_judge=to_judge,
            skills=skills,
            commands=list(self.history.commands(project)),
            subjects=[
                *(one.id for one in batch.episodes),
                *(one.id for one in to_judge),
                *(one.id for one in skills),
            ],
        )

    def preview(self, project: str, model: str = "") -> Iterator[Request]:
        """The requests that would be made if no answer changed anything."""
        planned: set[str] = set()
        while waiting := self.waiting(project, model, planned):
            request = self.request(waiting)
            planned.update(request.subjects)
            yield request

    def take(self, request: Request, reply: str, model: str, now: float) -> tuple[Outcome, Request | None]:
        """Applies an answer. Returns what came of it, and the second try if one is called for."""
        if not self.is_current(request):
            return Outcome(fault="what it is about has been erased or excluded since"), None
        try:
            outcome = Applier(request, self.learner, self.lessons, self.skills, self.files).apply(
                read_answer(reply), now
            )
        except UnusableAnswerError as error:
            outcome = Outcome(rejected=1, fault=str(error))
        self.reflections.put(
            Reflection(
                id=make_id(request.project, model, request.prompt, *request.subjects),
                project=request.project,
                at=now,
                model=model,
                subjects=request.subjects,
                is_usable=not outcome.fault,
                accepted=len(outcome.changes),
                rejected=outcome.rejected,
            )
        )
        if request.is_second_try or not (outcome.fault or outcome.objections):
            return outcome, None
        if outcome.fault:
            return outcome, repeated_request(request, outcome.fault)
        return outcome, second_request(request, outcome.objections)

    def drop_before(self, limit: float) -> None:
        """Lets go of old requests, once nothing that they dealt with could be sent again."""
        kept = (self.episodes, self.lessons, self.skills, self.files.untriggered())
        alive = {record.id for records in kept for record in records}
        for past in self.reflections:
            if past.at < limit and alive.isdisjoint(past.subjects):
                self.reflections.remove(past.id)

    def _listed(self, project: str) -> list[Lesson]:
        return [one for one in self.lessons if one.is_live and one.project in (project, "")]

    def _may_send(self, project: str) -> bool:
        return not project or self.settings().allows(Project(project, project))

    def _is_in_bounds(self, episode: Episode) -> bool:
        settings = self.settings()
        places = (place for part in episode.parts if part.call for place in (part.root, *part.call.places))
        return not (settings.exclude and settings.excludes(places))

    def is_current(self, request: Request) -> bool:
        """Tells whether nothing that a request shows has been erased or excluded since it was made."""
        cited = (shown.episode for shown in request.excerpts.shown.values())
        are_kept = all(self.episodes.get(episode.id) and self._is_in_bounds(episode) for episode in cited)
        return are_kept and self._may_send(request.project)

    def is_answered(self, request: Request) -> bool:
        """Tells whether some model has dealt with any of a request's subjects since it was made."""
        subjects = set(request.subjects)
        return any(past.is_usable and not subjects.isdisjoint(past.subjects) for past in self.reflections)


def _needs_model(lesson: Lesson, project: str) -> bool:
    return permissions.is_draft(lesson, project) or permissions.lacks_triggers(lesson, project)


def _is_worth_listing(lesson: Lesson) -> bool:
    """A draft that a model has seen and left waiting is not shown again."""
    return lesson.status is Status.ACTIVE or permissions.was_turned_down(lesson)


def _is_unnamed(skill: Skill) -> bool:
    return skill.standing is Standing.VALIDATED and not skill.renamed
