"""The dashboard: pages rendered on the server, with scripts for forms, the chart and the live feed."""

from starlette.middleware import Middleware
from starlette.responses import RedirectResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from experience_engine.core.errors import NotFoundError
from experience_engine.server.dashboard import access, actions, know_how, lessons, outcomes
from experience_engine.server.dashboard.pages import Context, Look, page
from experience_engine.server.dashboard.rendering import BASE


def _nowhere(look: Look) -> Context:
    raise NotFoundError("The dashboard has no page at this address.")


routes: list[BaseRoute] = [
    Route(BASE, RedirectResponse(f"{BASE}/"), methods=["GET"]),
    Mount(
        BASE,
        routes=[
            Mount("/static", StaticFiles(packages=[(__name__, "static")])),
            *(route for part in (access, outcomes, lessons, know_how, actions) for route in part.routes),
            page("/{rest:path}", "error.html", _nowhere),
        ],
        middleware=[Middleware(access.StrictHeaders)],
    ),
]
