"""Whose session and which project a request is about. Old clients often say neither."""

from __future__ import annotations

import os
import re

from experience_engine.core.events import Project, Session
from experience_engine.engine import Engine
from experience_engine.hosts import HOSTS
from experience_engine.hosts.projects import find_project
from experience_engine.server.rest.endpoints import Body, Text


class FromSession(Body):
    source_runtime: Text = ""
    source_session: Text = ""

    def session(self, folder: str, default_id: str) -> Session:
        """Names the session by its host, so that one which is also read from its transcript counts once."""
        host = next((name for name in HOSTS if self.source_runtime.lower().startswith(name)), "api")
        return Session(host, self.source_session or default_id, folder)


def folder_of(engine: Engine, path: str) -> str:
    """Finds the folder of the project that holds a file, or gives "" if none does."""
    if not os.path.isabs(path):
        return ""
    checkout = find_project(Session("", "", os.path.dirname(path))).root
    if os.path.exists(os.path.join(checkout, ".git")):
        return checkout
    return max(
        (folder for folder in known_projects(engine) if folder and path.startswith(f"{folder}/")),
        key=len,
        default="",
    )


def known_projects(engine: Engine) -> set[str]:
    return {lesson.project for lesson in engine.lessons} | {page.project for page in engine.history}


def project_called(engine: Engine, name: str) -> Project | None:
    """Finds a project by the Node engine's name for it: its last folder, or its path with dashes for signs.

    Returns None if the settings put it out of bounds. The id is empty if no one known project is meant.
    """
    slug, known = _slug(name), known_projects(engine) - {""}
    meant = [project for project in known if _slug(project) == slug] or [
        project for project in known if f"-{slug}".endswith(f"-{_slug(project.rpartition('/')[2])}")
    ]
    id = meant[0] if len(meant) == 1 else ""
    project = Project(id, id if os.path.isabs(id) else "")
    as_path = name.replace("-", "/") if name.startswith("-") else name
    return project if engine.settings.allows(project, as_path) else None


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", name.lower())
