"""Kills the daemon at random moments of migrating, learning and evolving, and compares what is left.

python -m benchmarks.kills [KILLS]
"""

from __future__ import annotations

import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from benchmarks import generated
from benchmarks.sandbox import Sandbox, children_of
from experience_engine.core.events import DAY
from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store

_KILLS_PER_STORE = 4
_SECONDS_TO_END = 60


@dataclass
class Outcome:
    kills: Counter[str] = field(default_factory=Counter)
    """How many at each stage of the daemon's work."""
    children: int = 0
    """How many workers and embedders were running at those moments."""
    differences: list[str] = field(default_factory=list)


def soak(folder: Path, kills: int, sessions: int, seed: int) -> Outcome:
    chance, outcome = random.Random(seed), Outcome()
    history = list(generated.sessions(sessions, seed, time.time() - 20 * DAY))
    undisturbed = Sandbox(folder / "undisturbed")
    undisturbed.write(history)
    with undisturbed.serving():
        began = time.monotonic()
        undisturbed.wait_until_read()
        whole = time.monotonic() - began
    expected = _content(undisturbed)
    assert expected["moves"], "the history gives evolution nothing to do"
    for number in range(kills // _KILLS_PER_STORE):
        box = Sandbox(folder / str(number))
        box.write(history)
        for stage in ("migrating", "learning", "learning", "evolving"):
            with box.spawn() as daemon:
                _reach(box, stage)
                time.sleep(chance.uniform(0, whole / 2 if stage == "learning" else 0.03))
                children = _processes_of(daemon.pid)
                daemon.kill()
            outcome.kills[stage] += 1
            outcome.children += len(children)
            if not _all_end(children):
                outcome.differences.append(f"store {number}: a process outlived its daemon")
        with box.serving():
            box.wait_until_read()
        found = _content(box)
        outcome.differences += [
            f"store {number}: {kind}" for kind in expected if found[kind] != expected[kind]
        ]
    return outcome


def _reach(box: Sandbox, stage: str) -> None:
    while not box.home.database.exists():
        time.sleep(0.001)
    while stage != "migrating":
        status = box.connection.status()
        # Evolution follows the last transcript.
        if status and (
            stage == "learning" or status["backlog"]["done"] >= status["backlog"]["found"] - 1 > 0
        ):
            return
        if status and status["last_evolution"]:
            return
        time.sleep(0.002)


def _processes_of(pid: int) -> list[psutil.Process]:
    found = []
    for child in children_of(pid):
        with suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(child))
    return found


def _all_end(processes: list[psutil.Process]) -> bool:
    deadline = time.monotonic() + _SECONDS_TO_END
    while any(map(_is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not any(map(_is_running, processes))


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _content(box: Sandbox) -> dict[str, object]:
    """Reads all that was learned, without the time of the evolution, which differs from run to run."""
    with closing(Engine(Store(open_database(box.home, Settings())), Settings())) as engine:
        timeless = {"created_at": 0.0, "tier_since": 0.0, "used_at": 0.0, "status_since": 0.0}
        return {
            "lessons": {
                replace(lesson, **timeless, edges=tuple(replace(edge, at=0) for edge in lesson.edges))  # type: ignore[arg-type]
                for lesson in engine.lessons
            },
            "mistakes": set(engine.mistakes),
            "history": set(engine.history),
            "moves": sorted((move.action, move.lesson) for move in engine.evolver.moves),
            "counts": sorted((tally.day, tally.mistakes, tally.lessons) for tally in engine.tallies),
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        result = soak(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100, sessions=300, seed=0)
    print(f"kills: {dict(result.kills)}, with {result.children} child processes running")
    print(f"stores that differ: {result.differences or 'none'}")
    sys.exit(bool(result.differences))
