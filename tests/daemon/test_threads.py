"""The rules of docs/architecture.md on who may wait for whom."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from experience_engine import steering
from experience_engine.core.events import Call, CallKind, Project, Session
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.triggers import CommandTrigger
from experience_engine.environment.home import find_home
from experience_engine.server.app import make_app
from experience_engine.server.daemon import Daemon
from experience_engine.settings import Settings

PATIENCE = 60


def forbid_terraform(engine):
    steering.remember(engine, "Never run terraform here.", "", CommandTrigger("terraform"), 0.0)


def test_one_call_sent_from_many_threads_is_refused_once(engine, monkeypatch):
    forbid_terraform(engine)
    put, gate = engine.ledger.put, threading.Barrier(2)

    def put_late(entry):
        """Gives a second thread every chance to decide before the first has recorded."""
        with suppress(threading.BrokenBarrierError):
            gate.wait(0.2)
        put(entry)

    monkeypatch.setattr(engine.ledger, "put", put_late)
    call = Call("", 0.0, CallKind.SHELL, "Bash", command="terraform destroy")
    ask = Ask(Moment.BEFORE_CALL, Session("claude", "s1", "/shop"), call)
    with ThreadPoolExecutor(2) as threads:
        answers = threads.map(lambda now: engine.advise(ask, Project("/shop", "/shop"), now), (1.0, 2.0))
    assert sorted(map(len, answers)) == [0, 1]


@pytest.fixture
def daemon(env):
    daemon = Daemon(find_home(env), Settings())
    daemon.open()
    daemon.token = "owner"
    forbid_terraform(daemon.engine)
    yield daemon
    daemon.close()


async def test_a_large_call_holds_up_its_own_session_and_no_other(daemon, monkeypatch):
    began, finish, advise = threading.Event(), threading.Event(), daemon.engine.advisor._advise

    def slow_if_large(ask, parsed, *arguments):
        if len(parsed.call.command) > 10_000:
            began.set()
            assert finish.wait(PATIENCE)
        return advise(ask, parsed, *arguments)

    def send(session, command):
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": session,
            "cwd": "/shop",
            "tool_name": "Bash",
        }
        return asyncio.create_task(
            client.post("/hook/claude", json=payload | {"tool_input": {"command": command}})
        )

    monkeypatch.setattr(daemon.engine.advisor, "_advise", slow_if_large)
    transport, headers = httpx.ASGITransport(make_app(daemon)), {"Authorization": "Bearer owner"}
    async with httpx.AsyncClient(
        transport=transport, base_url="http://127.0.0.1:1", headers=headers
    ) as client:
        large = send("busy", "ls " + "a" * 20_000)
        assert await asyncio.to_thread(began.wait, PATIENCE)
        same, other = send("busy", "terraform plan"), send("other", "terraform plan")
        assert b"Never run terraform" in (await other).content
        assert not large.done()
        assert not same.done()
        finish.set()
        assert b"Never run terraform" in (await same).content
        await large
