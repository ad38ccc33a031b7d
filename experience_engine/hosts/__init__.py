"""The coding agents that we work with. Nothing outside this package knows their formats."""

from experience_engine.hosts.base import Host
from experience_engine.hosts.claude.host import Claude
from experience_engine.hosts.codex.host import Codex
from experience_engine.hosts.gemini.host import Gemini
from experience_engine.hosts.opencode.host import OpenCode
from experience_engine.hosts.transcripts import (
    find_transcripts,
    may_be_transcript,
    open_text,
    open_transcript,
    started_at,
    transcripts_under,
)

HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), OpenCode())}

__all__ = [
    "HOSTS",
    "find_transcripts",
    "may_be_transcript",
    "open_text",
    "open_transcript",
    "started_at",
    "transcripts_under",
]
