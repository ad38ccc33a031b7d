"""Makes a route of a plain function, whose signature says what the request must hold."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from pydantic import create_model
from starlette.routing import Route

from experience_engine.core.events import Session
from experience_engine.engine import Engine
from experience_engine.hosts.projects import find_project
from experience_engine.server import web


def operations(*functions: Callable[..., object]) -> list[Route]:
    """Serves each function at `/control/NAME`. It is given the daemon, and then the body's fields."""
    return list(map(_operation, functions))


def _operation(function: Callable[..., object]) -> Route:
    _, *parameters = signature(function, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        field.name: (field.annotation, ... if field.default is Parameter.empty else field.default)
        for field in parameters
    }
    model = create_model(function.__name__, __config__={"defer_build": True}, **fields)
    path = f"/control/{function.__name__.rstrip('_')}"
    return web.route(path, lambda daemon, body: function(daemon, **dict(body)), model)


def project_named(engine: Engine, name: str) -> str:
    """Finds the project that a person means by a folder, an id, or the last part of an id."""
    known = {lesson.project for lesson in engine.lessons} | {page.project for page in engine.history}
    if name in known:
        return name
    if Path(name).is_absolute():
        return find_project(Session("", "", name)).id
    ending = [id for id in known if id.lower().endswith(f"/{name.lower()}")]
    return ending[0] if len(ending) == 1 else name
