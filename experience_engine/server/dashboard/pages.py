"""What every page shares: the sign-in check, a thread of its own, paging, and a readable failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from math import ceil
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.core.labels import project_labels
from experience_engine.engine import Engine
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard import access
from experience_engine.server.dashboard.rendering import html
from experience_engine.storage.errors import StoreError

PAGE_SIZE = 25
LONGEST_SEARCH = 200

T = TypeVar("T")
E = TypeVar("E", bound=Enum)
Context = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Slice(Generic[T]):
    """One page of a list."""

    rows: Sequence[T]
    total: int
    number: int
    last: int

    @property
    def skipped(self) -> int:
        return (self.number - 1) * PAGE_SIZE


@dataclass(frozen=True, slots=True)
class Look:
    """One request for a page."""

    request: Request
    daemon: Daemon
    now: float

    @property
    def engine(self) -> Engine:
        return self.daemon.engine

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    def asked(self, name: str, default: str = "") -> str:
        return self.request.query_params.get(name, default)

    def choice(self, name: str, choices: type[E]) -> E | None:
        if not (given := self.asked(name)):
            return None
        by_value = {str(it.value): it for it in choices}
        if given not in by_value:
            raise ExperienceError(f"{name} must be one of {', '.join(by_value)}. Correct the address.")
        return by_value[given]

    def matching(self, records: Sequence[T], text: Callable[[T], str]) -> list[T]:
        """Those that have every word of the search."""
        if len(search := self.asked("q")) > LONGEST_SEARCH:
            raise ExperienceError(f"A search may have {LONGEST_SEARCH} characters at most. Shorten it.")
        if not (words := search.casefold().split()):
            return list(records)
        return [it for it in records if all(map(text(it).casefold().__contains__, words))]

    def paged(self, records: Sequence[T]) -> Slice[T]:
        """A page past the end is the last one: the list may have shrunk since the link was made."""
        asked, last = self.asked("page"), max(ceil(len(records) / PAGE_SIZE), 1)
        number = min(max(int(asked[:9]), 1), last) if asked.isdecimal() else 1
        return Slice(records[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], len(records), number, last)

    def link(self, **changes: object) -> str:
        """This page with other filters, from its start unless `page` is one of them."""
        wanted = {**self.request.query_params, "page": "", **changes}
        return "?" + urlencode({name: value for name, value in wanted.items() if value != ""})


def labels_in(engine: Engine) -> dict[str, str]:
    """A project has the same label on every page."""
    record_sets = (engine.lessons, engine.cases, engine.skills, engine.tallies)
    return project_labels({it.project for record_set in record_sets for it in record_set})


def page(path: str, template: str, build: Callable[[Look], Context]) -> Route:
    def respond(daemon: Daemon, request: Request) -> Response:
        if not access.visit_of(request):
            return html("sign-in.html", {}, 401)
        look = Look(request, daemon, time.time())
        shared = {"look": look, "now": look.now, "daemon": look.daemon}
        try:
            return html(template, shared | {"labels": labels_in(look.engine)} | build(look))
        except ExperienceError as error:
            status = (
                404 if isinstance(error, NotFoundError) else 503 if isinstance(error, StoreError) else 400
            )
            return html("error.html", shared | {"status": status, "message": str(error)}, status)

    return web.route(path, respond, method="GET")
