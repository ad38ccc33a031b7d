"""What today's lessons would have caught in the recorded history. A page never waits for the count."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from functools import cache

from experience_engine.advice.preview import preview
from experience_engine.core.history import History, Trace, session_hash
from experience_engine.core.lessons import Claim, Lesson, Status
from experience_engine.core.triggers import StepTrigger
from experience_engine.server.daemon import Daemon

_REST = 1.0
"""For each second of work the thread sleeps this long, which leaves the interpreter to the hooks."""
_RECOUNT_AFTER = 300.0
"""New calls alone change the figures little, so they are counted again only after this many seconds."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Catch:
    """What one lesson would have caught after it was learned."""

    lesson: Lesson
    failed_calls: frozenset[Trace] = frozenset()
    breaches: int = 0
    """The calls and turns that went against a wish."""

    @property
    def count(self) -> int:
        return len(self.failed_calls) + self.breaches


@dataclass(frozen=True, slots=True, kw_only=True)
class Past:
    calls: int
    failures: int
    """The failed calls that an active lesson foresaw. Each counts once."""
    breaches: int
    breaches_if_accepted: int
    """Those of the wishes that wait for review."""
    catches: tuple[Catch, ...]
    """The most first."""


def catch_of(lesson: Lesson, history: History) -> Catch:
    """Tries a lesson on its project's calls since it was learned. A failure must be from another session."""
    has_step = any(isinstance(trigger, StepTrigger) for trigger in lesson.triggers)
    if lesson.claim is Claim.WISH or has_step:
        tried = preview(lesson.triggers, history, lesson.project, lesson.created_at)
        return Catch(lesson=lesson, breaches=tried.fired)
    teaching = {session_hash(example.session) for example in lesson.examples[:1]}
    project = "" if lesson.everywhere else lesson.project
    failed = (
        trace
        for trigger in lesson.triggers
        for trace in history.backtest(trigger, project, lesson.created_at).failed
        if trace.at > lesson.created_at and trace.session not in teaching
    )
    return Catch(lesson=lesson, failed_calls=frozenset(failed))


def past_of(catches: list[Catch], calls: int) -> Past:
    active = [catch for catch in catches if catch.lesson.status is Status.ACTIVE]
    waiting = [catch for catch in catches if catch.lesson.status is Status.PROPOSED]
    listed = sorted((catch for catch in active if catch.count), key=lambda catch: -catch.count)
    return Past(
        calls=calls,
        failures=len({trace for catch in active for trace in catch.failed_calls}),
        breaches=sum(catch.breaches for catch in active),
        breaches_if_accepted=sum(catch.breaches for catch in waiting),
        catches=tuple(listed),
    )


class LookBack:
    def __init__(self, daemon: Daemon) -> None:
        self.counts_done = 0
        self._daemon = daemon
        self._past: Past | None = None
        self._catches: dict[object, Catch] = {}
        """By `_key`, so that a change to one lesson costs one backtest."""
        self._begun = 0.0
        self._counting = threading.Lock()

    def latest(self) -> Past | None:
        """Returns the last count, if there is one, and starts another if that is out of date."""
        lessons = {_key(lesson): lesson for lesson in self._daemon.engine.lessons if _is_tried(lesson)}
        is_old = time.monotonic() - self._begun > _RECOUNT_AFTER
        is_stale = self._past is None or is_old or lessons.keys() != self._catches.keys()
        done, backlog = self._daemon.backlog
        if is_stale and done >= backlog and self._counting.acquire(blocking=False):
            threading.Thread(target=self._count, args=(lessons,), name="look back", daemon=True).start()
        return self._past

    def _count(self, lessons: dict[object, Lesson]) -> None:
        try:
            with self._daemon.reporting_faults("dashboard"):
                history = self._daemon.engine.history
                calls = sum(len(page.traces) for page in history)
                is_old = time.monotonic() - self._begun > _RECOUNT_AFTER
                if self._past is None or is_old or calls > 1.1 * self._past.calls:
                    self._catches, self._begun = {}, time.monotonic()
                known = self._catches
                self._catches = {key: known.get(key) or self._catch(one) for key, one in lessons.items()}
                self._past = past_of(list(self._catches.values()), calls)
                self.counts_done += 1
        finally:
            self._counting.release()

    def _catch(self, lesson: Lesson) -> Catch:
        began = time.thread_time()
        catch = catch_of(lesson, self._daemon.engine.history)
        time.sleep(_REST * (time.thread_time() - began))
        return catch


@cache
def look_back_of(daemon: Daemon) -> LookBack:
    return LookBack(daemon)


def _is_tried(lesson: Lesson) -> bool:
    """Leaves out the proposals that are guesses, and a last check, which fires with nothing gone wrong."""
    if any(isinstance(trigger, StepTrigger) and trigger.is_last_check for trigger in lesson.triggers):
        return False
    is_repeated = lesson.status is Status.PROPOSED and lesson.times_said > 1
    return bool(lesson.triggers) and (lesson.status is Status.ACTIVE or is_repeated)


def _key(lesson: Lesson) -> object:
    return lesson.id, lesson.status, lesson.advice, lesson.triggers
