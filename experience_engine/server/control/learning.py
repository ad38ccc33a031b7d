"""Operations that learn and evolve on request."""

from __future__ import annotations

import time
from pathlib import Path

from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon


def learn(daemon: Daemon, paths: list[Path]) -> object:
    known = {lesson.id for lesson in daemon.engine.lessons}
    readings = []
    daemon.last_learn = time.time()
    for reading in daemon.follower.read_whole(paths):
        daemon.last_learn = time.time()
        readings.append(reading)
    with daemon.lock:
        daemon.engine.store.save()
    return {"readings": readings, "lessons": sum(lesson.id not in known for lesson in daemon.engine.lessons)}


def evolve(daemon: Daemon, dry_run: bool = False) -> object:
    return daemon.evolve(dry_run=dry_run)


routes = operations(learn, evolve)
