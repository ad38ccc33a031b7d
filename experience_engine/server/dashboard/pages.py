"""What every page and form shares: the sign-in check, filters, paging, and a readable failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from math import ceil
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.core.lessons import Status
from experience_engine.engine import Engine
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard import access
from experience_engine.server.dashboard.projects import labels_in, project_from
from experience_engine.server.dashboard.rendering import html, render
from experience_engine.storage.errors import StoreError

PAGE_SIZE = 25
LONGEST_SEARCH = 200

T = TypeVar("T")
E = TypeVar("E", bound=Enum)
M = TypeVar("M", bound=BaseModel)
Context = dict[str, Any]
Reply = dict[str, object]
"""What a form gets back: a `message`, a place to `go`, or `html` to show."""


class Form(BaseModel, defer_build=True):
    pass


class LessonForm(Form):
    id: str
    version: str = ""
    """The lesson as the page showed it. If it has changed since, nothing is done."""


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
class PageRequest:
    http: Request
    daemon: Daemon
    now: float

    @property
    def engine(self) -> Engine:
        return self.daemon.engine

    @property
    def id(self) -> str:
        return str(self.http.path_params["id"])

    def asked(self, name: str, default: str = "") -> str:
        return self.http.query_params.get(name, default)

    def number(self, name: str) -> int:
        return int(given[:9]) if (given := self.asked(name)).isdecimal() else 0

    def project(self) -> str:
        return project_from(self.engine, self.asked("project"))

    def choice(self, name: str, choices: type[E]) -> E | None:
        if not (given := self.asked(name)):
            return None
        by_value = {str(choice.value): choice for choice in choices}
        if given not in by_value:
            raise ExperienceError(f"{name} must be one of {', '.join(by_value)}. Correct the address.")
        return by_value[given]

    def matching(self, records: Sequence[T], text: Callable[[T], str]) -> list[T]:
        """Keeps the records that have every word of the search."""
        if len(search := self.asked("q")) > LONGEST_SEARCH:
            raise ExperienceError(f"A search may have {LONGEST_SEARCH} characters at most. Shorten it.")
        if not (words := search.casefold().split()):
            return list(records)
        return [record for record in records if all(map(text(record).casefold().__contains__, words))]

    def paged(self, records: Sequence[T]) -> Slice[T]:
        """Cuts out the page. One past the end is the last: the list may have shrunk since it was linked."""
        last = max(ceil(len(records) / PAGE_SIZE), 1)
        number = min(max(self.number("page"), 1), last)
        return Slice(records[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], len(records), number, last)

    def link(self, **changes: object) -> str:
        """Links to this page with other filters, from its start unless `page` is one of them."""
        wanted = {**self.http.query_params, "page": "", **changes}
        return "?" + urlencode({name: value for name, value in wanted.items() if value != ""})


def page(path: str, template: str, build: Callable[[PageRequest], Context]) -> Route:
    def respond(daemon: Daemon, request: Request) -> Response:
        if not access.visit_of(request):
            return html("sign-in.html", {}, 401)
        now = time.time()
        asked = PageRequest(request, daemon, now)
        shared: Context = {"request": asked, "now": now, "daemon": daemon, "waiting": 0}
        try:
            shared["waiting"] = sum(lesson.status is Status.PROPOSED for lesson in daemon.engine.lessons)
            return html(template, shared | {"labels": labels_in(daemon.engine)} | build(asked))
        except ExperienceError as error:
            status = (
                404 if isinstance(error, NotFoundError) else 503 if isinstance(error, StoreError) else 400
            )
            return html("error.html", shared | {"status": status, "message": str(error)}, status)

    return web.route(path, respond, method="GET")


def action(name: str, model: type[M], act: Callable[[Daemon, M], Reply]) -> Route:
    """Makes the route to which a form is posted."""
    return web.route(f"/do/{name}", act, model, guard=access.require_key)


def fragment(daemon: Daemon, template: str, context: Context) -> Reply:
    """Answers a form with a piece of a page."""
    shared = {"daemon": daemon, "now": time.time(), "labels": labels_in(daemon.engine)}
    return {"html": render(template, shared | context)}
