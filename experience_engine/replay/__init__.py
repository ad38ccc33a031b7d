"""Runs a history in time order through an empty engine, which at each moment knows only the past."""

from experience_engine.replay.player import Given, Replay, Report
from experience_engine.replay.timeline import Transcript, from_files

__all__ = ["Given", "Replay", "Report", "Transcript", "from_files"]
