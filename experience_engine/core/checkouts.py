"""Where on this machine each project was last worked on. A project's id may be a remote, and no folder."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from experience_engine.core.events import Project
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet


@dataclass(frozen=True, slots=True)
class Checkout:
    id: str
    project: str
    root: str


class Checkouts(RecordSet[Checkout]):
    def __init__(self, writer: str) -> None:
        """Daemons that share a database each keep their own rows, because their folders differ."""
        super().__init__()
        self._writer = writer

    def note(self, project: Project) -> None:
        root = project.root.encode(errors="replace").decode()  # a path may be any bytes
        checkout = Checkout(make_id(self._writer, project.id), project.id, root)
        if project.id and posixpath.isabs(root) and self.get(checkout.id) != checkout:
            self.put(checkout)

    def root_of(self, project: str) -> str:
        """Returns the project's folder, or nothing if none is known."""
        if known := self.get(make_id(self._writer, project)):
            return known.root
        return project if posixpath.isabs(project) else ""
