"""Makes a route of a plain function, whose signature says what the request must hold."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from pydantic import create_model
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine.core.events import Session
from experience_engine.engine import Engine
from experience_engine.hosts.projects import find_project
from experience_engine.server import web


def operations(*functions: Callable[..., object]) -> list[Route]:
    return list(map(_operation, functions))


def _operation(function: Callable[..., object]) -> Route:
    """The function is given the daemon and then the body's fields, on a thread of its own."""

    async def run(request: Request) -> Response:
        arguments = dict(await web.body(request, model))
        return await run_in_threadpool(lambda: web.reply(function(web.daemon(request), **arguments)))

    _, *parameters = signature(function, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        it.name: (it.annotation, ... if it.default is Parameter.empty else it.default) for it in parameters
    }
    model = create_model(function.__name__, __config__={"defer_build": True}, **fields)
    return Route(f"/control/{function.__name__.rstrip('_')}", run, methods=["POST"])


def project_named(engine: Engine, name: str) -> str:
    """The project that a person means by a folder, an id, or the last part of an id."""
    known = {lesson.project for lesson in engine.lessons} | {page.project for page in engine.history}
    if name in known:
        return name
    if Path(name).is_absolute():
        return find_project(Session("", "", name)).id
    ending = [id for id in known if id.lower().endswith(f"/{name.lower()}")]
    return ending[0] if len(ending) == 1 else name
