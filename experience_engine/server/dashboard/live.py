"""Tells an open page that something has changed. It then fetches itself, so there is one way to render it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard import access
from experience_engine.server.dashboard.look_back import look_back_of

_LOOK_EVERY = 0.5


async def _live(request: Request) -> Response:
    if not access.visit_of(request):
        return await access.signed_out(request)
    return StreamingResponse(_changes(request), media_type="text/event-stream")


async def _changes(request: Request) -> AsyncIterator[str]:
    """Ends when the visit does. The browser then asks again, and learns that it is signed out."""
    daemon, told = web.daemon(request), None
    yield "retry: 1000\n\n"
    while access.visit_of(request):
        if told != (state := _state(daemon)):
            told = state
            yield "data: changed\n\n"
        await asyncio.sleep(_LOOK_EVERY)


def _state(daemon: Daemon) -> object:
    stored = (daemon.engine.store.revision, len(daemon.engine.ledger)) if daemon.is_open else None
    return stored, daemon.backlog, daemon.is_paused, dict(daemon.troubles), look_back_of(daemon).counts_done


routes = [Route("/live", _live)]
