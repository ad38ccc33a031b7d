"""Reads what an agent did after it was advised, and settles the ledger's entries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from experience_engine.advice.ledger import Entry, Kind, Ledger
from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.events import HOUR, Outcome, Session
from experience_engine.core.guards import evades_guard
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Evidence, Lesson, Verdict
from experience_engine.core.triggers import CommandTrigger

STRAIGHT_AWAY = 2
"""Within this many calls that do more than look, a fix is an assist."""
PATIENCE = 12
"""After this many, or an hour, the agent has done what it is going to do about the advice."""

_JUDGED = (Kind.WARNING, Kind.REFUSAL, Kind.FIX)


class Judge:
    def __init__(self, lessons: LessonIndex, ledger: Ledger, announce: Callable[[Entry], None]) -> None:
        self._lessons = lessons
        self._ledger = ledger
        self._announce = announce
        self._calls_since: dict[str, int] = {}
        """For each entry whose advised call has been seen, how many calls have followed that one."""

    def observe(self, session: Session, parsed: ParsedCall) -> None:
        for entry in self._ledger.of_session(session.key):
            lesson = self._lessons.get(entry.subject)
            if lesson is None or entry.agent != session.agent or not _is_open(entry, parsed.call.at):
                continue
            if entry.id in self._calls_since:
                self._follow(entry, lesson, parsed)
            elif parsed.call.at > entry.at:
                self._calls_since[entry.id] = 0
                self._follow(entry, lesson, parsed)
            elif parsed.fingerprint == entry.fingerprint:
                self._calls_since[entry.id] = 0

    def note(self, session: Session, lesson: str, verdict: Verdict) -> None:
        """Evidence that the learner found about a lesson is also the outcome of giving it."""
        for entry in self._ledger.of_session(session.key):
            if entry.subject == lesson and entry.kind in (Kind.WARNING, Kind.REFUSAL) and not entry.verdict:
                self._put(replace(entry, verdict=verdict))

    def close(self, now: float) -> None:
        """Settles the advice that sessions have fallen silent about."""
        for entry in filter(None, map(self._ledger.get, list(self._calls_since))):
            if now - entry.at > HOUR:
                self._give_up(entry, now)

    def rule(self, lesson: Lesson, verdict: Verdict) -> None:
        """A person's own verdict replaces ours, on the latest time that the lesson was given."""
        given = [it for it in self._ledger.about(lesson.id) if it.kind in _JUDGED]
        if given and not (
            verdict is Verdict.CONFIRMED and given[-1].verdict in (Verdict.SAVE, Verdict.ASSIST)
        ):
            self._put(replace(given[-1], verdict=verdict))

    def _follow(self, entry: Entry, lesson: Lesson, parsed: ParsedCall) -> None:
        if parsed.call.outcome not in (Outcome.WORKED, Outcome.FAILED):
            return
        at = parsed.call.at
        if lesson.trigger and lesson.trigger.fires_on(parsed):
            if entry.kind is Kind.REFUSAL or entry.instead:
                self._give_up(replace(entry, instead=""), at)
        elif _takes_advice(entry, lesson, parsed):
            entry = replace(entry, instead=parsed.excerpt)
            failed = entry.kind is Kind.FIX or entry.verdict is Verdict.CONFIRMED
            if entry.kind is Kind.REFUSAL and not entry.verdict:
                self._settle(entry, Verdict.SAVE, at)
            elif lesson.claim is Claim.FAILURE and failed and self._calls_since[entry.id] < STRAIGHT_AWAY:
                self._settle(entry, Verdict.ASSIST, at)
            else:
                self._put(entry)
        if entry.id in self._calls_since and (parsed.changes or parsed.acts):
            self._calls_since[entry.id] += 1
            if self._calls_since[entry.id] >= PATIENCE:
                self._give_up(entry, at)

    def _give_up(self, entry: Entry, at: float) -> None:
        """A wish is judged by what was left standing. A prediction with no outcome stays unjudged."""
        lesson = self._lessons.get(entry.subject)
        if lesson and lesson.is_live and lesson.trigger and lesson.claim is Claim.WISH and not entry.verdict:
            self._settle(entry, Verdict.CONFIRMED if entry.instead else Verdict.IGNORED, at)
        self._calls_since.pop(entry.id, None)

    def _settle(self, entry: Entry, verdict: Verdict, at: float) -> None:
        self._calls_since.pop(entry.id, None)
        self._put(replace(entry, verdict=verdict))
        if lesson := self._lessons.get(entry.subject):
            self._lessons.put(lesson.with_evidence(Evidence(entry.session, verdict, at)))

    def _put(self, entry: Entry) -> None:
        self._ledger.put(entry)
        self._announce(entry)


def _is_open(entry: Entry, at: float) -> bool:
    """A confirmed prediction may yet become an assist."""
    unsettled = entry.verdict is None or (entry.verdict is Verdict.CONFIRMED and not entry.instead)
    return entry.kind in _JUDGED and unsettled and at - entry.at < HOUR


def _takes_advice(entry: Entry, lesson: Lesson, parsed: ParsedCall) -> bool:
    if not parsed.went_well or evades_guard(parsed):
        return False
    if lesson.fix:
        return lesson.fix.fires_on(parsed)
    if entry.kind is not Kind.REFUSAL:
        return False
    # The lesson only says what not to do, so the same job done without it is the fix.
    if isinstance(lesson.trigger, CommandTrigger):
        refused = {command.name for command in lesson.trigger.matches(example_call(entry.call))}
        return any(command.name in refused for command in parsed.commands)
    return any(entry.call.startswith(f"{change.path}: ") for change in parsed.changes)
