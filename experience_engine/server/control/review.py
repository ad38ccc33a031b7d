"""Operations on the proposals that wait for review."""

from __future__ import annotations

import time
from dataclasses import asdict

from experience_engine import steering, views
from experience_engine.advice.preview import preview
from experience_engine.core.lessons import Lesson
from experience_engine.engine import Engine
from experience_engine.learning import review
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.server.instructions import follow_instructions
from experience_engine.server.team_rules import rules_watcher


def proposals(daemon: Daemon, project: str = "", limit: int = 20, folder: str = "") -> object:
    follow_instructions(daemon, folder)
    rules_watcher(daemon).follow(folder)
    engine, now = daemon.engine, time.time()
    found = review.waiting(engine.lessons, project and project_named(engine, project))
    return {"total": len(found), "proposals": [_described(engine, lesson, now) for lesson in found[:limit]]}


def accept(daemon: Daemon, id: str) -> object:
    now = time.time()
    lesson = daemon.write(lambda engine: steering.accept(engine, id, now))
    return views.summary(lesson, now)


def reject(daemon: Daemon, id: str) -> object:
    now = time.time()
    lesson = daemon.write(lambda engine: steering.reject(engine, id, now))
    return views.summary(lesson, now)


def _described(engine: Engine, lesson: Lesson, now: float) -> views.Json:
    tried = preview(lesson.triggers, engine.history, lesson.project) if lesson.triggers else None
    return views.summary(lesson, now) | {
        "claim": lesson.claim,
        "proposer": lesson.proposer,
        "reason": lesson.review_reason,
        "file": lesson.file,
        "sessions": lesson.times_said,
        "sources": list(map(asdict, lesson.sources)),
        "examples": list(map(asdict, lesson.examples)),
        "would_have_fired": tried.fired if tried else 0,
        "preview": tried.describe() if tried else "",
        "calls": list(map(asdict, tried.samples)) if tried else [],
    }


routes = operations(proposals, accept, reject)
