"""Operations by which a person changes the memory."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace

from experience_engine import steering, views
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import Lesson, Verdict
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.hosts.projects import find_project
from experience_engine.learning.plain_words import command_trigger
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon


def remember(
    daemon: Daemon,
    text: str,
    project: str = "",
    command: str = "",
    trigger: Trigger | None = None,
    without: tuple[str, ...] = (),
    holding: tuple[str, ...] = (),
    unless_asked: tuple[str, ...] = (),
) -> object:
    trigger = _spelled_out(command, trigger, without, holding, unless_asked)
    if project:
        given, project = project, project_named(daemon.engine, project)
        place = find_project(Session("", "", given)) if os.path.isabs(given) else Project(project, "")
        if not daemon.settings.allows(place, given):
            raise ExperienceError(
                f"{project} is left out by `exclude` or `team_projects`, so the rule was not kept. "
                f"Change that in {daemon.home.config_file}."
            )
    return _steer(daemon, lambda engine, now: steering.remember(engine, text, project, trigger, now))


def edit(
    daemon: Daemon,
    id: str,
    advice: str | None = None,
    command: str = "",
    trigger: Trigger | None = None,
    without: tuple[str, ...] = (),
    holding: tuple[str, ...] = (),
    unless_asked: tuple[str, ...] = (),
) -> object:
    trigger = _spelled_out(command, trigger, without, holding, unless_asked)
    return _steer(daemon, lambda engine, now: steering.edit(engine, id, advice, trigger, now))


def pin(daemon: Daemon, id: str, pinned: bool = True) -> object:
    return _steer(daemon, lambda engine, now: steering.pin(engine, id, pinned, now))


def feedback(daemon: Daemon, id: str, verdict: Verdict) -> object:
    return _steer(daemon, lambda engine, now: steering.feedback(engine, id, verdict, now))


def forget(daemon: Daemon, id: str) -> object:
    return _steer(daemon, lambda engine, now: steering.forget(engine, id, now))


def restore(daemon: Daemon, id: str) -> object:
    found = daemon.write(lambda engine: steering.restore(engine, id, time.time()))
    return {"lesson": views.summary(found, time.time())} if isinstance(found, Lesson) else {"move": found}


def purge(daemon: Daemon, id: str = "", project: str = "") -> object:
    if id:
        return daemon.write(lambda engine: steering.purge(engine, id))
    return daemon.write(lambda engine: steering.purge_project(engine, project_named(engine, project)))


def _spelled_out(
    command: str,
    trigger: Trigger | None,
    without: tuple[str, ...],
    holding: tuple[str, ...],
    unless_asked: tuple[str, ...],
) -> Trigger | None:
    if command:
        plain = command_trigger(command, without)
        trigger = replace(plain, having=(*plain.having, *(f"text:{text}" for text in holding)))
    return replace(trigger, unless_asked=unless_asked) if trigger and unless_asked else trigger


def _steer(daemon: Daemon, change: Callable[[Engine, float], Lesson]) -> object:
    now = time.time()
    return views.summary(daemon.write(lambda engine: change(engine, now)), now)


routes = operations(remember, edit, pin, feedback, forget, restore, purge)
