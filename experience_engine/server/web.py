"""Makes routes of plain functions: the input is checked, the work runs on a thread, and the reply is JSON."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pydantic_core
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

if TYPE_CHECKING:
    from experience_engine.engine import Engine
    from experience_engine.server.daemon import Daemon

MAX_BODY = 1024 * 1024

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
ErrorHandler = Callable[[Request, Exception], Awaitable[Response]]


def route(
    path: str,
    handler: Callable[..., object],
    model: type[BaseModel] | None = None,
    *,
    method: Literal["GET", "POST"] = "POST",
    limit: int = MAX_BODY,
    guard: Callable[[Request], object] | None = None,
    errors: Mapping[type[Exception], ErrorHandler] | None = None,
) -> Route:
    """Makes a route that calls `handler(daemon, body)`, or with no `model`, `handler(daemon)`.

    The body is the request's JSON, or for a GET its query and path parameters, validated by `model`.
    A handler with a parameter named `request` gets that too. It returns a `Response`, or data for JSON.
    `guard` runs before the body is read, and raises to refuse. `errors` replaces the usual error replies.
    """
    takes_request = "request" in signature(handler).parameters

    def respond(request: Request, *validated: BaseModel) -> Response:
        result = handler(daemon(request), *validated, **({"request": request} if takes_request else {}))
        return result if isinstance(result, Response) else reply(result)

    async def endpoint(request: Request) -> Response:
        if guard:
            guard(request)
        validated = []
        if model:
            validated.append(_query(request, model) if method == "GET" else await body(request, model, limit))
        # Hooks wait on the event loop, so neither the work nor its serialising is done there.
        return await run_in_threadpool(respond, request, *validated)

    middleware = [Middleware(ExceptionMiddleware, handlers=errors)] if errors else None
    return Route(path, endpoint, methods=[method], middleware=middleware)


def daemon(request: Request) -> Daemon:
    found: Daemon = request.app.state.daemon
    return found


def engine(request: Request) -> Engine:
    """Returns the engine. While the store is locked or refused, the request gets a 503 with the reason."""
    return daemon(request).engine


async def read(request: Request, work: Callable[[Engine], T]) -> T:
    """Runs `work` off the event loop, which hooks are waiting on."""
    return await run_in_threadpool(work, engine(request))


def reply(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Makes a JSON response of plain data, dataclasses or pydantic models."""
    return Response(pydantic_core.to_json(data, inf_nan_mode="null"), status, headers, "application/json")


async def raw_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"The body is over the limit of {limit:,} bytes. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = bytearray()
    async for chunk in request.stream():
        received += chunk
        if len(received) > limit:
            raise too_large
    return bytes(received)


async def json_body(request: Request, limit: int = MAX_BODY) -> dict[str, Any]:
    """Reads the body as a JSON object, whatever its Content-Type. No body is an empty object."""
    text = (await raw_body(request, limit)).removeprefix(b"\xef\xbb\xbf").strip() or b"{}"
    try:
        # Unlike `json.loads`, this stops at 200 levels and refuses text that could not be stored.
        data = pydantic_core.from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise HTTPException(400, "The body must be a JSON object.")
    return data


async def body(request: Request, model: type[M], limit: int = MAX_BODY) -> M:
    return _validate(model, await json_body(request, limit))


def _query(request: Request, model: type[M]) -> M:
    return _validate(model, {**request.query_params, **request.path_params})


def _validate(model: type[M], data: dict[str, Any]) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        field = ".".join(map(str, first["loc"]))
        if first["type"] == "missing" or first["input"] in (None, ""):
            raise HTTPException(400, f"{field} is required") from None
        problem = first["msg"].removeprefix("Value error, ")
        raise HTTPException(400, f"{field}: {problem}" if field else problem) from None
