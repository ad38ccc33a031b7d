"""Cases and skills over HTTP, as clients of the EverOS agent-memory API expect them."""

from __future__ import annotations

import time
import uuid
from datetime import UTC, datetime
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from experience_engine.core.errors import ExperienceError
from experience_engine.providers import ProviderError
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.memories import finding, writes
from experience_engine.server.memories.bodies import Add, Delete, Flush, Get, Search, Task
from experience_engine.server.memories.placing import place_waiting
from experience_engine.skills.records import WAITING
from experience_engine.storage.errors import StoreError

_LARGEST_BODY = 16 * 2**20


def _add(daemon: Daemon, body: Add) -> Response:
    delivery = daemon.write(lambda engine: writes.accept(engine, body, time.time()))
    if not body.async_mode:
        place_waiting(daemon, body.user_id)
    extracted = any(map(daemon.engine.cases.get, delivery.cases))
    data = {
        "request_id": delivery.id,
        "task_id": delivery.id,
        "message_count": len(body.messages),
        "status": "extracted" if extracted else "accumulated",
        "message": "The messages are part of a case." if extracted else "The messages make no case so far.",
    }
    return web.reply({"data": data}, 202 if body.async_mode else 200)


def _flush(daemon: Daemon, body: Flush) -> object:
    extracted = daemon.write(lambda engine: writes.flush(engine, body))
    place_waiting(daemon, body.user_id)
    data = {
        "request_id": uuid.uuid4().hex,
        "status": "extracted" if extracted else "no_extraction",
        "message": "The latest task is a case." if extracted else "There is no goal-directed work to keep.",
    }
    return {"data": data}


def _search(daemon: Daemon, body: Search) -> object:
    return {"data": finding.search(daemon.engine, body)}


def _get(daemon: Daemon, body: Get) -> object:
    return {"data": finding.get(daemon.engine, body)}


def _delete(daemon: Daemon, body: Delete) -> Response:
    daemon.write(lambda engine: writes.erase(engine, body))
    return Response(status_code=204)


def _task(daemon: Daemon, body: Task) -> object:
    engine = daemon.engine
    if not (delivery := engine.casebook.deliveries.get(body.id)):
        raise HTTPException(404, "No task has that id. It may have been deleted, or have expired.")
    waiting = any(case.cluster == WAITING for case in filter(None, map(engine.cases.get, delivery.cases)))
    return {"data": {"task_id": body.id, "status": "processing" if waiting else "success"}}


async def _failure(request: Request, error: Exception) -> Response:
    """Answers in this API's own shape of error, in which bad input is 422."""
    if isinstance(error, HTTPException):
        status, message = 422 if error.status_code == 400 else error.status_code, error.detail
    else:
        status, message = 503 if isinstance(error, StoreError | ProviderError) else 422, str(error)
    body = {
        "code": "HTTP_ERROR" if status < 500 else "SYSTEM_ERROR",
        "message": message,
        "request_id": uuid.uuid4().hex,
        "timestamp": datetime.now(UTC).isoformat(),
        "path": request.url.path,
    }
    return web.reply(body, status)


_route = partial(web.route, errors={HTTPException: _failure, ExperienceError: _failure})

routes = [
    _route("/api/v1/memories/agent", _add, Add, limit=_LARGEST_BODY),
    _route("/api/v1/memories/agent/flush", _flush, Flush),
    _route("/api/v1/memories/search", _search, Search),
    _route("/api/v1/memories/get", _get, Get),
    _route("/api/v1/memories/delete", _delete, Delete),
    _route("/api/v1/tasks/{id}", _task, Task, method="GET"),
]
