"""The buttons of a lesson's page. Each answers with what is true of the lesson afterwards."""

from __future__ import annotations

import json
import time
from collections.abc import Callable

from starlette.routing import Route

from experience_engine import steering
from experience_engine.advice.explaining import effect
from experience_engine.core.lessons import Lesson, Relation, Status, Verdict
from experience_engine.engine import Engine
from experience_engine.exchange.principles import share
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard.pages import LessonForm, Reply, action, fragment
from experience_engine.server.dashboard.rendering import system

Change = Callable[[Engine, str, float], object]


def what_happens(lesson: Lesson, daemon: Daemon) -> str:
    """Says when the lesson speaks from now on, or that it does not."""
    if lesson.status is not Status.ACTIVE:
        sources = " The lessons behind it speak for themselves." * bool(lesson.targets(Relation.GENERALIZES))
        return f"Agents do not hear it while it is {lesson.status}.{sources}"
    if daemon.is_paused:
        return "Agents hear nothing until you run `experience resume`."
    conditions = ", or ".join(trigger.describe() for trigger in lesson.triggers[:2])
    when = f"It speaks on {conditions}{', and more' * (len(lesson.triggers) > 2)}. " if conditions else ""
    return when + effect(lesson, daemon.settings) + _limits(lesson)


def _limits(lesson: Lesson) -> str:
    host = f" for {lesson.host.capitalize()}" * bool(lesson.host)
    machine = f" on {system(lesson.machine)}" * bool(lesson.machine)
    return f" This holds only{host}{machine}." if host or machine else ""


def _button(name: str, change: Change, done: str) -> Route:
    def act(daemon: Daemon, form: LessonForm) -> Reply:
        def apply(engine: Engine) -> Lesson:
            id = steering.find(engine, form.id, form.version).id
            change(engine, id, time.time())
            return steering.find(engine, id)

        lesson = daemon.write(apply)
        return {"message": f"{done} {what_happens(lesson, daemon)}", "version": steering.version_of(lesson)}

    return action(name, LessonForm, act)


def _pinning(pinned: bool) -> Change:
    return lambda engine, id, now: steering.pin(engine, id, pinned, now)


def _judging(verdict: Verdict) -> Change:
    return lambda engine, id, now: steering.feedback(engine, id, verdict, now)


def _share(daemon: Daemon, form: LessonForm) -> Reply:
    shared = share(steering.find(daemon.engine, form.id), daemon.home.user, time.time())
    return fragment(daemon, "share.html", {"text": json.dumps(shared, indent=2), "id": form.id})


routes = [
    _button("pin", _pinning(True), "Pinned."),
    _button("unpin", _pinning(False), "Unpinned."),
    _button("archive", steering.archive, "Archived."),
    _button("forget", steering.forget, "Forgotten."),
    _button("restore", steering.restore, "Restored."),
    _button("right", _judging(Verdict.CONFIRMED), "Marked as right."),
    _button("wrong", _judging(Verdict.REFUTED), "Marked as wrong."),
    _button("accept", steering.accept, "Accepted."),
    _button("reject", steering.reject, "Rejected."),
    _button("reopen", steering.reopen, "It waits for review again."),
    action("share", LessonForm, _share),
]
