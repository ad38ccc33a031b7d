"""Operations that change nothing."""

from __future__ import annotations

import time
from dataclasses import asdict

from experience_engine import steering, views
from experience_engine.advice import stats as statistics
from experience_engine.core.errors import NotFoundError
from experience_engine.core.lessons import Status, Tier
from experience_engine.memory.categories import MemoryCategory
from experience_engine.reflection.report import report
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon


def list_(
    daemon: Daemon, project: str = "", tier: Tier | None = None, status: Status | None = None, limit: int = 0
) -> object:
    engine, now = daemon.engine, time.time()
    project = project and project_named(engine, project)
    found = [
        lesson
        for lesson in engine.lessons
        if tier in (None, lesson.tier) and status in (None, lesson.status)
        if not project or lesson.applies_in(project)
    ]
    found.sort(
        key=lambda lesson: (
            lesson.status is not Status.ACTIVE,
            lesson.tier,
            -lesson.confidence,
            -lesson.used_at,
            lesson.id,
        )
    )
    return {"total": len(found), "lessons": [views.summary(lesson, now) for lesson in found[: limit or None]]}


def mistakes(daemon: Daemon, project: str = "", limit: int = 0) -> object:
    project = project and project_named(daemon.engine, project)
    found = [mistake for mistake in daemon.engine.mistakes if project in ("", mistake.project)]
    return {
        "total": len(found),
        "mistakes": sorted(found, key=lambda mistake: -mistake.example.at)[: limit or None],
    }


def show(daemon: Daemon, id: str) -> object:
    prefix = id.strip().lower()
    if prefix and any(
        record.id.startswith(prefix) for record in (*daemon.engine.cases, *daemon.engine.skills)
    ):
        raise NotFoundError(f"That is a case or a skill. Run `experience skills show {prefix}`.")
    return views.detail(daemon.engine, steering.find(daemon.engine, id), time.time())


def search(daemon: Daemon, query: str, limit: int = 10, category: MemoryCategory | None = None) -> object:
    finder = daemon.engine.finder
    return {"hits": finder.search(query, limit, category), "trouble": finder.trouble}


def timeline(daemon: Daemon, topic: str) -> object:
    return [views.summary(lesson, time.time()) for lesson in views.timeline(daemon.engine, topic)]


def stats(daemon: Daemon, since: str = "7d") -> object:
    engine, now = daemon.engine, time.time()
    start = statistics.start_of(since, now)
    has_model = daemon.settings.brain_provider != "none" or len(engine.reflector.reflections)
    brain = report(engine.reflector, engine.budget.spent(now), start) if has_model else None
    return asdict(statistics.stats(engine.ledger, engine.tallies, engine.lessons, start)) | {"brain": brain}


def log(daemon: Daemon) -> object:
    return sorted(daemon.engine.evolver.moves, key=lambda move: (-move.at, move.id))


def probe_embedder(daemon: Daemon) -> object:
    finder = daemon.engine.finder
    works = bool(finder.closeness("a probe", ["a probe"], patience=60))
    return {"trouble": "" if works else finder.trouble or "The embedder did not answer within a minute."}


routes = operations(list_, mistakes, show, search, timeline, stats, log, probe_embedder)
