"""Finds the transcripts that a command was pointed at."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import find_home
from experience_engine.hosts import HOSTS, find_transcripts, transcripts_under
from experience_engine.install.profiles import history_folders
from experience_engine.settings import Settings


def transcripts(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """With no path, those of the agents that were set up, or else of any agent."""
    if paths:
        return find_transcripts(paths)
    folders = history_folders(settings.agents or HOSTS, find_home())
    found = list(dict.fromkeys(path for folder in folders for path in transcripts_under(folder.resolve())))
    if not found:
        raise ExperienceError("No agent has any history here. Give the path of a transcript or a folder.")
    return found
