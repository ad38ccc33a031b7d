"""How long the dashboard's pages take with 10,000 lessons, and as much advice in the ledger."""

from __future__ import annotations

import statistics
import time
from contextlib import closing
from functools import partial
from timeit import repeat

import httpx

from benchmarks import generated
from benchmarks.sandbox import sandbox
from experience_engine.core.events import Call
from experience_engine.core.moments import Ask, Moment
from experience_engine.demo.script import Script
from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store

LESSONS = 10_000
ON_CODE = 200
PAGES = ("/", "/review", "/saves", "/lessons", "/lessons?page=200", "/lessons?q=deploy", "/evolution", "/try")


def fill(engine: Engine) -> None:
    """Teaches lessons, mostly on commands: one on code is tried on every earlier edit, which is slow."""
    generated.fill(engine, 2 * ON_CODE)
    for number in range(ON_CODE, LESSONS - ON_CODE):
        script = Script(generated.ROOT, f"command-{number}", time.time() - 3 * LESSONS + number)
        engine.observe(generated.command_mistake(script, number).batch)


def advise(engine: Engine) -> None:
    for number in range(LESSONS):
        script = Script(generated.ROOT, f"advised-{number}", time.time() - number)
        call = generated.command_mistake(script, number // 2).events[0]
        assert isinstance(call, Call)
        engine.advise(Ask(Moment.BEFORE_CALL, script.session, call), script.project, call.at)


def main() -> None:
    with sandbox() as box:
        with closing(Engine(Store(open_database(box.home, Settings())), Settings())) as engine:
            fill(engine)
            advise(engine)
            engine.evolve(time.time(), {})
            engine.store.save()
            print(f"{len(engine.lessons):,} lessons, {len(engine.ledger):,} pieces of advice")
            one = next(iter(engine.lessons)).id
        with box.serving():
            box.wait_until_read()
            base, _, ticket = box.connection.call("dashboard")["url"].partition("/sign-in#")
            with httpx.Client(base_url=base, trust_env=False, timeout=60) as client:
                client.post("/sign-in", json={"ticket": ticket}).raise_for_status()
                for path in (*PAGES, f"/lessons/{one}"):
                    client.get(path).raise_for_status()
                    seconds = repeat(partial(client.get, path), number=1, repeat=15)
                    print(f"{path:28} median {1000 * statistics.median(seconds):4.0f} ms", flush=True)


if __name__ == "__main__":
    main()
