"""Answers a hook at each of the four moments, and writes down what it said."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from experience_engine.advice import notes, wording
from experience_engine.advice.briefing import briefing
from experience_engine.advice.ledger import Entry, Kind, Ledger
from experience_engine.advice.loops import LOOP_AT, Loops
from experience_engine.advice.matching import Force, Match, Matcher
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome, Project
from experience_engine.core.lesson_index import UNTRIGGERED
from experience_engine.core.lessons import Claim, Lesson, Status, make_id
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.redact import redact_event
from experience_engine.core.triggers import CodeTrigger

Offers = Callable[[str, str], tuple[str, str] | None]
"""For a prompt and a project, the id and the text of a skill or case that is worth offering."""


@dataclass(frozen=True, slots=True)
class _Saying:
    kind: Kind
    subject: str
    text: str


class Advisor:
    """One thread asks about calls, so two parallel ones cannot both be refused for the same lesson."""

    def __init__(self, matcher: Matcher, ledger: Ledger, closeness: notes.Closeness, offers: Offers) -> None:
        self._matcher = matcher
        self._ledger = ledger
        self._closeness = closeness
        self._offers = offers
        self._loops = Loops()

    def advise(self, ask: Ask, project: Project, now: float) -> list[Entry]:
        """What to say, already in the ledger."""
        parsed = ParsedCall(ask.call, project.root) if ask.call else None
        if ask.moment is Moment.SESSION_START:
            text, briefed = briefing(
                self._matcher.lessons, project.id, now, partial(self._holds, ask, project)
            )
            # Said even when empty after compaction, because the entry marks what the agent has forgotten.
            worth_it = text or (ask.compacted and self._ledger.of_session(ask.session.key))
            said = [_Saying(Kind.BRIEFING, " ".join(it.id for it in briefed), text)] if worth_it else []
        elif ask.moment is Moment.END_OF_TURN:
            said = []
        elif parsed is None:
            said = self._at_prompt(ask, project.id)
        elif ask.moment is Moment.BEFORE_CALL:
            said = self._before(ask, parsed, project.id, now)
        else:
            said = self._after(ask, parsed, project.id, now)
        return [self._record(saying, ask, parsed, project, now) for saying in said]

    def _holds(self, ask: Ask, project: Project, lesson: Lesson) -> bool:
        return lesson.speaks_to(ask.session.host) and not self._matcher.is_outdated(lesson, project.root)

    def _at_prompt(self, ask: Ask, project: str) -> list[_Saying]:
        heard = self._heard(ask, *Kind)
        filed = self._matcher.lessons.under([UNTRIGGERED], project)
        unheard = [it for it in filed if it.status is Status.ACTIVE and it.id not in heard]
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
        refused = [it for it in self._ledger.of_session(ask.session.key) if it.kind is Kind.REFUSAL]
        # With no session id, a second try could not be told from a first.
        may_refuse = (
            ask.may_refuse and ask.session.id and all(it.fingerprint != parsed.fingerprint for it in refused)
        )
        spent = {it.subject for it in refused}
        stopping = [
            it for it in matches if may_refuse and it.force is Force.REFUSE and it.lesson.id not in spent
        ]
        said = [_Saying(Kind.REFUSAL, it.lesson.id, wording.refusal(it, project)) for it in stopping]
        if stopping or not ask.defers_advice:
            said += self._warnings(ask, [it for it in matches if it not in stopping], project)
        return said

    def _after(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[_Saying]:
        said = []
        if ask.defers_advice and parsed.call.outcome in (Outcome.WORKED, Outcome.FAILED):
            matches = [it for it in self._speaking(ask, parsed, project, now) if _still_holds(it, parsed)]
            said += self._warnings(ask, matches, project)
        if (
            parsed.failure
            and not said
            and (match := self._matcher.after(parsed, project, now, ask.session.host))
        ):
            known = self._heard(ask, Kind.WARNING, Kind.REFUSAL, Kind.FIX)
            # What the session taught us by failing, it has just read in the error itself.
            elsewhere = any(it.session != ask.session.key or it.good for it in match.lesson.examples)
            if elsewhere and match.lesson.id not in known:
                said.append(_Saying(Kind.FIX, match.lesson.id, wording.known_fix(match.lesson, project)))
        times = self._loops.count(f"{ask.session.key}/{ask.session.agent}", parsed)
        if times == LOOP_AT and parsed.fingerprint not in self._heard(ask, Kind.LOOP):
            said.append(_Saying(Kind.LOOP, parsed.fingerprint, wording.loop(times)))
        return said

    def _speaking(self, ask: Ask, parsed: ParsedCall, project: str, now: float) -> list[Match]:
        matches = self._matcher.before(parsed, project, now)
        return [
            it for it in matches if it.force is not Force.SILENT and it.lesson.speaks_to(ask.session.host)
        ]

    def _warnings(self, ask: Ask, matches: list[Match], project: str) -> list[_Saying]:
        heard = self._heard(ask, Kind.WARNING, Kind.REFUSAL)
        new = (it for it in matches if it.lesson.id not in heard)
        return [_Saying(Kind.WARNING, it.lesson.id, wording.warning(it, project)) for it in new]

    def _heard(self, ask: Ask, *kinds: Kind) -> set[str]:
        """What this agent has been told since its context last began."""
        entries = [it for it in self._ledger.of_session(ask.session.key) if it.agent == ask.session.agent]
        began = max((it.at for it in entries if it.kind is Kind.BRIEFING), default=0.0)
        return {id for it in entries if it.at >= began and it.kind in kinds for id in it.subject.split()}

    def _record(
        self, saying: _Saying, ask: Ask, parsed: ParsedCall | None, project: Project, now: float
    ) -> Entry:
        session, call = ask.session, ask.call and redact_event(ask.call)
        entry = Entry(
            make_id(session.key, session.agent, saying.kind, saying.subject, repr(now)),
            project.id, now, saying.kind, session.key, session.agent, saying.subject, saying.text,
            ParsedCall(call, project.root).excerpt if call else "", parsed.fingerprint if parsed else "",
        )  # fmt: skip
        self._ledger.put(entry)
        return entry


def _still_holds(match: Match, parsed: ParsedCall) -> bool:
    """A prediction that a call will fail is not worth giving once the call has worked."""
    about_later = match.lesson.claim is Claim.WISH or isinstance(match.lesson.trigger, CodeTrigger)
    return about_later or not parsed.went_well
