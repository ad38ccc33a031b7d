"""Episodes: short, redacted stretches of a session that may teach something. They decide nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Call, Message, Speaker
from experience_engine.core.lazy import lazy
from experience_engine.core.records import RecordSet
from experience_engine.core.rewrites import Rewrite

MAX_EPISODES = 2500
"""For each project. The oldest go first."""


class Origin(StrEnum):
    """Who wrote a message or a call. It comes from the host's record structure, never from the wording."""

    PERSON = "person"
    AGENT = "agent"
    SCRIPT = "script"


class EpisodeKind(StrEnum):
    MESSAGE = "message"
    """A person's message, with the calls around it."""
    FAILURE = "failure"
    """A call that failed, with what followed."""
    DECLINED = "declined"
    """A call that a person declined, with what the agent did instead."""
    REWORK = "rework"
    """An edit that was changed or undone after something failed."""


_ORIGINS = {Speaker.PERSON: Origin.PERSON, Speaker.SCRIPT: Origin.SCRIPT}


@dataclass(frozen=True)
class Part:
    """One message or call of an episode, shortened."""

    event: Message | Call
    root: str = ""
    """The top of the checkout, which a call's paths are read against."""
    dictated: tuple[str, ...] = ()
    """The words of a call that tool output or a file supplied earlier in the session."""

    @lazy
    def call(self) -> ParsedCall | None:
        return ParsedCall(self.event, self.root) if isinstance(self.event, Call) else None

    @property
    def origin(self) -> Origin:
        """Who wrote the message, or the call itself."""
        if isinstance(self.event, Call):
            return Origin.AGENT
        return _ORIGINS.get(self.event.speaker, Origin.AGENT)

    @property
    def person_words(self) -> str:
        """Its text if a person typed it, and otherwise nothing."""
        return self.event.text if isinstance(self.event, Message) and self.origin is Origin.PERSON else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    id: str
    project: str
    session: str
    """The session's key."""
    agent: str = ""
    kind: EpisodeKind
    before: tuple[Part, ...] = ()
    focus: Part
    """The message, the failed call or the declined call. In a rework, the call that failed."""
    after: tuple[Part, ...] = ()
    rewrite: Rewrite | None = None
    """How the agent then changed lines that it had just written."""
    edited: tuple[str, ...] = ()
    """For a message, the files that were edited in the turn before it."""
    is_open: bool = False
    """What comes next in the session may still be added to `after`."""
    lesson: str = ""
    """The lesson that the rules made of it, or confirmed with it."""

    @property
    def at(self) -> float:
        return self.focus.event.at

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.before, self.focus, *self.after)

    @property
    def host(self) -> str:
        return self.session.partition(":")[0]


class Episodes(RecordSet[Episode]):
    """The stored episodes, by project. Those that are open outlive a restart, and go on from there."""

    def __init__(self) -> None:
        super().__init__()
        self._by_project: dict[str, dict[str, None]] = {}
        self._open: dict[tuple[str, str], dict[str, None]] = {}

    def of_project(self, project: str) -> list[Episode]:
        """Oldest first."""
        found = filter(None, map(self.get, list(self._by_project.get(project, ()))))
        return sorted(found, key=lambda episode: (episode.at, episode.id))

    def open_in(self, session: str, agent: str) -> list[Episode]:
        """Oldest first."""
        ids = self._open.get((session, agent))
        if not ids:
            return []
        return sorted(filter(None, map(self.get, ids)), key=lambda episode: (episode.at, episode.id))

    def still_open(self) -> Iterator[Episode]:
        for ids in list(self._open.values()):
            yield from filter(None, map(self.get, list(ids)))

    def trim(self) -> None:
        """Drops each project's oldest episodes beyond the limit."""
        for project, ids in list(self._by_project.items()):
            if len(ids) > MAX_EPISODES:
                for episode in self.of_project(project)[:-MAX_EPISODES]:
                    self.remove(episode.id)

    def mark_saved(self, id: str, record: Episode | None) -> None:
        """Also drops a closed episode's parsed calls, which are a third of its size and seldom needed."""
        super().mark_saved(id, record)
        for part in record.parts if record and not record.is_open else ():
            vars(part).pop("call", None)

    def load(self, id: str, record: Episode | None) -> None:
        old = self.get(id)
        super().load(id, record)
        if old:
            self._by_project[old.project].pop(id)
        if old and old.is_open:
            del self._open[old.session, old.agent][id]
            if not self._open[old.session, old.agent]:
                del self._open[old.session, old.agent]
        if record:
            self._by_project.setdefault(record.project, {})[id] = None
        if record and record.is_open:
            self._open.setdefault((record.session, record.agent), {})[id] = None
