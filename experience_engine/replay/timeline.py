"""Merges transcripts into one stream of the moments at which hooks would have fired."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import count
from pathlib import Path

from experience_engine.core.events import Call, Event, Message, Project, Session, Speaker
from experience_engine.core.redact import redact_event
from experience_engine.engine import Engine
from experience_engine.hosts import open_transcript, started_at
from experience_engine.hosts.base import Batch
from experience_engine.hosts.projects import project_at

Transcript = tuple[float, Callable[[], Iterable[Batch]]]
"""When it began, and how to read it."""


class Phase(Enum):
    BEGINS = auto()
    """The message is about to be sent, or the call to run."""
    ENDS = auto()
    TURN_ENDS = auto()
    """The agent is about to stop. The event is the last of its turn."""


@dataclass(order=True, slots=True)
class Point:
    at: float
    order: int
    phase: Phase = field(compare=False)
    session: Session = field(compare=False)
    project: Project = field(compare=False)
    event: Event = field(compare=False)


class Timeline:
    def __init__(self, engine: Engine, project: str) -> None:
        """With `project`, the whole history counts as that one."""
        self.transcripts_begun = 0
        self._engine = engine
        self._project = project
        self._heap: list[Point] = []
        self._order = count()

    def points(self, transcripts: Iterable[Transcript]) -> Iterator[Point]:
        """A transcript is read when the clock reaches its start, so only sessions that overlap are held."""
        for began, read in sorted(transcripts, key=lambda transcript: transcript[0]):
            while self._heap and self._heap[0].at < began:
                yield heapq.heappop(self._heap)
            self.transcripts_begun += 1
            self._add_transcript(read())
        while self._heap:
            yield heapq.heappop(self._heap)

    def _add_transcript(self, batches: Iterable[Batch]) -> None:
        latest: dict[Session, Point] = {}
        for batch in batches:
            session, project = batch.session, self._engine.project_of(batch.session)
            if project is None:
                continue
            project = replace(project, id=self._project or project.id)
            for event in map(redact_event, self._engine.seen.admit(session, batch.events)):
                latest[session] = self._add_event(session, project, event, latest.get(session))
        for last in latest.values():
            self._end_turn(last)

    def _add_event(self, session: Session, project: Project, event: Event, last: Point | None) -> Point:
        if last and isinstance(event, Message) and event.speaker is Speaker.PERSON and not event.interrupts:
            self._end_turn(replace(last, at=min(last.at, event.at)))
        took = event.seconds if isinstance(event, Call) else 0.0
        project = project_at(project, event) if isinstance(event, Call) else project
        # Results are learned in the order in which the transcript has them.
        ended = max(last.at if last else 0.0, event.at + took)
        self._push(Point(event.at, 0, Phase.BEGINS, session, project, event))
        return self._push(Point(ended, 0, Phase.ENDS, session, project, event))

    def _end_turn(self, last: Point) -> None:
        is_prompt = isinstance(last.event, Message) and last.event.speaker is not Speaker.AGENT
        if not last.session.agent and not is_prompt:
            self._push(replace(last, phase=Phase.TURN_ENDS))

    def _push(self, point: Point) -> Point:
        point.order = next(self._order)
        heapq.heappush(self._heap, point)
        return point


def from_files(paths: Iterable[Path]) -> list[Transcript]:
    def reading(path: Path) -> Callable[[], Iterable[Batch]]:
        return lambda: reader.read() if (reader := open_transcript(path)) else ()

    return [(started_at(path), reading(path)) for path in paths]
