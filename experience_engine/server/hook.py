"""Answers the hook client. Whatever goes wrong here, the agent hears nothing and carries on."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import orjson
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine.core.events import Session
from experience_engine.core.moments import SILENCE, Answer, Ask, Moment
from experience_engine.engine import answer_of
from experience_engine.hosts.records import decode
from experience_engine.hosts.senders import Senders
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.team_rules import rules_watcher

_MOST_SESSIONS = 1000
_LARGEST_PAYLOAD = 16 * 2**20
_LARGEST_ON_LOOP = 8 * 2**10
"""A larger payload is read and answered on a thread, so that other agents do not wait for it."""

T = TypeVar("T")

_senders = Senders()


async def hook(request: Request) -> Response:
    began, daemon, reply = time.monotonic(), web.daemon(request), None
    daemon.pacer.note_hook()
    data = await web.raw_body(request, _LARGEST_PAYLOAD)
    with suppress(ValueError):
        began -= min(abs(float(request.scope["query_string"])), 1.0)  # what the client had spent by then
    with daemon.reporting_faults("hooks"):
        run = run_in_threadpool if len(data) > _LARGEST_ON_LOOP else _run_here
        payload, now = await run(decode, data) or {}, time.time()
        host = _senders.host_to_answer(request.path_params["host"], payload)
        if "experience_probe" in payload:  # from `doctor`
            reply = {"experience_probe": os.getpid()}
        elif host and (ask := await run(host.parse_hook, payload, now)):
            daemon.last_hook[host.name] = now
            if ask.moment is Moment.END_OF_TURN:
                ask = replace(ask, headless=host.is_headless(payload, _hook_pid(request)))
            answer = _answer_at_once(daemon, ask, now, began) if run is _run_here else None
            if answer is None:
                answer = await run_in_threadpool(_answer, daemon, ask, now, began)
            reply = host.format_answer(payload, answer)
    return Response(b"\1%s\0" % (orjson.dumps(reply) if reply else b""))


def _hook_pid(request: Request) -> int:
    given = request.headers.get("hook-pid", "")
    return int(given) if given.isdecimal() and len(given) < 10 else 0


async def _run_here(work: Callable[..., T], *arguments: object) -> T:
    return work(*arguments)


def _answer_at_once(daemon: Daemon, ask: Ask, now: float, began: float) -> Answer | None:
    """Returns None where the event loop would have to wait: for a model, or for the session's last call."""
    if ask.moment is Moment.PROMPT or not daemon.is_open:
        return None
    lock = daemon.engine.advisor.lock_of(ask.session.key)
    if not lock.acquire(blocking=False):
        return None
    try:
        return _answer(daemon, ask, now, began)
    finally:
        lock.release()


def _answer(daemon: Daemon, ask: Ask, now: float, began: float) -> Answer:
    if daemon.is_paused:
        return SILENCE
    if not daemon.is_open:
        trouble = daemon.troubles.get("store", "")
        starting = ask.moment is Moment.SESSION_START and trouble
        return Answer(notice=f"Experience Engine is giving no advice. {trouble}") if starting else SILENCE
    if not (project := daemon.engine.project_of(_as_begun(daemon, ask.session))):
        return SILENCE
    if ask.transcript and daemon.watcher.misses_changes and daemon.watcher.covers(Path(ask.transcript)):
        daemon.watcher.note(Path(ask.transcript).resolve())
    answer = answer_of(daemon.engine.advise(ask, project, now))
    rules_watcher(daemon).visit(project)
    if ask.moment is Moment.SESSION_START and not ask.compacted:
        answer = replace(answer, notice=f"{answer.notice} {rules_watcher(daemon).notice(project)}".strip())
    daemon.engine.tallies.add(project.id, now, hooks=1, seconds=time.monotonic() - began)
    return answer


def _as_begun(daemon: Daemon, session: Session) -> Session:
    """Gives a session the folder that it began in. A hook reports where the shell is now."""
    if len(daemon.first_folders) > _MOST_SESSIONS:
        daemon.first_folders.clear()
    first = daemon.first_folders.setdefault(session.key, session.folder)
    return replace(session, folder=first) if first and session.folder.startswith(f"{first}/") else session


routes = [Route("/hook/{host}", hook, methods=["POST"])]
