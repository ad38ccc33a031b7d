"""The dashboard: pages rendered on the server, with scripts for forms, the chart and live updates."""

from starlette.middleware import Middleware
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from experience_engine.core.errors import NotFoundError
from experience_engine.server.dashboard import (
    access,
    buttons,
    editor,
    evolution,
    lessons,
    live,
    overview,
    review,
    saves,
    skills,
    trying,
)
from experience_engine.server.dashboard.pages import Context, PageRequest, page
from experience_engine.server.dashboard.rendering import BASE

_PARTS = (access, overview, review, saves, lessons, buttons, editor, skills, evolution, trying, live)


def _not_found(request: PageRequest) -> Context:
    raise NotFoundError("The dashboard has no page at this address.")


routes: list[BaseRoute] = [
    Route(BASE, RedirectResponse(f"{BASE}/"), methods=["GET"]),
    Mount(
        BASE,
        routes=[
            Mount("/static", StaticFiles(packages=[(__name__, "static")])),
            *(route for part in _PARTS for route in part.routes),
            page("/{rest:path}", "error.html", _not_found),
        ],
        middleware=[Middleware(access.StrictHeaders)],
    ),
]
