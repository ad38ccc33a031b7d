"""Finds the transcripts that a command was pointed at."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import HOSTS, find_transcripts, transcripts_under
from experience_engine.settings import Settings


def transcripts(paths: Sequence[Path], settings: Settings) -> list[Path]:
    """With no path, those of the agents that were set up, or else of any agent."""
    if paths:
        return find_transcripts(paths)
    hosts = [HOSTS[name] for name in settings.agents or HOSTS]
    found = [
        path
        for it in hosts
        for folder in it.transcript_folders(os.environ)
        for path in transcripts_under(folder)
    ]
    if not found:
        raise ExperienceError("No agent has any history here. Give the path of a transcript or a folder.")
    return found
