"""How the time of an evolution grows with the lessons.

python -m benchmarks.evolution
"""

from __future__ import annotations

import time
import timeit

from benchmarks import generated
from benchmarks.sandbox import report
from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store


def seconds(lessons: int) -> float:
    engine = Engine(scratch_store(), Settings.model_construct())
    generated.fill(engine, lessons)
    print(f"{len(engine.lessons):,} lessons, {len(engine.evolve(time.time(), {}, dry_run=True))} changes")
    return min(timeit.repeat(lambda: engine.evolve(time.time(), {}, dry_run=True), number=1, repeat=3))


if __name__ == "__main__":
    report("evolution: 10,000 / 1,000 lessons", seconds(10_000), seconds(1000), 15)
