"""Has the configured model read a history as it is replayed, so that it learns nothing from hindsight."""

from __future__ import annotations

from contextlib import nullcontext

from experience_engine.core.records import RecordSet
from experience_engine.engine import Engine
from experience_engine.providers.base import Brain
from experience_engine.reflection.batches import MOST_CHARACTERS, brief_size
from experience_engine.reflection.provider import Budget, Consultation
from experience_engine.reflection.records import Spending
from experience_engine.reflection.reflector import Waiting
from experience_engine.reflection.schedule import settled

_FIRST_BATCH = 4000
_GROWTH = 2000
_LARGEST_BATCH = int(0.8 * MOST_CHARACTERS)


class ReplayedModel:
    """Asks between sessions. A project's first batches are small, because most of its rules are new then."""

    def __init__(self, engine: Engine, brain: Brain) -> None:
        self._reflector = engine.reflector
        self._brain = brain
        self._budget = _RunBudget(RecordSet(), lambda: engine.settings, writer="")
        self._batches: dict[str, int] = {}

    def before_session(self, project: str, now: float) -> None:
        while True:
            waiting = settled(self._reflector.waiting(project, self._brain.name), now)
            enough = min(_FIRST_BATCH + _GROWTH * self._batches.get(project, 0), _LARGEST_BATCH)
            if sum(map(brief_size, waiting.episodes)) < enough:
                return
            self._ask(waiting, now)

    def finish(self, now: float) -> None:
        for project in self._reflector.projects():
            while waiting := self._reflector.waiting(project, self._brain.name):
                self._ask(waiting, now)

    def _ask(self, waiting: Waiting, now: float) -> None:
        self._batches[waiting.project] = self._batches.get(waiting.project, 0) + 1
        consultation = Consultation(self._reflector, self._brain, self._budget, lambda: nullcontext(now))
        consultation.ask(self._reflector.request(waiting))


class _RunBudget(Budget):
    """The caps hold for the whole replay, however many days its history spans."""

    def spent(self, now: float) -> Spending:
        return super().spent(0.0)
