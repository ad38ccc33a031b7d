"""Operations that move a whole store, and what the MCP server lets an agent do."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from experience_engine import steering, views
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import Lesson, Status
from experience_engine.core.proposals import Proposer
from experience_engine.core.words import shorten
from experience_engine.engine import Engine
from experience_engine.exchange import archive, node, principles
from experience_engine.exchange.screening import objection
from experience_engine.learning import notes
from experience_engine.learning.plain_bans import command_trigger
from experience_engine.server import web
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.callers import project_called

_LARGEST_EXPORT = 2**30
_MOST_CANDIDATES = 200
_LONGEST_HIT = 1000


class _Export(BaseModel, defer_build=True):
    text: str


def share(daemon: Daemon, id: str) -> object:
    return principles.share(steering.find(daemon.engine, id), daemon.home.user, time.time())


def export(daemon: Daemon, project: str = "") -> object:
    with daemon.lock:
        daemon.engine.store.refresh()
        return archive.dump(
            daemon.engine.store, time.time(), project and project_named(daemon.engine, project)
        )


def import_store(daemon: Daemon, body: _Export) -> object:
    """Loads an export. It is not an ordinary operation, because its body is as large as a store."""

    def load(engine: Engine) -> archive.Loaded:
        loaded = archive.load(engine.store, body.text, lambda id: engine.settings.allows(Project(id, "")))
        engine.store.save()  # the user may delete the file next, so a failure must reach them
        return loaded

    daemon.last_learn = time.time()  # so that no evolution changes what was imported before it is looked at
    return daemon.write(load)


def import_node(daemon: Daemon, folder: Path) -> object:
    def bring_in(engine: Engine) -> node.Switch:
        places: dict[str, Project | None] = {"": Project("", "")}

        def place(name: str) -> str | None:
            if name not in places:
                places[name] = project_called(engine, name)
            return project.id if (project := places[name]) else None

        switch = node.bring_in(
            folder, daemon.home.user, engine.lessons, engine.learner.verifier, place, time.time()
        )
        engine.store.save()
        return switch

    return daemon.write(bring_in)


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


def remember_for_agent(daemon: Daemon, text: str, command: str, folder: str) -> object:
    """An agent only proposes. The rule waits for review unless the person typed its words."""
    if not (project := daemon.engine.project_of(Session("", "", folder))):
        raise ExperienceError("Not kept: the user's settings leave this project out.")
    trigger, now = command_trigger(command) if command else None, time.time()

    def remember(engine: Engine) -> Lesson:
        proposal = notes.note(text, project.id, trigger, engine.history.commands(project.id), Proposer.AGENT)
        said = [one for one in engine.episodes.of_project(project.id) if text in one.focus.person_words]
        reason = objection(text) and f"it {objection(text)}"
        result = None if reason else engine.learner.propose(replace(proposal, episodes=tuple(said)), now)
        if result is None or result.lesson is None:
            reason = result.decision.reason if result else reason
            raise ExperienceError(f"Not kept: {reason}. The user can add it with `experience remember`.")
        return result.lesson

    return views.summary(daemon.write(remember), now)


routes = [
    *operations(share, export, import_node, search_for_agent, remember_for_agent),
    web.route("/control/import_store", import_store, _Export, limit=_LARGEST_EXPORT),
]
