"""Reads whether an agent took a step that it was told of, and whether the person objected to our advice."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from dataclasses import replace

from experience_engine.advice import steps
from experience_engine.advice.evidence import with_verdict
from experience_engine.advice.ledger import Entry, Kind, Ledger
from experience_engine.core.asking import is_for_now
from experience_engine.core.calls import ParsedCall
from experience_engine.core.clocks import age, is_ahead
from experience_engine.core.events import HOUR, Message, Outcome, Session, Speaker
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Verdict
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.redact import redact
from experience_engine.core.triggers import StepTrigger
from experience_engine.core.words import shorten
from experience_engine.owed.debts import Debts
from experience_engine.owed.passing import complaint, results
from experience_engine.owed.sessions import Sessions
from experience_engine.owed.spelling import is_named_in
from experience_engine.owed.work import Work

_OBJECTION = re.compile(
    r"(?i)\b(?:stop|quit) (?:nagging|blocking|refusing)\b"
    r"|\b(?:that|this) (?:rule|warning|reminder) is (?:wrong|outdated|obsolete|annoying|useless)\b"
)
_MOST_READ = 4000


class StepJudge:
    """Hooks call it as well as the learner, so it writes only the ledger until `close` is called."""

    def __init__(
        self, lessons: LessonIndex, ledger: Ledger, sessions: Sessions, announce: Callable[[Entry], None]
    ) -> None:
        self._lessons = lessons
        self._ledger = ledger
        self._sessions = sessions
        self._announce = announce
        self._lock = threading.Lock()

    def observe_hook(self, ask: Ask, parsed: ParsedCall | None, now: float) -> None:
        if ask.moment is Moment.AFTER_CALL and parsed:
            self._observe_call(ask.session, parsed)
        elif ask.moment is Moment.END_OF_TURN:
            self._observe_stop(ask.session)
        elif ask.moment is Moment.PROMPT:
            self._observe_prompt(ask.session, ask.prompt, now)

    def observe_event(self, session: Session, event: Message | ParsedCall) -> None:
        if isinstance(event, ParsedCall):
            self._observe_call(session, event)
        elif event.speaker is Speaker.PERSON:
            self._observe_prompt(session, event.text, event.at)

    def close(self, now: float) -> None:
        """Makes evidence of the verdicts reached so far. Only the engine's one writer may call it."""
        with self._lock:
            for entry in self._ledger.followed():
                lesson = self._lessons.get(entry.subject)
                objected = entry.verdict is Verdict.REFUTED and lesson and lesson.claim is Claim.WISH
                if objected or (entry.step and (entry.verdict or age(entry.at, now) > HOUR)):
                    self._ledger.put(replace(entry, calls_since=None))
                    if lesson:
                        at = now if is_ahead(entry.at, now) else entry.at
                        self._lessons.put(with_verdict(lesson, entry, self._ledger, at))

    def _observe_call(self, session: Session, parsed: ParsedCall) -> None:
        """Takes a call that the session's work already includes."""
        with self._lock:
            for entry, step in self._waiting(session):
                if parsed.call.at >= entry.at:
                    self._update(entry, _after_call(entry, step, parsed, self._sessions.of(session)))

    def _observe_stop(self, session: Session) -> None:
        """Takes the end of a turn, before anything is said about it."""
        with self._lock:
            for entry, step in self._waiting(session):
                if entry.kind is Kind.STEP and not session.agent:
                    self._update(entry, _at_second_stop(entry, step, self._sessions.of(session)))

    def _observe_prompt(self, session: Session, prompt: str, at: float) -> None:
        """Takes an objection only from the message that follows the advice. A later one is about its task."""
        since = self._sessions.of(session).previous_turn_at
        with self._lock:
            said = self._ledger.of_session(session.key)
            latest = {entry.subject: entry for entry in said if since <= entry.at <= at and _is_a_rule(entry)}
            for entry in latest.values():
                lesson = self._lessons.get(entry.subject)
                if lesson and lesson.claim is Claim.WISH and _objects(prompt, entry):
                    self._update(entry, replace(entry, verdict=Verdict.REFUTED, calls_since=0))

    def _waiting(self, session: Session) -> list[tuple[Entry, StepTrigger]]:
        """Lists this turn's unanswered entries. What the agent does later, the person may have asked for."""
        turn_at = self._sessions.of(session).turn_at
        return [
            (entry, entry.step)
            for entry in self._ledger.of_session(session.key)
            if entry.step and not entry.verdict and entry.calls_since is not None and entry.at >= turn_at
        ]

    def _update(self, old: Entry, new: Entry) -> None:
        if new != old:
            self._ledger.put(new)
            self._announce(new)


def _after_call(entry: Entry, step: StepTrigger, parsed: ParsedCall, work: Work) -> Entry:
    if step.is_last_check:
        return entry
    if entry.kind is Kind.WARNING:  # the command that it came before has run already
        return replace(entry, calls_since=None)
    if not entry.found and any(passed is False for passed in _tries(step.needs, parsed)):
        found = complaint(parsed) or parsed.complaint or "It failed."
        return replace(entry, found=shorten(redact(found), 200))
    if Debts(work).of(step) is None:
        return replace(entry, verdict=Verdict.SAVE, instead=step.needs or f"Edited {step.needs_edit}")
    if _tries(step.before, parsed) and parsed.call.outcome is Outcome.WORKED:
        return replace(entry, verdict=Verdict.IGNORED)
    return entry


def _at_second_stop(entry: Entry, step: StepTrigger, work: Work) -> Entry:
    if step.is_last_check:
        if work.edited_at > entry.at:
            return replace(
                entry, verdict=Verdict.SAVE, instead="Edited further", found="The agent made a change."
            )
    elif entry.found:  # it ran the check, and the person has heard that it fails
        return replace(entry, verdict=Verdict.ASSIST, instead=step.needs)
    elif not (work.awaits_answer or work.was_interrupted):
        return replace(entry, verdict=Verdict.IGNORED)
    return replace(entry, calls_since=None)


def _tries(line: str, parsed: ParsedCall) -> list[bool | None]:
    """Lists how each run of the line's commands within this call went."""
    return [passed for command, passed in results(parsed) if is_named_in(line, command)] if line else []


def _is_a_rule(entry: Entry) -> bool:
    return entry.kind in (Kind.WARNING, Kind.REFUSAL, Kind.STEP)


def _objects(prompt: str, entry: Entry) -> bool:
    if entry.verdict is Verdict.REFUTED or is_for_now(prompt):
        return False
    return bool(
        _OBJECTION.search(prompt[:_MOST_READ]) or (entry.step and steps.is_waived(entry.step, prompt))
    )
