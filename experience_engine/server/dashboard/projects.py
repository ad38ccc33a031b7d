"""The projects that the pages offer, and their short names."""

from __future__ import annotations

import os

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Session
from experience_engine.core.labels import project_labels
from experience_engine.engine import Engine


def labels_in(engine: Engine) -> dict[str, str]:
    """Names every project that an agent has worked in, with or without lessons, in alphabetical order."""
    record_sets = (engine.lessons, engine.cases, engine.skills, engine.tallies, engine.checkouts)
    ids = {record.project for record_set in record_sets for record in record_set} - {""}
    return dict(sorted(project_labels(ids).items(), key=lambda pair: pair[1].casefold()))


def project_from(engine: Engine, typed: str) -> str:
    """Finds the project that a person typed: its name, its id, a folder, or a part of just one name."""
    typed, labels = typed.strip(), labels_in(engine)
    if not typed or typed in labels:
        return typed
    exact = [id for id, label in labels.items() if label == typed]
    if not exact and os.path.isabs(typed) and os.path.isdir(typed):
        if project := engine.project_of(Session("", "", typed)):
            return project.id
        raise ExperienceError(f"{typed} is left out by `exclude` or `team_projects`.")
    found = exact or [id for id, label in labels.items() if typed.casefold() in label.casefold()]
    if len(found) != 1:
        how_many = "Several projects have" if found else "No project has"
        raise ExperienceError(f"{how_many} {typed!r} in the name. Choose one from the list.")
    return found[0]
