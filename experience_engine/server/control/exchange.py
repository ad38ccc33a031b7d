"""Operations that move a whole store."""

from __future__ import annotations

import time
from pathlib import Path

from pydantic import BaseModel

from experience_engine import steering
from experience_engine.core.events import Project
from experience_engine.engine import Engine
from experience_engine.exchange import archive, node, principles
from experience_engine.server import web
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.callers import project_called

_LARGEST_EXPORT = 2**30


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


routes = [
    *operations(share, export, import_node),
    web.route("/control/import_store", import_store, _Export, limit=_LARGEST_EXPORT),
]
