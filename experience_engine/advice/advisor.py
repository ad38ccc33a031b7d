"""Answers a hook at each of the five moments, and writes down what it said."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakValueDictionary

from experience_engine.advice import excerpts, notes, steps, wording
from experience_engine.advice.briefing import INVITATION, briefing
from experience_engine.advice.ledger import Entry, Kind, Ledger
from experience_engine.advice.loops import LOOP_AT, Loops
from experience_engine.advice.matching import MOST_STEPS, Force, Match, Matcher, full_force
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome, Project
from experience_engine.core.lesson_index import UNTRIGGERED
from experience_engine.core.lessons import Claim, Lesson, Status, make_id
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.redact import redact, redact_event
from experience_engine.core.triggers import STEPS, CodeTrigger
from experience_engine.owed.debts import Debt
from experience_engine.owed.sessions import Sessions

Offers = Callable[[str, str], tuple[str, str] | None]
"""For a prompt and a project, the id and the text of a skill or case that is worth offering."""


@dataclass(frozen=True, slots=True)
class _Saying:
    kind: Kind
    subject: str
    text: str
    debt: Debt | None = None


class Advisor:
    """Any thread may ask it. It answers one session one question at a time, so nothing is said twice."""

    def __init__(
        self,
        matcher: Matcher,
        ledger: Ledger,
        sessions: Sessions,
        *,
        closeness: notes.Closeness,
        offers: Offers,
        end_of_turn: Callable[[], str],
        has_mcp: Callable[[str], bool] = lambda host: False,
    ) -> None:
        self._matcher = matcher
        self._ledger = ledger
        self._sessions = sessions
        self._closeness = closeness
        self._offers = offers
        self._end_of_turn = end_of_turn
        self._has_mcp = has_mcp
        self._loops = Loops()
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._making_lock = threading.Lock()

    def lock_of(self, session: str) -> threading.RLock:
        """Returns the lock that is held while a session is being answered."""
        with self._making_lock:
            return self._locks.setdefault(session, threading.RLock())

    def advise(self, ask: Ask, parsed: ParsedCall | None, project: Project, now: float) -> list[Entry]:
        """Returns what to say, which is in the ledger from now on."""
        with self.lock_of(ask.session.key):
            return self._advise(ask, parsed, project, now)

    def _advise(self, ask: Ask, parsed: ParsedCall | None, project: Project, now: float) -> list[Entry]:
        if ask.moment is Moment.SESSION_START:
            said = self._at_start(ask, project, now)
        elif ask.moment is Moment.END_OF_TURN:
            said = self._at_end(ask, project, now)
        elif parsed is None:
            said = self._at_prompt(ask, project.id)
        elif ask.moment is Moment.BEFORE_CALL:
            said = self._before(ask, parsed, project.id, now)
        else:
            said = self._after(ask, parsed, project.id, now)
        return [self._record(saying, ask, parsed, project, now) for saying in said]

    def _at_start(self, ask: Ask, project: Project, now: float) -> list[_Saying]:
        text, briefed = briefing(self._matcher.lessons, project.id, now, partial(self._holds, ask, project))
        if self._has_mcp(ask.session.host):
            text = f"{text}\n{INVITATION}".strip()
        # Said even when empty after compaction, because the entry marks what the agent has forgotten.
        if text or (ask.compacted and self._ledger.of_session(ask.session.key)):
            return [_Saying(Kind.BRIEFING, " ".join(lesson.id for lesson in briefed), text)]
        return []

    def _holds(self, ask: Ask, project: Project, lesson: Lesson) -> bool:
        return lesson.speaks_to(ask.session.host) and not self._matcher.is_outdated(lesson, project.root)

    def _at_prompt(self, ask: Ask, project: str) -> list[_Saying]:
        heard = self._heard(ask, *Kind)
        filed = self._matcher.lessons.under([UNTRIGGERED], project)
        unheard = [lesson for lesson in filed if lesson.status is Status.ACTIVE and lesson.id not in heard]
        said = []
        if note := notes.at_prompt(unheard, ask.prompt, self._closeness):
            said.append(_Saying(Kind.OFFER, note.id, wording.reminder(note, project)))
        if (offer := self._offers(ask.prompt, project)) and offer[0] not in heard:
            said.append(_Saying(Kind.OFFER, *offer))
        return said

    def _before(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[_Saying]:
        matches = self._speaking(ask, parsed, project, now)
        if not matches:
            return []
        stopping = self._stopping(ask, parsed, project, matches)
        said = [
            _Saying(Kind.REFUSAL, match.lesson.id, wording.refusal(match, project), match.debt)
            for match in stopping
        ]
        if stopping or not ask.defers_advice:
            said += self._warnings(ask, [match for match in matches if match not in stopping], project)
        return said

    def _stopping(self, ask: Ask, parsed: ParsedCall, project: str, matches: list[Match]) -> list[Match]:
        """Picks the matches that refuse this call. The same call sent again always runs."""
        refused = [entry for entry in self._ledger.of_session(ask.session.key) if entry.kind is Kind.REFUSAL]
        # With no session id, a second try could not be told from a first.
        if not (ask.may_refuse and ask.session.id):
            return []
        if any(entry.fingerprint == parsed.fingerprint for entry in refused):
            return []
        spent = {entry.subject for entry in refused}
        return [
            match
            for match in matches
            if match.force is Force.REFUSE
            if match.lesson.id not in spent or full_force(match.lesson, project)
        ]

    def _after(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[_Saying]:
        said = []
        if ask.defers_advice and parsed.call.outcome in (Outcome.WORKED, Outcome.FAILED):
            matches = self._speaking(ask, parsed, project, now)
            said += self._warnings(ask, [match for match in matches if _still_holds(match, parsed)], project)
        if parsed.failure and not said:
            said += self._known_fix(ask, parsed, project, now)
        times = self._loops.count(f"{ask.session.key}/{ask.session.agent}", parsed)
        if times == LOOP_AT and parsed.fingerprint not in self._heard(ask, Kind.LOOP):
            said.append(_Saying(Kind.LOOP, parsed.fingerprint, wording.loop(times)))
        return said

    def _known_fix(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[_Saying]:
        match = self._matcher.after(parsed, project, now, ask.session.host)
        if match is None or match.lesson.id in self._heard(ask, Kind.WARNING, Kind.REFUSAL, Kind.FIX):
            return []
        # What the session taught us by failing, it has just read in the error itself.
        if not any(example.session != ask.session.key or example.good for example in match.lesson.examples):
            return []
        return [_Saying(Kind.FIX, match.lesson.id, wording.known_fix(match.lesson, project))]

    def _at_end(self, ask: Ask, project: Project, now: float) -> list[_Saying]:
        work, earlier = self._sessions.of(ask.session), self._ledger.of_session(ask.session.key)
        if steps.why_not_send_back(ask, work, earlier, self._end_of_turn()):
            return []
        self._sessions.note_check(ask.session, project.id, now)
        # An agent that passed over a learned step had its reason, which still holds in the next turn.
        passed_over = steps.passed_over(earlier)
        lessons = [
            lesson
            for lesson in self._matcher.lessons.under([STEPS], project.id)
            if lesson.status is Status.ACTIVE and lesson.speaks_to(ask.session.host)
            if lesson.is_personal or lesson.id not in passed_over
        ]
        lessons.sort(key=lambda lesson: (-lesson.times_said, not lesson.is_personal))
        said: dict[object, _Saying] = {}
        for lesson, debt in steps.worth_saying(steps.owed_at_end(lessons, work), self._heard(ask, Kind.STEP)):
            what = (debt.command, debt.edit) if debt.command or debt.edit else lesson.id
            if what in said:
                continue
            if self._matcher.at_end(lesson, debt, project.id, project.root, now).force is not Force.SILENT:
                said[what] = _Saying(Kind.STEP, lesson.id, wording.step(lesson, debt, project.id), debt)
            if len(said) == MOST_STEPS:
                break
        listed = list(said.values())
        return [*listed[:-1], *(replace(last, text=f"{last.text} {wording.ONCE}") for last in listed[-1:])]

    def _speaking(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[Match]:
        work = self._sessions.of(ask.session) if ask.session.id else None
        return [
            match
            for match in self._matcher.before(parsed, project, now, work)
            if match.force is not Force.SILENT and match.lesson.speaks_to(ask.session.host)
        ]

    def _warnings(self, ask: Ask, matches: list[Match], project: str) -> list[_Saying]:
        heard = self._heard(ask, Kind.WARNING, Kind.REFUSAL)
        return [
            _Saying(Kind.WARNING, match.lesson.id, wording.warning(match, project), match.debt)
            for match in matches
            if match.lesson.id not in heard
        ]

    def _heard(self, ask: Ask, *kinds: Kind) -> set[str]:
        """Lists what this agent has been told since its context last began."""
        session = ask.session
        entries = [entry for entry in self._ledger.of_session(session.key) if entry.agent == session.agent]
        began = max((entry.at for entry in entries if entry.kind is Kind.BRIEFING), default=0.0)
        recent = (entry for entry in entries if entry.at >= began and entry.kind in kinds)
        return {id for entry in recent for id in entry.subject.split()}

    def _record(
        self, saying: _Saying, ask: Ask, parsed: ParsedCall | None, project: Project, now: float
    ) -> Entry:
        session, lesson = ask.session, self._matcher.lessons.get(saying.subject)
        entry = Entry(
            id=make_id(session.key, session.agent, saying.kind, saying.subject, repr(now)),
            project=project.id,
            at=now,
            kind=saying.kind,
            session=session.key,
            agent=session.agent,
            subject=saying.subject,
            text=redact(saying.text),  # it may quote the live call, or a rule from a file
            step=saying.debt.step if saying.debt else None,
            calls_since=0 if saying.debt else None,
        )
        if parsed:
            redacted = ParsedCall(redact_event(parsed.call), project.root)
            entry = replace(
                entry,
                call=excerpts.offence(lesson, redacted) if lesson else redacted.excerpt,
                aim=excerpts.aim(lesson, redacted) if lesson else (),
                fingerprint=parsed.fingerprint,
            )
        elif saying.debt:
            entry = replace(entry, call=f"Ending the turn after editing {saying.debt.file}")
        self._ledger.put(entry)
        return entry


def _still_holds(match: Match, parsed: ParsedCall) -> bool:
    """A prediction that a call will fail is not worth giving once the call has worked."""
    about_later = match.lesson.claim is Claim.WISH or isinstance(match.lesson.trigger, CodeTrigger)
    return about_later or not parsed.went_well
