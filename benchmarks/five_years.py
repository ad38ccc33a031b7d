"""The daemon's start and idle memory after five GENERATED years, against those after one. Linux only.

    python -m benchmarks.five_years

Each day has the three sessions of `benchmarks.year`, which are learned from and evolved weekly. It also has
2,000 ordinary events, of which only the hashes are stored: the rest of what they leave has a fixed limit.
"""

from __future__ import annotations

import time
from contextlib import closing

from benchmarks.sandbox import Sandbox, megabytes, report, sandbox
from benchmarks.year import year
from experience_engine.core.events import DAY, Message, Session, Speaker
from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store

_EVENTS_A_DAY = 2000
_STARTS = 3


def _fill(box: Sandbox, years: int) -> None:
    settings = Settings.model_construct()
    with closing(Engine(Store(open_database(box.home, settings)), settings)) as engine:
        for number, script in enumerate(year(days=360 * years, began=time.time() - 360 * years * DAY)):
            engine.observe(script.batch)
            ids = (f"{number:010}{event:010}" for event in range(_EVENTS_A_DAY // 3))
            engine.seen.admit(Session("claude", "", ""), [Message(id, 0, Speaker.AGENT, "") for id in ids])
            if engine.evolver.is_due(now := script.events[-1].at):
                engine.tick(now)
                engine.evolve(now, {})
                engine.store.save()
        engine.store.save()
        archived = sum(not lesson.is_live for lesson in engine.lessons)
        print(
            f"year {years}: {len(engine.lessons):,} lessons, {archived:,} of them no longer live", flush=True
        )


def _measure(box: Sandbox) -> tuple[float, float, float]:
    """Returns the seconds until it answers, the seconds until it can learn too, and its megabytes then."""
    began = time.perf_counter()
    with box.serving() as daemon:
        answers = time.perf_counter() - began
        box.wait_until_read()
        return answers, time.perf_counter() - began, megabytes(daemon.pid)


def _best_of(one: Sandbox, five: Sandbox) -> list[list[float]]:
    """Starts them in turn, so that a busy spell of the machine falls on both."""
    runs = [(_measure(one), _measure(five)) for _ in range(_STARTS)]
    return [
        [min(figures) for figures in zip(*of_one_store, strict=True)]
        for of_one_store in zip(*runs, strict=True)
    ]


def main() -> None:
    with sandbox() as one, sandbox() as five:
        _fill(one, 1)
        _fill(five, 5)
        after_one, after_five = _best_of(one, five)
    report("start until hooks are answered: 5 years / 1", after_five[0], after_one[0], 1.5)
    report("start until it can learn too: 5 years / 1", after_five[1], after_one[1], 1.5)
    report("idle memory: 5 years / 1", after_five[2], after_one[2], 1.5, "MB")


if __name__ == "__main__":
    main()
