"""Runs a history in time order through an empty engine, which at each moment knows only the past."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from experience_engine.advice import stats
from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Call, Event, Message, Outcome, Project, Session, Speaker
from experience_engine.core.failures import Cause
from experience_engine.core.lessons import Claim
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.redact import redact_event
from experience_engine.engine import Engine
from experience_engine.hosts import open_transcript, started_at
from experience_engine.hosts.base import Batch
from experience_engine.hosts.projects import project_at
from experience_engine.providers.base import Embedder
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store

Transcript = tuple[float, Callable[[], Iterable[Batch]]]
"""When it began, and how to read it."""


@dataclass(frozen=True, slots=True)
class Given:
    """One piece of advice, and the call or prompt that drew it."""

    kind: Kind
    call_id: str
    lesson_id: str
    detector: str
    from_earlier_session: bool
    text: str
    at: float
    about: str
    failed: bool


@dataclass(slots=True)
class Report:
    sessions: int = 0
    calls: int = 0
    failures: int = 0
    prompts: int = 0
    offers: int = 0
    caught: int = 0
    """Calls that failed after a warning from an earlier session."""
    wrong: int = 0
    """Calls that went well although such a warning said that they would fail."""
    reminders: int = 0
    """Calls that drew a person's wish."""
    fixes: int = 0
    """Failures that got a known fix, after the call or before it."""
    fixed_before: int = 0
    """Failures whose error an earlier session had mended."""
    fixed_before_helped: int = 0
    loops: int = 0
    growth: list[stats.Day] = field(default_factory=list)


@dataclass(order=True, slots=True)
class _Moment:
    at: float
    order: int
    ends: bool = field(compare=False)
    """The call's result has come; otherwise it is about to run."""
    session: Session = field(compare=False)
    project: Project = field(compare=False)
    event: Event = field(compare=False)


class Replay:
    def __init__(self, settings: Settings, embedder: Embedder | None = None, project: str = "") -> None:
        # The calls did run, and today's files say nothing about which paths existed then.
        own = settings.model_copy(update={"guard": False, "database_url": "", "qdrant_url": ""})
        self.engine = Engine(scratch_store(), own, embedder, exists=lambda path: False)
        self.report = Report()
        self.transcripts_begun = 0
        self._project = project
        self._sessions: set[str] = set()
        self._warned: set[tuple[str, str]] = set()
        self._mended: dict[tuple[str, str], str] = {}
        """For a project and an error's signature, the first session that mended it."""

    def run(self, transcripts: Iterable[Transcript]) -> Iterator[Given]:
        now = 0.0
        for moment in self._in_order(transcripts):
            now = moment.at
            if self.engine.evolver.is_due(now):
                self.engine.tick(now)
                self.engine.evolve(now, self.engine.meanings())
            yield from self._ended(moment) if moment.ends else self._began(moment)
        self.engine.evolve(now, self.engine.meanings())
        self.report.sessions = len(self._sessions)
        self.report.growth = stats.growth(self.engine.tallies, self.engine.lessons, now)

    def _in_order(self, transcripts: Iterable[Transcript]) -> Iterator[_Moment]:
        """A transcript is read when the clock reaches its start, so only sessions that overlap are held."""
        heap: list[_Moment] = []
        order = count()
        for began, read in sorted(transcripts, key=lambda it: it[0]):
            while heap and heap[0].at < began:
                yield heapq.heappop(heap)
            self.transcripts_begun += 1
            clocks: dict[Session, float] = {}
            for batch in read():
                session, project = batch.session, self.engine.project_of(batch.session)
                if project is None:
                    continue
                project = replace(project, id=self._project or project.id)
                for event in map(redact_event, self.engine.seen.admit(session, batch.events)):
                    took = event.seconds if isinstance(event, Call) else 0.0
                    # Results are learned in the order in which the transcript has them.
                    end = clocks[session] = max(clocks.get(session, 0.0), event.at + took)
                    here = project_at(project, event) if isinstance(event, Call) else project
                    heapq.heappush(heap, _Moment(event.at, next(order), False, session, here, event))
                    heapq.heappush(heap, _Moment(end, next(order), True, session, here, event))
        while heap:
            yield heapq.heappop(heap)

    def _began(self, moment: _Moment) -> Iterator[Given]:
        event, report = moment.event, self.report
        self._sessions.add(moment.session.key)
        if isinstance(event, Message):
            if event.speaker in (Speaker.PERSON, Speaker.SCRIPT):
                self.engine.casebook.settle(moment.at)
                offered = self._ask(moment, Ask(Moment.PROMPT, moment.session, prompt=event.text))
                report.prompts += 1
                report.offers += bool(offered)
                yield from offered
            return
        unrun = replace(event, outcome=Outcome.UNKNOWN, output="", exit_code=None, seconds=0.0)
        given = self._ask(moment, Ask(Moment.BEFORE_CALL, moment.session, unrun))
        claims = {
            it.claim
            for one in given
            if one.from_earlier_session and (it := self.engine.lessons.get(one.lesson_id))
        }
        if Claim.FAILURE in claims:
            parsed = ParsedCall(event, moment.project.root)
            report.caught += bool(parsed.failure)
            report.wrong += parsed.went_well and not parsed.changes
            self._warned.add((moment.session.key, event.id))
        report.reminders += Claim.WISH in claims
        yield from given

    def _ended(self, moment: _Moment) -> Iterator[Given]:
        event, session, project = moment.event, moment.session, moment.project
        if isinstance(event, Message):
            self.engine.learn(session, project, event, event.at)
            return
        parsed = ParsedCall(event, project.root)
        given = self._ask(moment, Ask(Moment.AFTER_CALL, session, event))
        self.report.calls += 1
        if parsed.failure and parsed.failure.cause is not Cause.SILENT:
            helped = (session.key, event.id) in self._warned or any(it.kind is Kind.FIX for it in given)
            known = self._mended.get((project.id, parsed.failure.signature), session.key) != session.key
            self.report.failures += 1
            self.report.fixes += helped
            self.report.fixed_before += known
            self.report.fixed_before_helped += known and helped
        self.report.loops += sum(it.kind is Kind.LOOP for it in given)
        self.engine.learn(session, project, parsed, event.at)
        for signature in self.engine.learner.just_mended:
            self._mended.setdefault((project.id, signature), session.key)
        yield from given

    def _ask(self, moment: _Moment, ask: Ask) -> list[Given]:
        return [self._given(entry, moment) for entry in self.engine.advise(ask, moment.project, moment.at)]

    def _given(self, entry: Entry, moment: _Moment) -> Given:
        event, lesson = moment.event, self.engine.lessons.get(entry.subject)
        earlier = bool(lesson and (not lesson.examples or lesson.examples[0].session != entry.session))
        failed = isinstance(event, Call) and bool(ParsedCall(event, moment.project.root).failure)
        about = event.text if isinstance(event, Message) else entry.call
        detector = lesson.detector if lesson else ""
        return Given(
            entry.kind, event.id, entry.subject, detector, earlier, entry.text, entry.at, about, failed
        )


def from_files(paths: Iterable[Path]) -> list[Transcript]:
    def reading(path: Path) -> Callable[[], Iterable[Batch]]:
        return lambda: reader.read() if (reader := open_transcript(path)) else ()

    return [(started_at(path), reading(path)) for path in paths]
