"""Learning from a text, and evolving, on request."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pydantic import Field

from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import make_id
from experience_engine.core.moves import Action, Move
from experience_engine.engine import Engine
from experience_engine.hosts import open_text
from experience_engine.hosts.base import Batch
from experience_engine.hosts.node_lines import read_lines
from experience_engine.learning.notes import from_prose
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.callers import FromSession, project_called
from experience_engine.server.rest.endpoints import Body, Endpoint, Reply, Text


class Extract(FromSession):
    transcript: str = Field(min_length=1)
    project_path: Text = ""


class Extracted(Reply):
    stored: int
    success: bool


class Evolve(Body):
    trigger: Text = "api"


class Moves(Reply):
    promoted: int
    abstracted: int
    demoted: int
    archived: int


class Evolved(Moves):
    success: bool


def extract(daemon: Daemon, body: Extract) -> Extracted:
    """Learns from an agent's transcript, the Node hooks' summary, or prose. `stored` counts new lessons."""
    text, now = body.transcript, time.time()
    session = body.session(body.project_path, make_id(text))
    daemon.last_learn = now
    batches: Iterable[Batch] = ()
    if reader := open_text(text):
        batches = reader.read()
    elif lines := read_lines(text, session, now):
        batches = [lines]

    def learn(engine: Engine) -> int:
        known, project = {lesson.id for lesson in engine.lessons}, _project(engine, session)
        if project and not batches and (proposal := from_prose(text, project.id, now)):
            engine.learner.propose(proposal, now)
        for batch in batches:
            told = replace(
                batch.session,
                id=batch.session.id or session.id,
                folder=batch.session.folder or session.folder,
            )
            if project := _project(engine, told):
                engine.observe(Batch(told, batch.events), project)
        new = sum(lesson.id not in known for lesson in engine.lessons)
        if project:
            engine.tallies.add(project.id, now, extractions=1, lessons=0 if batches else new)
        return new

    return Extracted(stored=daemon.write(learn), success=True)


def evolve(daemon: Daemon, body: Evolve) -> Evolved:
    """Promotes, abstracts, demotes and archives lessons now."""
    return Evolved(**count_moves(daemon.evolve()), success=True)


def count_moves(moves: Iterable[Move]) -> dict[str, int]:
    actions = Counter(move.action for move in moves)
    return {
        "promoted": actions[Action.PROMOTE],
        "abstracted": actions[Action.ABSTRACT],
        "demoted": actions[Action.DEMOTE],
        "archived": actions[Action.ARCHIVE],
    }


def _project(engine: Engine, session: Session) -> Project | None:
    name = session.folder
    if not name or os.path.isabs(name) or name[1:2] == ":":
        return engine.project_of(session)
    found = project_called(engine, name)
    return Project(name, "") if found and not found.id else found


endpoints = [Endpoint("POST", "/api/extract", extract), Endpoint("POST", "/api/evolve", evolve)]
