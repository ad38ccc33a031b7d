"""What the MCP server lets an agent do. It is shown, and can change, only the project that it works in."""

from __future__ import annotations

import time
from typing import Any
from weakref import WeakKeyDictionary

from experience_engine import views
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import Status, make_id
from experience_engine.core.records import SHORT_ID
from experience_engine.core.triggers import Trigger
from experience_engine.core.words import shorten
from experience_engine.learning.plain_bans import command_trigger
from experience_engine.reflection import agent
from experience_engine.reflection.answers import read_trigger
from experience_engine.reflection.requests import Request
from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon

_MOST_CANDIDATES = 200
_LONGEST_HIT = 1000
_LAG = 2.0
"""Seconds for which a person's message may be missing from the transcript that is being written."""
_MODEL = "agent"


_fetched: WeakKeyDictionary[Daemon, dict[str, Request]] = WeakKeyDictionary()
"""For each project, the request that an agent has yet to answer. After a restart it is made anew."""


def search_for_agent(daemon: Daemon, query: str, limit: int, folder: str) -> object:
    """Unlike a person, an agent is shown neither other projects' details nor what has stopped speaking."""
    engine, hits = daemon.engine, []
    if not (project := engine.project_of(Session("", "", folder))):
        return []
    for hit in engine.finder.search(query, _MOST_CANDIDATES):
        if lesson := engine.lessons.get(hit.id):
            speaks = lesson.status is Status.ACTIVE and lesson.applies_in(project.id)
            text = lesson.advice_in(project.id) if speaks else ""
        else:
            text = hit.content if hit.project == project.id and hit.kind != "mistake" else ""
        if text:
            hits.append({"id": hit.id, "kind": hit.kind, "text": shorten(text, _LONGEST_HIT)})
    return hits[:limit]


def propose_for_agent(
    daemon: Daemon, advice: str, quote: str, folder: str, command: str = "", triggers: tuple[Any, ...] = ()
) -> object:
    """An agent only proposes. The rule waits for review unless the person typed the words that it quotes."""
    project, reflector = _project(daemon, folder).id, daemon.engine.reflector
    given = [*([command_trigger(command)] if command else []), *map(_trigger, triggers)]
    deadline = time.monotonic() + (_LAG if daemon.settings.agents else 0.0)
    while not agent.message_with(reflector, project, quote, time.time()) and time.monotonic() < deadline:
        daemon.wake.set()
        daemon.stopping.wait(0.2)
    now = time.time()
    result = daemon.write(lambda engine: agent.propose_wish(reflector, project, advice, quote, given, now))
    assert result.lesson
    decision = result.decision
    outcome = {"reason": decision.reason, "objections": decision.objections, "is_new": result.is_new}
    return views.summary(result.lesson, now) | outcome


def request_for_agent(daemon: Daemon, folder: str) -> object:
    """Gives the same request until it is answered, by the agent or by a provider."""
    project, reflector = _project(daemon, folder).id, daemon.engine.reflector
    with daemon.lock:
        requests = _fetched.setdefault(daemon, {})
        fetched = requests.get(project)
        if fetched is None or not reflector.is_current(fetched) or reflector.is_answered(fetched):
            requests.pop(project, None)
            # The user's rules for every project come last.
            waiting = reflector.waiting(project) or reflector.waiting("")
            if not waiting:
                return None
            requests[project] = reflector.request(waiting)
        return {"id": _id_of(requests[project]), "prompt": requests[project].prompt}


def answer_from_agent(daemon: Daemon, id: str, answer: str) -> object:
    with daemon.lock:
        requests, reflector = _fetched.setdefault(daemon, {}), daemon.engine.reflector
        project = next((name for name, request in requests.items() if _id_of(request) == id.strip()), None)
        if project is None:
            raise ExperienceError(f"No request with the id {id!r} is open. Call `next_request`.")
        request = requests.pop(project)
        outcome, again = daemon.write(lambda engine: reflector.take(request, answer, _MODEL, time.time()))
        if again:
            requests[project] = again
        left = len(reflector.waiting(project)) + len(reflector.waiting(""))
    return {
        "changes": outcome.changes,
        "rejected": outcome.rejected,
        "fault": outcome.fault,
        "has_second_try": again is not None,
        "waiting": left,
    }


def _project(daemon: Daemon, folder: str) -> Project:
    if not (project := daemon.engine.project_of(Session("", "", folder))):
        raise ExperienceError("The user's settings leave this project out.")
    return project


def _trigger(written: object) -> Trigger:
    try:
        return read_trigger(written)
    except ValueError as error:
        raise ExperienceError(f"Not kept: {shorten(str(error), 300)}. Correct the trigger.") from None


def _id_of(request: Request) -> str:
    return make_id(request.project, request.prompt)[:SHORT_ID]


routes = operations(search_for_agent, propose_for_agent, request_for_agent, answer_from_agent)
