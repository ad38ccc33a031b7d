"""Endpoints about the daemon itself: its health, its user and its counts."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from starlette.requests import Request
from starlette.responses import PlainTextResponse

from experience_engine.advice import stats as statistics
from experience_engine.advice.tally import Tally
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Lesson, Status, Verdict
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.endpoints import Body, Endpoint, Reply, Text
from experience_engine.server.rest.learning import Moves, count_moves
from experience_engine.server.status import status_of

_GAUGES = {
    "principles": "Active principles (T0).",
    "reflexes": "Active reflexes (T1).",
    "lessons": "Active lessons (T2).",
    "mistakes": "Mistakes seen.",
    "calls": "Calls that were asked about before they ran.",
    "advice": "Warnings, refusals and known fixes in the ledger.",
    "refusals": "Calls that were stopped once.",
    "saves": "Refusals after which the fix worked.",
    "assists": "Failures after which the agent went straight to our fix.",
    "confirmed": "Advice that came true.",
    "false_alarms": "Advice that was refuted.",
    "ignored": "Advice that was ignored with no objection.",
    "tokens": "Estimated tokens added to agents' context.",
    "hooks": "Hooks answered.",
}


class Part(Reply):
    status: Literal["ok", "error"]


class FileStore(Part):
    path: str


class Health(Reply):
    status: Literal["ok", "degraded"]
    qdrant: Part
    file_store: FileStore
    embed: Part
    uptime: float
    alerts: list[str]


class User(Reply):
    user: str


class Period(Body):
    since: Text = "7d"
    all: Text = ""


class Counts(Reply):
    intercepts: int
    suggestions: int
    mistakes: int
    stored: int


class Top(Reply):
    tier: str
    trigger: str
    hit_count: int


class Stats(Moves):
    since: str
    total_intercepts: int
    suggestions: int
    misses: int
    total_mistakes: int
    total_stored: int
    extract_sessions: int
    evolve_count: int
    saves: int
    assists: int
    false_alarms: int
    projects: dict[str, Counts]
    top5: list[Top]


def health(daemon: Daemon, request: Request) -> Health:
    """Says whether each part works. It needs no token, but without one the path and the alerts are empty."""
    status, admitted = status_of(daemon), request.scope["admitted"]
    troubles = status["troubles"]
    stored, embedded = daemon.is_open and "store" not in troubles, "embedder" not in troubles
    return Health(
        status="ok" if stored and embedded else "degraded",
        qdrant=Part(status="ok" if embedded or not daemon.settings.qdrant_url else "error"),
        file_store=FileStore(
            status="ok" if stored else "error", path=status.get("store", "") if admitted else ""
        ),
        embed=Part(status="ok" if embedded else "error"),
        uptime=status["uptime"],
        alerts=list(troubles.values()) if admitted else [],
    )


def user(daemon: Daemon) -> User:
    """Names the `EXP_USER` whose store this is."""
    return User(user=daemon.home.user)


def stats(daemon: Daemon, body: Period) -> Stats:
    """Gives the counts since `<n>d` ago, or with `all=true` for all time. Any other period counts as 7d."""
    engine = daemon.engine
    period = "all" if body.all == "true" else body.since if re.fullmatch(r"[0-9]{1,5}d", body.since) else "7d"
    since = statistics.start_of(period, time.time())
    days = [tally for tally in engine.tallies if tally.day >= since // DAY]
    projects: dict[str, list[Tally]] = defaultdict(list)
    for tally in days:
        projects[tally.project.rpartition("/")[2] or "(unknown)"].append(tally)
    total, outcomes = _counts(days), statistics.stats(engine.ledger, days, (), since)
    return Stats(
        since=period,
        total_intercepts=total.intercepts,
        suggestions=total.suggestions,
        misses=total.intercepts - total.suggestions,
        total_mistakes=total.mistakes,
        total_stored=total.stored,
        extract_sessions=sum(tally.extractions for tally in days),
        evolve_count=sum(run.at >= since for run in engine.evolver.runs),
        **count_moves(move for move in engine.evolver.moves if move.at >= since),
        saves=outcomes.saves,
        assists=outcomes.assists,
        false_alarms=outcomes.false_alarms,
        projects={name: _counts(tallies) for name, tallies in projects.items()},
        top5=_most_confirmed(engine.lessons),
    )


def metrics(daemon: Daemon) -> PlainTextResponse:
    """Gives gauges in Prometheus's text format."""
    engine = daemon.engine
    counts = statistics.stats(engine.ledger, engine.tallies, engine.lessons, 0.0)
    gauges = [(name, meaning, getattr(counts, name)) for name, meaning in _GAUGES.items()]
    gauges += [
        ("hook_seconds", "Time that agents waited for hooks.", counts.seconds),
        ("uptime_seconds", "Time since the daemon started.", round(time.time() - daemon.started_at, 1)),
    ]
    text = "".join(
        f"# HELP experience_{name} {meaning}\n# TYPE experience_{name} gauge\nexperience_{name} {value}\n"
        for name, meaning, value in gauges
    )
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


def _most_confirmed(lessons: Iterable[Lesson]) -> list[Top]:
    def confirmations(lesson: Lesson) -> int:
        return len(lesson.times(Verdict.CONFIRMED))

    active = (lesson for lesson in lessons if lesson.status is Status.ACTIVE)
    return [
        Top(tier=f"T{lesson.tier:d}", trigger=lesson.question, hit_count=confirmations(lesson))
        for lesson in sorted(active, key=lambda lesson: (-confirmations(lesson), lesson.id))[:5]
    ]


def _counts(tallies: list[Tally]) -> Counts:
    return Counts(
        intercepts=sum(tally.calls for tally in tallies),
        suggestions=sum(tally.advised for tally in tallies),
        mistakes=sum(tally.mistakes for tally in tallies),
        stored=sum(tally.lessons for tally in tallies),
    )


endpoints = [
    Endpoint("GET", "/health", health),
    Endpoint("GET", "/metrics", metrics),
    Endpoint("GET", "/api/user", user),
    Endpoint("GET", "/api/stats", stats),
]
