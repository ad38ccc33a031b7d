"""Asks an empty engine at each point of a history, teaches it what happened, and counts how it did."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from experience_engine.advice import stats
from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Call, Message, Outcome, Speaker
from experience_engine.core.failures import Cause
from experience_engine.core.lessons import Claim
from experience_engine.core.moments import Ask, Moment
from experience_engine.engine import Engine
from experience_engine.providers.base import Brain, Embedder
from experience_engine.replay.model import ReplayedModel
from experience_engine.replay.timeline import Phase, Point, Timeline, Transcript
from experience_engine.replay.trace import Line, Tracer
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store


@dataclass(frozen=True, slots=True, kw_only=True)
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
    sent_back: int = 0
    """Turns that would have been sent back for a step that they owed."""
    fixes: int = 0
    """Failures that got a known fix, after the call or before it."""
    fixed_before: int = 0
    """Failures whose error an earlier session had fixed."""
    fixed_before_helped: int = 0
    loops: int = 0
    growth: list[stats.Day] = field(default_factory=list)


class Replay:
    def __init__(
        self,
        settings: Settings,
        embedder: Embedder | None = None,
        project: str = "",
        trace: Callable[[Line], None] | None = None,
        brain: Brain | None = None,
    ) -> None:
        # The calls did run, and today's files say nothing about which paths existed then.
        own = settings.model_copy(update={"guard": False, "database_url": "", "qdrant_url": ""})
        self.engine = Engine(scratch_store(), own, embedder, exists=lambda path: False)
        self.report = Report()
        self._timeline = Timeline(self.engine, project)
        self._tracer = Tracer(self.engine.lessons, trace) if trace else None
        self._model = ReplayedModel(self.engine, brain) if brain else None
        self._sessions: set[str] = set()
        self._warned: set[tuple[str, str]] = set()
        self._fixed: dict[tuple[str, str], str] = {}
        """For a project and an error's signature, the first session that fixed it."""

    @property
    def transcripts_begun(self) -> int:
        return self._timeline.transcripts_begun

    def run(self, transcripts: Iterable[Transcript]) -> Iterator[Given]:
        now = 0.0
        for point in self._timeline.points(transcripts):
            now = point.at
            if self.engine.evolver.is_due(now):
                self.engine.tick(now)
                self._evolve(now)
            if point.session.key not in self._sessions:
                self._begin_session(point)
            yield from self._play(point)
            self._trace_lessons(now)
        if self._model:
            self._model.finish(now)
        self._evolve(now)
        self.report.sessions = len(self._sessions)
        self.report.growth = stats.growth(self.engine.tallies, self.engine.lessons, now)

    def _evolve(self, now: float) -> None:
        self.engine.evolve(now, self.engine.meanings())
        self._trace_lessons(now)

    def _trace_lessons(self, now: float) -> None:
        if self._tracer:
            self._tracer.changed_lessons(now)

    def _begin_session(self, point: Point) -> None:
        self._sessions.add(point.session.key)
        if self._model:
            self._model.before_session(point.project.id, point.at)
            self._trace_lessons(point.at)
        if self._tracer:
            self._tracer.session(point.session.key, point.at)
        self._ask(point, Ask(Moment.SESSION_START, point.session))

    def _play(self, point: Point) -> list[Given]:
        event = point.event
        if point.phase is Phase.TURN_ENDS:
            closing = event.text if isinstance(event, Message) else ""
            given = self._ask(point, Ask(Moment.END_OF_TURN, point.session, last_message=closing))
            self.report.sent_back += bool(given)
            return given
        if isinstance(event, Call):
            return (
                self._before_call(point, event)
                if point.phase is Phase.BEGINS
                else self._after_call(point, event)
            )
        if point.phase is Phase.ENDS:
            self.engine.learn(point.session, point.project, event, event.at)
            return []
        return self._at_prompt(point, event) if event.speaker in (Speaker.PERSON, Speaker.SCRIPT) else []

    def _at_prompt(self, point: Point, message: Message) -> list[Given]:
        self.engine.casebook.settle(point.at)
        offered = self._ask(point, Ask(Moment.PROMPT, point.session, prompt=message.text))
        self.report.prompts += 1
        self.report.offers += bool(offered)
        return offered

    def _before_call(self, point: Point, call: Call) -> list[Given]:
        unrun = replace(call, outcome=Outcome.UNKNOWN, output="", exit_code=None, seconds=0.0)
        given = self._ask(point, Ask(Moment.BEFORE_CALL, point.session, unrun))
        earlier = (self.engine.lessons.get(one.lesson_id) for one in given if one.from_earlier_session)
        claims = {lesson.claim for lesson in earlier if lesson}
        if Claim.FAILURE in claims:
            parsed = ParsedCall(call, point.project.root)
            self.report.caught += bool(parsed.failure)
            self.report.wrong += parsed.went_well and not parsed.changes
            self._warned.add((point.session.key, call.id))
        self.report.reminders += Claim.WISH in claims
        return given

    def _after_call(self, point: Point, call: Call) -> list[Given]:
        session, project = point.session, point.project
        parsed = ParsedCall(call, project.root)
        given = self._ask(point, Ask(Moment.AFTER_CALL, session, call))
        self.report.calls += 1
        self.report.loops += sum(one.kind is Kind.LOOP for one in given)
        if parsed.failure and parsed.failure.cause is not Cause.SILENT:
            helped = (session.key, call.id) in self._warned or any(one.kind is Kind.FIX for one in given)
            known = self._fixed.get((project.id, parsed.failure.signature), session.key) != session.key
            self.report.failures += 1
            self.report.fixes += helped
            self.report.fixed_before += known
            self.report.fixed_before_helped += known and helped
        for signature in self.engine.learn(session, project, parsed, call.at).fixed_errors:
            self._fixed.setdefault((project.id, signature), session.key)
        return given

    def _ask(self, point: Point, ask: Ask) -> list[Given]:
        entries = self.engine.advise(ask, point.project, point.at)
        if self._tracer:
            self._tracer.advice(entries, is_stop=ask.moment is Moment.END_OF_TURN)
        return [self._given(entry, point) for entry in entries]

    def _given(self, entry: Entry, point: Point) -> Given:
        event, lesson = point.event, self.engine.lessons.get(entry.subject)
        return Given(
            kind=entry.kind,
            call_id=event.id,
            lesson_id=entry.subject,
            detector=lesson.detector if lesson else "",
            from_earlier_session=bool(
                lesson and all(one.session != entry.session for one in lesson.examples[:1])
            ),
            text=entry.text,
            at=entry.at,
            about=event.text if isinstance(event, Message) else entry.call,
            failed=isinstance(event, Call) and bool(ParsedCall(event, point.project.root).failure),
        )
