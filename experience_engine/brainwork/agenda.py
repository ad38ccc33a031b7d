"""Finds work for the brain, and does it a job at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from experience_engine.brainwork import know_how, wording
from experience_engine.brainwork.desk import Chore, Desk
from experience_engine.brainwork.jobs import Job, Spending, State, pause_after
from experience_engine.brainwork.vetting import Rejected
from experience_engine.core.events import DAY, HOUR, Project
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet
from experience_engine.providers.base import Brain, Schema
from experience_engine.settings import Settings

CHORES: dict[str, Chore[Any]] = {
    "wording": wording.WORDING,
    "skill": know_how.SKILL,
    "case": know_how.CASE,
}
"""The most urgent first."""
_ORPHANS_KEPT = 30 * DAY
"""For how long a finished job still counts in `stats` once its subject has gone."""

Writing = Callable[[], AbstractContextManager[float]]
"""Keeps other writers out, gives the time, and saves afterwards."""


@dataclass(frozen=True, slots=True)
class Report:
    calls_today: int
    daily_cap: int
    waiting: int
    accepted: int
    unchanged: int
    rejected: int


class Agenda:
    """One thread calls `work`. The rest is for whoever is writing to the engine."""

    def __init__(
        self,
        desk: Desk,
        jobs: RecordSet[Job],
        spending: RecordSet[Spending],
        settings: Callable[[], Settings],
        writer: str,
    ) -> None:
        self.jobs = jobs
        self._desk = desk
        self._spending = spending
        self._settings = settings
        self._account = make_id("brain", writer)
        self._looked_at: dict[str, dict[str, object]] = {}
        self._failures = 0
        self._resting_until = 0.0

    def report(self, since: float, now: float) -> Report:
        states = Counter(it.state for it in self.jobs if it.at >= since or it.state is State.WAITING)
        return Report(self._spent(now), self._settings().brain_daily_cap, *(states[it] for it in State))

    def work(self, brain: Brain, writing: Writing, now: float) -> bool:
        """Does one job, if one is due and the cap allows it. Raises `ProviderError`.

        The brain is asked, and the record_sets are searched, outside `writing`.
        """
        self._plan(writing, now)
        if now < self._resting_until or not (job := self._next(now)):
            return False
        chore = CHORES[job.chore]
        with writing() as now:
            if (subject := self._subject(job)) is None:
                self._drop(job)
                return True
            # Counted first, so that neither a failure nor a crash makes a call free.
            self._spending.put(Spending(self._account, int(now // DAY), self._spent(now) + 1))

        def ask(prompt: str, schema: Schema) -> str:
            # Told nothing new, a model would give the same answer.
            again = f"\nYour last answer was rejected, because {job.objection}." * bool(job.objection)
            reply = brain.ask(prompt + again, schema)
            self._failures = 0
            return reply

        try:
            apply = chore.consult(self._desk, subject, ask)
            with writing() as now:
                if (subject := self._subject(job)) is None:
                    self._drop(job)
                    return True
                changed = apply(subject, now)
                left = chore.record_set(self._desk).get(job.subject)
                self._keep(job.ended(changed, chore.stamp(self._desk, left), now))
        except Rejected as objection:
            with writing() as now:
                self._keep(job.rejected(str(objection), now))
        except Exception:
            self._failures += 1
            with writing() as now:
                self._resting_until = now + pause_after(self._failures)
                self._keep(job.failed(now))
            raise
        return True

    def _plan(self, writing: Writing, now: float) -> None:
        new: list[Job] = []
        for name, chore in CHORES.items():
            before = self._looked_at.get(name, {})
            records = self._looked_at[name] = {it.id: it for it in chore.record_set(self._desk)}
            changed = (it for id, it in records.items() if before.get(id) is not it)
            new += filter(None, (self._job_for(name, it, now) for it in changed))
        orphans = [
            it
            for it in self.jobs
            if it.subject not in self._looked_at.get(it.chore, ())
            if it.state is State.WAITING or now - it.at > _ORPHANS_KEPT
        ]
        if new or orphans:
            with writing():
                for job in orphans:
                    self.jobs.remove(job.id)
                for job in new:
                    if (
                        CHORES[job.chore].record_set(self._desk).get(job.subject)
                    ):  # it may just have been purged
                        self.jobs.put(job)

    def _job_for(self, name: str, record: Any, now: float) -> Job | None:
        chore, id = CHORES[name], make_id(name, record.id)
        if not (stamp := chore.stamp(self._desk, record)):
            return None
        due = now
        if old := self.jobs.get(id):
            redrawn = chore.cosmetic and old.state is State.ACCEPTED
            if stamp == old.wrote or (stamp == old.read and not redrawn):
                return None
            if chore.cosmetic:  # a task that is going on changes with each call
                due = old.due if old.state is State.WAITING and old.due else max(now, old.at + HOUR)
        return Job(id, record.project, name, record.id, stamp, now, due)

    def _next(self, now: float) -> Job | None:
        settings, spent, order = self._settings(), self._spent(now), list(CHORES)
        due = [
            it
            for it in self.jobs
            if it.due is not None and it.due <= now and it.chore in CHORES
            if spent * (1 + CHORES[it.chore].cosmetic) < settings.brain_daily_cap
        ]
        # What was excluded after it was learned is still in the store, but is not to leave it.
        allowed = {id for id in {it.project for it in due} if settings.allows(Project(id, id))}
        return min(
            (it for it in reversed(due) if it.project in allowed),
            key=lambda it: (it.failures + it.rejections, order.index(it.chore), -it.at),
            default=None,
        )

    def _subject(self, job: Job) -> Any:
        """None once it has gone or changed, as when a person has edited it."""
        chore = CHORES[job.chore]
        record = chore.record_set(self._desk).get(job.subject)
        return record if record and chore.stamp(self._desk, record) == job.read else None

    def _keep(self, job: Job) -> None:
        if self.jobs.get(job.id):  # or its project has been purged
            self.jobs.put(job)

    def _drop(self, job: Job) -> None:
        self.jobs.remove(job.id)
        self._looked_at[job.chore].pop(job.subject, None)

    def _spent(self, now: float) -> int:
        spending = self._spending.get(self._account)
        return spending.calls if spending and spending.day == now // DAY else 0
