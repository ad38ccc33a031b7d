"""Operations by which a person changes the memory."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from experience_engine import steering, views
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import Lesson, Verdict
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.hosts.projects import find_project
from experience_engine.learning.plain_bans import command_trigger
from experience_engine.learning.plain_words import triggers_in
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
    project = project and _allowed_project(daemon, project)
    trigger = _command_trigger(command, without, holding) if command else trigger
    if unless_asked:
        meant = [trigger] if trigger else triggers_in(text, daemon.engine.history.commands(project))
        trigger = _unless_asked(meant, unless_asked)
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
    trigger = _command_trigger(command, without, holding) if command else trigger
    if unless_asked:
        trigger = _unless_asked(
            [trigger] if trigger else steering.find(daemon.engine, id).triggers, unless_asked
        )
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


def _allowed_project(daemon: Daemon, name: str) -> str:
    project = project_named(daemon.engine, name)
    place = find_project(Session("", "", name)) if os.path.isabs(name) else Project(project, "")
    if not daemon.settings.allows(place, name):
        raise ExperienceError(
            f"{project} is left out by `exclude` or `team_projects`, so the rule was not kept. "
            f"Change that in {daemon.home.config_file}."
        )
    return project


def _command_trigger(line: str, without: tuple[str, ...], holding: tuple[str, ...]) -> Trigger:
    plain = command_trigger(line, without)
    return replace(plain, having=(*plain.having, *(f"text:{text}" for text in holding)))


def _unless_asked(triggers: Sequence[Trigger], words: tuple[str, ...]) -> Trigger:
    if len(triggers) != 1:
        raise ExperienceError(
            f"--unless-asked needs one trigger, and the rule has {len(triggers) or 'none'}. "
            "Give it with an option such as --command."
        )
    return replace(triggers[0], unless_asked=words)


def _steer(daemon: Daemon, change: Callable[[Engine, float], Lesson]) -> object:
    now = time.time()
    return views.summary(daemon.write(lambda engine: change(engine, now)), now)


routes = operations(remember, edit, pin, feedback, forget, restore, purge)
