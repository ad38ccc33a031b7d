"""Is it helping? The overview, and the feed of advice with what came of it."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from experience_engine.advice import stats
from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core.lessons import Status, Verdict
from experience_engine.core.moves import Action
from experience_engine.engine import ADVISED, Engine
from experience_engine.evolution.evolver import PERIOD
from experience_engine.memory.bus import EventBus
from experience_engine.server import web
from experience_engine.server.dashboard import access
from experience_engine.server.dashboard.lessons import by_trust
from experience_engine.server.dashboard.pages import Context, Look, page

_IN_THE_FEED = (Kind.WARNING, Kind.REFUSAL, Kind.FIX)
_HEARTBEAT = 20.0
_LATEST = 3
_BELIEFS = 5


def _overview(look: Look) -> Context:
    engine, period = look.engine, look.asked("since", "30d")
    days = stats.growth(engine.tallies, engine.lessons, look.now)
    active = (it for it in engine.lessons if it.status is Status.ACTIVE)
    return {
        "period": period,
        "stats": stats.stats(engine.ledger, engine.tallies, engine.lessons, stats.start_of(period, look.now)),
        "days": days,
        "series": [
            [getattr(it, name) for it in days] for name in ("at", "mistakes", "lessons", "principles")
        ],
        "latest": _advice(engine)[:_LATEST],
        "beliefs": by_trust(active, look.now)[:_BELIEFS],
        "is_new": not len(engine.lessons) and not len(engine.ledger),
    }


def _saves(look: Look) -> Context:
    advice, outcome = _advice(look.engine), look.choice("outcome", Verdict)
    return {
        "counts": Counter(it.verdict for it in advice),
        "total": len(advice),
        "found": look.paged([it for it in advice if outcome in (None, it.verdict)]),
    }


def _evolution(look: Look) -> Context:
    evolver = look.engine.evolver
    # Nearly every run lets raw mistakes expire, which would bury the changes that can be undone.
    moves = (it for it in evolver.moves if it.action is not Action.EXPIRE)
    return {
        "found": look.paged(sorted(moves, key=lambda it: (-it.at, it.id))),
        "last_run": evolver.last_run,
        "next_run": evolver.last_run + PERIOD,
    }


def _advice(engine: Engine) -> list[Entry]:
    return sorted((it for it in engine.ledger if it.kind in _IN_THE_FEED), key=lambda it: -it.at)


async def _live(request: Request) -> Response:
    """Says only that something is new. The page then fetches itself, so there is one way to render it."""
    if not access.visit_of(request):
        return await access.signed_out(request)
    return StreamingResponse(_news(request, web.engine(request).bus), media_type="text/event-stream")


async def _news(request: Request, bus: EventBus) -> AsyncIterator[str]:
    with bus.listen() as feed:
        yield "retry: 3000\n\n"
        while access.visit_of(request):
            try:
                name, data = await asyncio.wait_for(feed.get(), _HEARTBEAT)
            except TimeoutError:
                yield ": still here\n\n"
            else:
                if name == ADVISED and data["entry"].kind in _IN_THE_FEED:
                    yield "data: advised\n\n"


routes = [
    page("/", "overview.html", _overview),
    page("/saves", "saves.html", _saves),
    page("/evolution", "evolution.html", _evolution),
    Route("/live", _live),
]
