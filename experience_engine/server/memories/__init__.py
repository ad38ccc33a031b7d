"""Cases and skills over HTTP, as clients of the EverOS agent-memory API expect them."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine.core.errors import ExperienceError
from experience_engine.providers import ProviderError
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.memories import finding, writes
from experience_engine.server.memories.asks import Add, Body, Delete, Flush, Get, Search
from experience_engine.server.memories.placing import place_waiting
from experience_engine.skills.records import WAITING
from experience_engine.storage.errors import StoreError

A = TypeVar("A", bound=Body)

_LARGEST_BODY = 16 * 2**20


def _add(daemon: Daemon, ask: Add) -> Response:
    delivery = daemon.write(lambda engine: writes.accept(engine, ask, time.time()))
    if not ask.async_mode:
        place_waiting(daemon, ask.user_id)
    extracted = any(map(daemon.engine.cases.get, delivery.cases))
    data = {
        "request_id": delivery.id,
        "task_id": delivery.id,
        "message_count": len(ask.messages),
        "status": "extracted" if extracted else "accumulated",
        "message": "The messages are part of a case." if extracted else "The messages make no case so far.",
    }
    return web.reply({"data": data}, 202 if ask.async_mode else 200)


def _flush(daemon: Daemon, ask: Flush) -> Response:
    extracted = daemon.write(lambda engine: writes.flush(engine, ask))
    place_waiting(daemon, ask.user_id)
    data = {
        "request_id": uuid.uuid4().hex,
        "status": "extracted" if extracted else "no_extraction",
        "message": "The latest task is a case." if extracted else "There is no goal-directed work to keep.",
    }
    return web.reply({"data": data})


def _search(daemon: Daemon, ask: Search) -> Response:
    return web.reply({"data": finding.search(daemon.engine, ask)})


def _get(daemon: Daemon, ask: Get) -> Response:
    return web.reply({"data": finding.get(daemon.engine, ask)})


def _delete(daemon: Daemon, ask: Delete) -> Response:
    daemon.write(lambda engine: writes.erase(engine, ask))
    return Response(status_code=204)


async def _task(request: Request) -> Response:
    engine, id = web.engine(request), request.path_params["id"]
    if not (delivery := engine.casebook.deliveries.get(id)):
        return _failure(request, 404, "No task has that id. It may have been deleted, or have expired.")
    waiting = any(it.cluster == WAITING for it in filter(None, map(engine.cases.get, delivery.cases)))
    return web.reply({"data": {"task_id": id, "status": "processing" if waiting else "success"}})


def _post(path: str, model: type[A], work: Callable[[Daemon, A], Response]) -> Route:
    async def answer(request: Request) -> Response:
        try:
            ask = await web.body(request, model, _LARGEST_BODY if model is Add else web.MAX_BODY)
            return await run_in_threadpool(work, web.daemon(request), ask)
        except HTTPException as error:
            return _failure(request, 422 if error.status_code == 400 else error.status_code, error.detail)
        except ExperienceError as error:
            return _failure(
                request, 503 if isinstance(error, StoreError | ProviderError) else 422, str(error)
            )

    return Route(f"/api/v1/memories/{path}", answer, methods=["POST"])


def _failure(request: Request, status: int, message: str) -> Response:
    body = {
        "code": "HTTP_ERROR" if status < 500 else "SYSTEM_ERROR",
        "message": message,
        "request_id": uuid.uuid4().hex,
        "timestamp": datetime.now(UTC).isoformat(),
        "path": request.url.path,
    }
    return web.reply(body, status)


routes = [
    _post("agent", Add, _add),
    _post("agent/flush", Flush, _flush),
    _post("search", Search, _search),
    _post("get", Get, _get),
    _post("delete", Delete, _delete),
    Route("/api/v1/tasks/{id}", _task),
]
