"""What a host adapter provides. Nothing outside this package knows a host's formats."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from experience_engine.core.events import CallKind, Event, Session
from experience_engine.core.moments import Answer, Ask

if TYPE_CHECKING:
    from experience_engine.hosts.parser import Parser

Json = dict[str, Any]
Environment = Mapping[str, str]

HOOK_PROGRAM = "experience-hook"
"""A hook whose command holds this word is ours."""
HOOK_SECONDS = 5
"""How long a host waits for our hook, which gives up sooner by itself."""
MCP_SERVER = "experience"

MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
"""What taking apart JSON of an unexpected shape raises."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive events of one session. A call appears once its result is known."""

    session: Session
    events: list[Event]


class Reader(Protocol):
    """Follows one transcript. It may repeat events, which the engine drops by id."""

    host: str
    offset: int
    """Give this to `open_transcript` to resume. It stays before any call that awaits its result."""
    skipped: int
    """Lines that were broken, too long or of no known shape."""

    def read(self) -> Iterator[Batch]:
        """What has been added since the last call, in batches of bounded size."""


@dataclass(frozen=True, slots=True)
class FileEdit:
    """A change to one of a host's files, shown to the user before it is made."""

    path: Path
    before: str | None
    after: str | None
    """None removes the file."""


class Host(Protocol):
    """A coding agent. Each `plan_` method only reads, and raises `ExperienceError` if it cannot parse."""

    name: str
    title: str

    @property
    def variables(self) -> tuple[str, ...]:
        """The environment variables that move its folders."""

    @property
    def parser(self) -> type[Parser] | None:
        """Reads its transcripts, if they are files of JSON records."""

    @property
    def kinds(self) -> Mapping[str, CallKind]:
        """What each of its tools does."""

    def is_installed(self, env: Environment) -> bool: ...

    def transcript_folders(self, env: Environment) -> list[Path]:
        """Where its history is kept, whether or not the folders exist yet."""

    def skill_folder(self, env: Environment, project: Path | None = None) -> Path:
        """Where it loads `<name>/SKILL.md` from, for the user or for one project."""

    def claim(self, payload: Json) -> str:
        """For a host that runs another's hooks too: an id for the event if the payload is its own, or ""."""

    def parse_hook(self, payload: Json, now: float) -> Ask | None:
        """Reads a hook's payload. None for an event that needs no answer, or of an unknown shape."""

    def is_headless(self, payload: Json, hook_pid: int) -> bool:
        """Whether a script started the run. `hook_pid` is the waiting hook's process, or 0 if unknown."""

    def format_answer(self, payload: Json, answer: Answer) -> Json | None:
        """Words an answer as the host takes it. None prints nothing."""

    def installed_command(self, env: Environment) -> str | None:
        """The hook command that its settings hold now."""

    def plan_install(self, env: Environment, command: str) -> list[FileEdit]:
        """Registers `command` for each of our events that does not have it yet."""

    def plan_mcp(self, env: Environment, argv: Sequence[str], variables: Environment) -> list[FileEdit]:
        """Registers our MCP server. Apply `plan_install` first: both may change the same file."""

    def plan_uninstall(self, env: Environment) -> list[FileEdit]:
        """Removes our hooks and our MCP server."""

    def steps_left(self, env: Environment) -> list[str]:
        """What only the user can do before our hooks run, such as trusting them."""


def server_entry(argv: Sequence[str], variables: Environment) -> Json:
    """Describes our MCP server with the keys that most hosts' settings share."""
    return {"command": argv[0], "args": list(argv[1:]), "env": dict(variables)}
