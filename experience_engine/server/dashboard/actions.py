"""What a page's forms do. Each answers with a `message`, a place to `go`, or `html` to show."""

from __future__ import annotations

import json
import posixpath
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.routing import Route

from experience_engine import steering
from experience_engine.advice import wording
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Call, CallKind, Change, Project
from experience_engine.core.lessons import Lesson, Verdict
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.exchange.principles import share
from experience_engine.learning.plain_words import command_trigger
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard import access
from experience_engine.server.dashboard.pages import labels_in
from experience_engine.server.dashboard.rendering import BASE, count, render

M = TypeVar("M", bound=BaseModel)
Reply = dict[str, str]

_MOST_PREVIEWED = 50


class _Form(BaseModel, defer_build=True):
    pass


class _One(_Form):
    id: str


class _Edit(_One):
    advice: str
    command: str = ""
    trigger: str = ""


class _Rule(_Form):
    advice: str
    project: str = ""
    command: str = ""


class _Trial(_Form):
    project: str = ""
    kind: Literal["command", "edit"]
    command: str = Field("", max_length=20_000)
    path: str = Field("", max_length=1000)
    text: str = Field("", max_length=200_000)


def _action(name: str, model: type[M], act: Callable[[Daemon, M], Reply]) -> Route:
    return web.route(f"/do/{name}", act, model, guard=access.require_key)


def _steer(name: str, change: Callable[[Engine, str, float], object], message: str) -> Route:
    def act(daemon: Daemon, form: _One) -> Reply:
        daemon.write(lambda engine: change(engine, form.id, time.time()))
        return {"message": message}

    return _action(name, _One, act)


def _edit(daemon: Daemon, form: _Edit) -> Reply:
    trigger = command_trigger(form.command) if form.command.strip() else _parsed(form.trigger)

    def change(engine: Engine) -> Lesson:
        # A trigger that is given anew wakes a silent lesson, which rewording it must not.
        new = None if trigger == steering.find(engine, form.id).trigger else trigger
        return steering.edit(engine, form.id, form.advice, new, time.time())

    daemon.write(change)
    return {"message": "Saved. Agents hear it this way from now on."}


def _parsed(trigger: str) -> Trigger | None:
    if not trigger.strip():
        return None
    try:
        parsed = TypeAdapter[Trigger](Trigger).validate_json(trigger)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = "".join(f"{it}: " for it in first["loc"][1:])
        raise ExperienceError(f"The trigger cannot be read. {where}{first['msg']}.") from None
    # Passing over a misspelt field would leave a trigger that fires on more than was meant.
    if unknown := json.loads(trigger).keys() - (known := asdict(parsed)).keys():
        raise ExperienceError(f"A trigger has no field {min(unknown)!r}. Use these: {', '.join(known)}.")
    return parsed


def _remember(daemon: Daemon, form: _Rule) -> Reply:
    trigger = command_trigger(form.command) if form.command.strip() else None
    rule = daemon.write(
        lambda engine: steering.remember(engine, form.advice, form.project, trigger, time.time())
    )
    return {"message": "The rule is added.", "go": f"{BASE}/lessons/{rule.id}"}


def _share(daemon: Daemon, form: _One) -> Reply:
    shared = share(steering.find(daemon.engine, form.id), daemon.home.user, time.time())
    return {"html": render("share.html", {"text": json.dumps(shared, indent=2)})}


def _preview(daemon: Daemon, form: _Form) -> Reply:
    moves = daemon.evolve(dry_run=True)
    context = {"moves": moves[:_MOST_PREVIEWED], "total": len(moves), "labels": labels_in(daemon.engine)}
    return {"html": render("preview.html", context | {"daemon": daemon})}


def _evolve(daemon: Daemon, form: _Form) -> Reply:
    return {"message": f"Evolved, with {count(len(daemon.evolve()), 'change')}."}


def _undo(engine: Engine, id: str, now: float) -> object:
    return engine.evolver.undo(engine.evolver.moves.find(id, "change"), now)


def _try(daemon: Daemon, form: _Trial) -> Reply:
    # A project that is known by its remote has no one folder, so any name serves as its root.
    now, root = time.time(), posixpath.join("/", form.project or "project")
    if form.kind == "command" and form.command.strip():
        call = Call("", now, CallKind.SHELL, "Bash", root, form.command)
    elif form.kind == "edit" and form.path.strip():
        change = Change(posixpath.join(root, form.path.strip()), "", form.text)
        call = Call("", now, CallKind.EDIT, "Edit", root, changes=(change,))
    else:
        raise ExperienceError("Type a command first." if form.kind == "command" else "Name the file first.")
    matches = daemon.engine.check(call, Project(form.project, root), now)
    told = [(it, wording.spoken(it, form.project)) for it in matches]
    return {"html": render("trial.html", {"told": told})}


routes = [
    _steer("pin", lambda it, id, now: steering.pin(it, id, True, now), "Pinned. It may refuse a call once."),
    _steer("unpin", lambda it, id, now: steering.pin(it, id, False, now), "Unpinned."),
    _steer("archive", steering.archive, "Archived. It comes back if the mistake does."),
    _steer("forget", steering.forget, "Forgotten. It will not be learned again from the same history."),
    _steer("restore", steering.restore, "Restored."),
    _steer(
        "right", lambda it, id, now: steering.feedback(it, id, Verdict.CONFIRMED, now), "Marked as right."
    ),
    _steer("wrong", lambda it, id, now: steering.feedback(it, id, Verdict.REFUTED, now), "Marked as wrong."),
    _steer("undo", _undo, "Undone. The next run will not do it again on the same evidence."),
    _action("edit", _Edit, _edit),
    _action("remember", _Rule, _remember),
    _action("share", _One, _share),
    _action("preview", _Form, _preview),
    _action("evolve", _Form, _evolve),
    _action("try", _Trial, _try),
]
