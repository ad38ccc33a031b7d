"""The one vocabulary into which every host's transcripts and hooks are turned.

Times are seconds since the epoch.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

MARKER = "[Experience"
"""Part of every message that we send, so that none of them is learned from when it comes back."""

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True, slots=True)
class Session:
    host: str
    id: str
    """The id that hooks report. A subagent has its parent's."""
    folder: str
    """Where the session started; empty when the host does not say."""
    agent: str = ""
    """Tells a subagent from its parent and its siblings."""
    remote: str = ""
    """The git remote, where the host recorded one."""
    branch: str = ""
    """The branch that it began on, where the host recorded one. It helps to place a removed worktree."""

    @property
    def key(self) -> str:
        """What "once per session" counts by."""
        return f"{self.host}:{self.id}"


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    """The normalised git remote, else the main checkout, else the starting folder."""
    root: str
    """The top of this checkout, which differs between worktrees. Paths are stored relative to it."""


class Speaker(StrEnum):
    PERSON = "person"
    """Only words that a person typed."""
    AGENT = "agent"
    PARENT = "parent"
    """The task that an agent gave its subagent."""
    SCRIPT = "script"
    """The opening prompt of a headless run, which a program may have written."""


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    at: float
    speaker: Speaker
    text: str
    interrupts: bool = False
    """The person stopped the agent in order to say this."""


class CallKind(StrEnum):
    SHELL = "shell"
    EDIT = "edit"
    WRITE = "write"
    READ = "read"
    SEARCH = "search"
    OTHER = "other"


class Outcome(StrEnum):
    WORKED = "worked"
    FAILED = "failed"
    DECLINED = "declined"
    """A person rejected or stopped it."""
    REFUSED = "refused"
    """We refused it."""
    UNKNOWN = "unknown"
    """It has not run yet, or was cancelled with no person involved."""


@dataclass(frozen=True, slots=True)
class Change:
    """What a call does to one file. Writing a whole file has no `old`."""

    path: str
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    """The host's id for the call; empty in a hook that has none."""
    at: float
    kind: CallKind
    tool: str
    """The host's name for the tool."""
    cwd: str = ""
    command: str = ""
    changes: tuple[Change, ...] = ()
    paths: tuple[str, ...] = ()
    """What a read or a search looks at."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The short scalar arguments of a read, a search or another tool, such as `limit` or a skill's name."""
    outcome: Outcome = Outcome.UNKNOWN
    output: str = ""
    """Without the host's wrapping or our own text; its head and tail when long."""
    exit_code: int | None = None
    seconds: float = 0.0
    """From the call to its result."""
    host_guard: bool = False
    """The host's own bookkeeping failed it ("read the file first", edit text not found)."""


Event = Message | Call
