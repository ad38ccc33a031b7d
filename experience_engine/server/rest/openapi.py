"""Has FastAPI write the OpenAPI description of the REST endpoints.

FastAPI does not serve them, because importing it would add a quarter to every start of the daemon.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any

from fastapi import FastAPI, Query, Security
from fastapi.security import HTTPBearer
from pydantic.alias_generators import to_camel
from starlette.responses import JSONResponse, PlainTextResponse

from experience_engine import __version__
from experience_engine.server import gate, web
from experience_engine.server.rest.endpoints import PREFIXES, Endpoint, Reply


class Failure(Reply):
    error: str


def describe(endpoints: Iterable[Endpoint]) -> dict[str, Any]:
    servers = [{"url": prefix or "/"} for prefix in PREFIXES]
    app = FastAPI(title="Experience Engine", version=__version__, servers=servers)
    token = Security(HTTPBearer(scheme_name="token"))
    # FastAPI documents a model's errors under the route's own media type, which may be plain text.
    as_json = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
    for endpoint in endpoints:
        failure = {"model": Failure} if endpoint.reply_model else {"content": as_json}
        app.add_api_route(
            endpoint.path,
            _declaration(endpoint),
            methods=[endpoint.method],
            name=endpoint.function.__name__,
            operation_id=to_camel(endpoint.function.__name__),
            description=getdoc(endpoint.function),
            response_model=endpoint.reply_model,
            response_class=JSONResponse if endpoint.reply_model else PlainTextResponse,
            responses={
                status: {"description": cause, **failure} for status, cause in _errors(endpoint).items()
            },
            dependencies=[] if endpoint.path in gate.OPEN else [token],
        )
    return app.openapi()


def _declaration(endpoint: Endpoint) -> Callable[[], None]:
    """Makes a function that takes only what a caller sends. FastAPI reads its signature, and no more."""

    def declared() -> None: ...

    if model := endpoint.body_model:
        annotation = Annotated[model, Query()] if endpoint.method == "GET" else model
        parameter = Parameter("body", Parameter.KEYWORD_ONLY, annotation=annotation)
        declared.__signature__ = Signature([parameter])  # type: ignore[attr-defined]
    return declared


def _errors(endpoint: Endpoint) -> dict[int | str, str]:
    errors: dict[int | str, str] = {
        403: "The request came from a web page, or under a name other than loopback's.",
        "default": "Any other error.",  # without this, FastAPI lists a 422 that we never send
    }
    if endpoint.body_model:
        errors[400] = "The JSON is bad, or a field is missing or wrong."
    if endpoint.path not in gate.OPEN:
        errors[401] = "The token is missing or wrong."
        errors[503] = "The store is locked or cannot be reached."
    if endpoint.may_be_missing:
        errors[404] = "Nothing has that id."
    if endpoint.method == "POST":
        errors[413] = f"The body is over {web.MAX_BODY:,} bytes."
    return dict(sorted(errors.items(), key=str))
