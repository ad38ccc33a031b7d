"""Makes routes, and their OpenAPI description, from functions whose signatures say what they exchange."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import cleandoc
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import models_json_schema
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from experience_engine import __version__
from experience_engine.server import gate, web

Json = dict[str, Any]
Name = Annotated[str, StringConstraints(min_length=1, max_length=4096)]
Optional = Annotated[str, StringConstraints(max_length=4096)]

_PREFIXES = ("", "/v1")
_ERRORS = {
    400: "The JSON is bad, or a field is missing or wrong.",
    401: "The token is missing or wrong.",
    403: "The request came from a web page, or under a name other than loopback's.",
    404: "Nothing has that id.",
    413: f"The body is over {web.MAX_BODY:,} bytes.",
    503: "The store is locked or cannot be reached.",
}


class Body(BaseModel):
    """A request. Unknown fields are passed over, and null is the same as absent."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Json) -> Json:
        return {name: value for name, value in given.items() if value is not None}


class Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", defer_build=True
    )


class Failure(Reply):
    error: str


@dataclass(frozen=True)
class Endpoint:
    method: Literal["GET", "POST"]
    path: str
    function: Callable[..., BaseModel | str]
    """It is given the daemon and, if it names them, `ask` and `admitted`. It runs on a thread of its own."""
    finds: bool = False
    """It answers 404 for an unknown id."""

    @cached_property
    def types(self) -> Json:
        return get_type_hints(self.function)

    async def answer(self, request: Request) -> Response:
        given: Json = {"admitted": request.scope["admitted"]} if "admitted" in self.types else {}
        if model := self.types.get("ask"):
            given["ask"] = (
                web.query(request, model) if self.method == "GET" else await web.body(request, model)
            )
        reply = await run_in_threadpool(self.function, web.daemon(request), **given)
        if isinstance(reply, str):
            return PlainTextResponse(reply, media_type="text/plain; version=0.0.4")
        return web.reply(reply.model_dump(mode="json", by_alias=True, exclude_unset=True))


def routes_of(endpoints: Sequence[Endpoint]) -> list[BaseRoute]:
    async def description(request: Request) -> Response:
        return web.reply(await run_in_threadpool(describe, endpoints))

    return [
        *(Route(lead + it.path, it.answer, methods=[it.method]) for it in endpoints for lead in _PREFIXES),
        *(Route(f"{lead}/openapi.json", description) for lead in _PREFIXES),
    ]


def describe(endpoints: Sequence[Endpoint]) -> Json:
    bodies = (it.types.get("ask") for it in endpoints if it.method == "POST")
    models = [
        it for it in (Failure, *bodies, *(it.types["return"] for it in endpoints)) if it not in (None, str)
    ]
    references, schemas = models_json_schema(
        [(it, "validation") for it in dict.fromkeys(models)], ref_template="#/components/schemas/{model}"
    )
    content = {model: {"application/json": {"schema": it}} for (model, _), it in references.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Experience Engine", "version": __version__},
        "servers": [{"url": lead or "/"} for lead in _PREFIXES],
        "security": [{"token": []}],
        "paths": {it.path: {it.method.lower(): _operation(it, content)} for it in endpoints},
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, content: dict[Any, Json]) -> Json:
    ask, is_open = endpoint.types.get("ask"), endpoint.path in gate.OPEN
    possible = {
        400: ask,
        401: not is_open,
        404: endpoint.finds,
        413: endpoint.method == "POST",
        503: not is_open,
    }
    answer = content.get(endpoint.types["return"], {"text/plain": {"schema": {"type": "string"}}})
    operation: Json = {
        "operationId": to_camel(endpoint.function.__name__),
        "description": cleandoc(endpoint.function.__doc__ or ""),
        "responses": {"200": {"description": "Done.", "content": answer}}
        | {
            str(code): {"description": meaning, "content": content[Failure]}
            for code, meaning in _ERRORS.items()
            if possible.get(code, True)
        },
    }
    if ask and endpoint.method == "POST":
        operation["requestBody"] = {"content": content[ask]}
    elif ask:
        fields = ask.model_json_schema()
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in fields.get("required", ()), "schema": schema}
            for name, schema in fields["properties"].items()
        ]
    return operation | ({"security": []} if is_open else {})
