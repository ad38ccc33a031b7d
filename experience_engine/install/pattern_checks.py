"""Says what each pattern of `exclude` and `team_projects` matches, for `doctor`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Session
from experience_engine.core.redact import redact
from experience_engine.environment.home import Home
from experience_engine.environment.project_patterns import folders_of, matches
from experience_engine.hosts import open_transcript, transcripts_under
from experience_engine.hosts.projects import find_project, remotes_of
from experience_engine.install.profiles import history_folders
from experience_engine.settings import Settings

_MOST_TRANSCRIPTS = 200
_MOST_NAMED = 3


def check_patterns(settings: Settings, home: Home) -> Iterator[tuple[str, Literal["ok", "warn"], str]]:
    """Yields the name, the result and the detail of one check for each pattern."""
    patterns = [("Exclude", pattern) for pattern in settings.exclude]
    patterns += [("Team project", pattern) for pattern in settings.team_projects if settings.database_url]
    sessions = {Session("", "", os.getcwd()), *_recent_sessions(settings, home)} if patterns else set()
    projects = {(find_project(session), session.folder) for session in sessions}
    for name, pattern in patterns:
        found = {
            project.id
            for project, folder in projects
            if matches([pattern], (project.id, project.root, folder))
            or (name == "Exclude" and matches([pattern], remotes_of(project)))
        }
        named = sorted(found | set(map(os.path.realpath, folders_of(pattern))))
        if named:
            more = f" and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
            yield name, "ok", redact(f"`{pattern}` matches {', '.join(named[:_MOST_NAMED])}{more}")
        else:
            advice = (
                "Check its spelling: write a folder from / or ~, or a remote as `git remote -v` prints it."
            )
            yield name, "warn", f"`{redact(pattern)}` matches no folder and no recent project. {advice}"


def _recent_sessions(settings: Settings, home: Home) -> Iterator[Session]:
    """Only where each session ran is looked at. The store cannot say, since it has nothing of those."""
    paths = [path for folder in history_folders(settings.agents, home) for path in transcripts_under(folder)]
    for path in sorted(paths, key=_modified)[-_MOST_TRANSCRIPTS:]:
        with suppress(OSError, ExperienceError):
            if (reader := open_transcript(path)) and (batch := next(iter(reader.read()), None)):
                yield batch.session


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # the host has just deleted it
        return 0.0
