"""The coding agents that we work with. Nothing outside this package knows their formats."""

from experience_engine.hosts.registry import HOSTS
from experience_engine.hosts.transcripts import (
    find_transcripts,
    linked_folders,
    may_be_transcript,
    open_text,
    open_transcript,
    started_at,
    transcripts_under,
)

__all__ = [
    "HOSTS",
    "find_transcripts",
    "linked_folders",
    "may_be_transcript",
    "open_text",
    "open_transcript",
    "started_at",
    "transcripts_under",
]
