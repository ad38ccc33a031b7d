"""The whole hook process against a bare interpreter: with few and many lessons, idle and under load.

python -m benchmarks.hook
"""

from __future__ import annotations

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median

from benchmarks import generated
from benchmarks.generated import ROOT, word
from benchmarks.sandbox import BARE, Sandbox, cpu_seconds, p99, report, sandbox
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Status
from experience_engine.engine import Engine
from experience_engine.ipc.launcher import own_command
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store

ROUNDS = 200
AGENTS = 8
CALLS_A_SECOND = 5

_BODY = "\n".join(f"    var item{number} = Load(path, {number});" for number in range(20))


def _edit(line: str) -> tuple[str, dict[str, str]]:
    return "Edit", {
        "file_path": f"{ROOT}/src/App.cs",
        "old_string": "// here",
        "new_string": f"{_BODY}\n{line}",
    }


CALLS = {
    "shell, silent": ("Bash", {"command": f"cd src && tool{word(1)} deploy --verbose | tail -5"}),
    "shell, advising": ("Bash", {"command": f"cd src && tool{word(1)} deploy --{word(12)} | tail -5"}),
    "edit, silent": _edit(f"Scope{word(7)}<Other>();"),
    "edit, advising": _edit(f"Share{word(7)}<Other>();"),
}


def fill(box: Sandbox, lessons: int) -> None:
    with closing(Engine(Store(open_database(box.home, Settings())), Settings())) as engine:
        generated.fill(engine, lessons)
        assert len(engine.lessons) == lessons
        # A code lesson that was seen once waits for review, and a hook passes over it at no cost.
        for lesson in engine.lessons:
            engine.lessons.put(lesson.with_status(Status.ACTIVE, time.time()))
        engine.evolve(time.time(), {})
        engine.store.save()


def main() -> None:
    with sandbox() as few, sandbox() as many:
        fill(few, 100)
        fill(many, 10_000)
        with few.serving(), many.serving():
            idle = _idle(few, many)
            _commands(few)
            _under_load(many, idle)


def _idle(few: Sandbox, many: Sandbox) -> float:
    """Times each call with nothing else going on. They take turns, so that other load affects all alike."""
    seconds: dict[object, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        seconds["bare"].append(few.timed(BARE)[0])
        for name, call in CALLS.items():
            for box in (few, many):
                took, printed = box.hook(*call, ROOT)
                assert bool(printed) == ("advising" in name), name
                seconds[name, box].append(took)
    for name in CALLS:
        report(f"{name}: 10,000 lessons / bare", median(seconds[name, many]), median(seconds["bare"]), 1.2)
        report(f"{name}: 10,000 / 100 lessons", median(seconds[name, many]), median(seconds[name, few]), 1.15)
    return median(seconds["shell, advising", many])


def _commands(box: Sandbox) -> None:
    for argument, target in (("--help", 25), ("list", 50)):
        pairs = [(box.timed(own_command(argument))[0], box.timed(BARE)[0]) for _ in range(15)]
        report(
            f"experience {argument} / bare",
            median(ours for ours, _ in pairs),
            median(bare for _, bare in pairs),
            target,
        )


def _under_load(box: Sandbox, idle: float) -> None:
    def agent(number: int, calls: int) -> list[tuple[float, bytes]]:
        began, results = time.monotonic() + number / AGENTS / CALLS_A_SECOND, []
        for call in range(calls):
            time.sleep(max(began + call / CALLS_A_SECOND - time.monotonic(), 0))
            results.append(box.hook(*CALLS["shell, advising"], ROOT))
        return results

    def measure(name: str, agents: int, calls: int) -> None:
        with ThreadPoolExecutor(agents) as pool:
            results = [result for some in pool.map(agent, range(agents), [calls] * agents) for result in some]
        lost = sum(not printed for _, printed in results)
        report(f"p99, {name} ({lost} of {len(results)} lost)", p99([took for took, _ in results]), idle, 3)

    measure(f"{AGENTS} agents", AGENTS, 100)
    waiting = box.history.with_name("waiting")
    box.history, live = waiting, box.history
    waiting.mkdir()
    box.write(generated.sessions(9000, 1, time.time() - 200 * DAY))
    waiting.rename(live / "backlog")
    with ThreadPoolExecutor(1) as evolver:
        runs = [evolver.submit(box.connection.send, "POST", "/control/evolve") for _ in range(3)]
        measure("the same in backfill and evolution", AGENTS, 100)
        assert all(run.result() is not None for run in runs)
    status = box.connection.status()
    assert status
    before = cpu_seconds(status["pid"])
    time.sleep(1)
    assert cpu_seconds(status["pid"]) - before > 0.3, "the backfill ended too soon"


if __name__ == "__main__":
    main()
