"""What a REST endpoint is made of: a function, and the models of its request and its reply."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator
from pydantic.alias_generators import to_camel
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from experience_engine.server import web

PREFIXES = ("", "/v1")

Name = Annotated[str, StringConstraints(min_length=1, max_length=4096)]
Text = Annotated[str, StringConstraints(max_length=4096)]


class Body(BaseModel):
    """A request. Unknown fields are passed over, and null is the same as absent."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value is not None}


class Reply(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", defer_build=True
    )


@dataclass(frozen=True)
class Endpoint:
    method: Literal["GET", "POST"]
    path: str
    function: Callable[..., Reply | PlainTextResponse]
    """A handler for `web.route`. Its annotations and its docstring also make the OpenAPI description."""
    may_be_missing: bool = False
    """It answers 404 for an unknown id."""

    @property
    def body_model(self) -> type[BaseModel] | None:
        return get_type_hints(self.function).get("body")

    @property
    def reply_model(self) -> type[Reply] | None:
        """None for an endpoint that answers in plain text."""
        returned = get_type_hints(self.function)["return"]
        return returned if issubclass(returned, Reply) else None

    def routes(self) -> list[Route]:
        @wraps(self.function)
        def handler(*arguments: Any, **keywords: Any) -> object:
            result = self.function(*arguments, **keywords)
            if isinstance(result, Reply):
                return result.model_dump(mode="json", by_alias=True, exclude_unset=True)
            return result

        model = self.body_model
        return [web.route(prefix + self.path, handler, model, method=self.method) for prefix in PREFIXES]
