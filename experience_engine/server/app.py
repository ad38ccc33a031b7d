"""The one application that the Unix socket and the TCP port both serve."""

from __future__ import annotations

import logging

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.environment.faults import bug_report, explain
from experience_engine.providers import ProviderError
from experience_engine.server import control, dashboard, extension, hook, memories, rest, status, vault
from experience_engine.server.daemon import Daemon
from experience_engine.server.gate import Gate
from experience_engine.server.web import reply
from experience_engine.storage.errors import StoreError

log = logging.getLogger(__name__)


def make_app(daemon: Daemon, needs_token: bool = True) -> ASGIApp:
    parts = (hook, status, control, vault, rest, memories, dashboard, extension)
    app = Starlette(
        routes=[route for part in parts for route in part.routes],
        exception_handlers={HTTPException: _refused, ExperienceError: _failed, Exception: _failed},
    )
    app.state.daemon = daemon
    app.router.redirect_slashes = False
    origins = daemon.settings.cors_origins
    gate = Gate(app, daemon.token, origins, needs_token)
    if not origins:
        return gate
    return CORSMiddleware(gate, origins, ("GET", "POST"), ("Authorization", "Content-Type"))


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        return reply({"error": "Not Found"}, 404)
    return reply({"error": error.detail}, error.status_code, error.headers)


async def _failed(request: Request, error: Exception) -> Response:
    if not isinstance(error, ExperienceError):
        log.error("A request failed.\n%s", bug_report(error))
    codes = ((NotFoundError, 404), (StoreError, 503), (ProviderError, 503), (ExperienceError, 400))
    return reply(
        {"error": explain(error)}, next((code for kind, code in codes if isinstance(error, kind)), 500)
    )
