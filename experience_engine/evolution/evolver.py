"""Runs the steps, keeps their log, and undoes what the user disagrees with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from experience_engine.advice.briefing import briefing
from experience_engine.core.clocks import age, is_ahead
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.history import History
from experience_engine.core.lesson_index import PROMOTABLE, LessonIndex
from experience_engine.core.lessons import Lesson, Mistake, Status, make_id
from experience_engine.core.moves import Action, Move, Moves, Prior
from experience_engine.core.records import RecordSet
from experience_engine.evolution.plan import Plan
from experience_engine.evolution.principles import absorb, abstract, release
from experience_engine.evolution.tiers import (
    archive,
    demote,
    expire,
    promote,
    promoted,
    promotion_reason,
    redate,
)
from experience_engine.learning.merging import with_triggers

if TYPE_CHECKING:
    from experience_engine.providers.base import Vectors

PERIOD = 7 * DAY

STEPS = (redate, release, absorb, abstract, promote, demote, archive, expire)


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    at: float
    project: str = ""


@dataclass(frozen=True, slots=True)
class Evolver:
    lessons: LessonIndex
    mistakes: RecordSet[Mistake]
    history: History
    moves: Moves
    runs: RecordSet[Run]

    @property
    def last_run(self) -> float:
        return max((run.at for run in self.runs), default=0.0)

    def is_due(self, now: float) -> bool:
        return age(self.last_run, now) >= PERIOD

    def plan(
        self,
        now: float,
        meanings: Mapping[str, Vectors],
        strategies: Sequence[str],
        pause: Callable[[], None] = lambda: None,
    ) -> Plan:
        """Changes nothing."""
        lessons = {lesson.id: lesson for lesson in self.lessons}
        projects = {lesson.project for lesson in lessons.values()}
        briefed = {one.id for project in projects for one in briefing(self.lessons, project, now)[1]}
        plan = Plan(now, lessons, list(self.mistakes), self.history, briefed, meanings, pause)
        for step in STEPS:
            pause()
            step(plan)
        for reference in strategies:
            from experience_engine.evolution.custom import apply_strategy

            apply_strategy(reference, plan)
        return plan

    def apply(self, plan: Plan) -> None:
        for lesson in plan.lessons.values():
            self.lessons.put(lesson)
        for id in plan.expired:
            self.mistakes.remove(id)
        for move in plan.moves:
            self.moves.put(move)
        for run in self.runs:
            if is_ahead(run.at, plan.now):
                self.runs.remove(run.id)
        self.runs.put(Run(make_id(repr(plan.now)), plan.now))

    def promote_due(self, now: float) -> None:
        """Makes a reflex of each lesson that has just had its third confirmation."""
        for lesson in self.lessons.in_any_project(PROMOTABLE):
            self.moves.change(self.lessons, Action.PROMOTE, promotion_reason(lesson), now, promoted(lesson))

    def undo(self, move: Move, now: float) -> Move:
        """Evidence from before the undoing no longer counts, so the next run does not do it again."""
        if move.undone:
            raise ExperienceError("That change has already been undone.")
        if move.action is Action.EXPIRE:
            raise ExperienceError(
                "Expired mistakes are gone. The lessons that they taught keep the evidence."
            )
        for prior in move.before:
            if (lesson := self.lessons.get(prior.id)) and lesson.status is not Status.FORGOTTEN:
                self.lessons.put(replace(_undone(lesson, move.action, prior, now), used_at=now))
        if move.action is Action.ABSTRACT and (principle := self.lessons.get(move.lesson)):
            self.lessons.put(principle.with_status(Status.FORGOTTEN, now))
        self.moves.put(undone := replace(move, undone=True))
        return undone


def _undone(lesson: Lesson, action: Action, prior: Prior, now: float) -> Lesson:
    """Puts back what the move changed, and keeps what has been changed since."""
    if action in (Action.PROMOTE, Action.DEMOTE):
        return replace(lesson, tier=prior.tier, tier_since=now)
    if action is Action.REWORD:
        return replace(lesson, advice=prior.advice, trigger=prior.trigger)
    # A person's rule keeps its triggers, unless it had none until a model wrote them.
    if action in (Action.RETRIGGER, Action.ABSORB) and not (lesson.is_personal and prior.trigger):
        lesson = with_triggers(lesson, (prior.trigger, *prior.more_triggers) if prior.trigger else ())
    if action is Action.RETRIGGER:
        return lesson
    return replace(lesson.with_status(prior.status, now), tier_since=now)
