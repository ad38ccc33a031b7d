"""Reads what an agent did after it was advised about a call, and settles the ledger's entries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from experience_engine.advice import excerpts
from experience_engine.advice.evidence import with_verdict, without_save
from experience_engine.advice.ledger import JUDGED, Entry, Kind, Ledger
from experience_engine.core.calls import ParsedCall
from experience_engine.core.clocks import age
from experience_engine.core.events import HOUR, Outcome, Session
from experience_engine.core.guards import evades_guard
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Verdict
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CommandTrigger
from experience_engine.owed.passing import succeeded

STRAIGHT_AWAY = 2
"""Within this many calls that do more than look, a fix is an assist."""
PATIENCE = 12
"""After this many, or an hour, the agent has done what it is going to do about the advice."""


class Judge:
    """All that it knows is in the ledger, so a restart loses no verdict."""

    def __init__(self, lessons: LessonIndex, ledger: Ledger, announce: Callable[[Entry], None]) -> None:
        self._lessons = lessons
        self._ledger = ledger
        self._announce = announce

    def observe(self, session: Session, parsed: ParsedCall) -> None:
        for entry in self._ledger.of_session(session.key):
            lesson = self._lessons.get(entry.subject)
            if lesson is None or entry.step:
                continue
            if entry.verdict is Verdict.SAVE:
                if _has_run(parsed) and parsed.call.at > entry.at and lesson.fires_on(parsed):
                    self._take_back_save(entry, lesson, parsed.call.at)
            elif entry.agent == session.agent and _is_open(entry, parsed.call.at):
                self._watch(entry, lesson, parsed)

    def note(self, session: Session, lesson: str, verdict: Verdict) -> None:
        """Takes evidence that the learner found about a lesson as the outcome of giving it."""
        for entry in self._ledger.of_session(session.key):
            if entry.subject == lesson and entry.kind in (Kind.WARNING, Kind.REFUSAL) and not entry.verdict:
                self._put(replace(entry, verdict=verdict))

    def close(self, now: float) -> None:
        """Settles the advice that sessions have fallen silent about."""
        for entry in self._ledger.followed():
            if not entry.step and age(entry.at, now) > HOUR:
                self._give_up(entry, now)

    def rule(self, lesson: Lesson, verdict: Verdict) -> None:
        """Replaces our verdict with a person's own, on the latest time that the lesson was given."""
        given = [entry for entry in self._ledger.about(lesson.id) if entry.kind in JUDGED]
        if given and not (
            verdict is Verdict.CONFIRMED and given[-1].verdict in (Verdict.SAVE, Verdict.ASSIST)
        ):
            self._put(replace(given[-1], verdict=verdict, calls_since=None))

    def _watch(self, entry: Entry, lesson: Lesson, parsed: ParsedCall) -> None:
        """A transcript may bring calls from before the advice, so counting begins at the advised one."""
        if entry.calls_since is None:
            if parsed.call.at <= entry.at and parsed.fingerprint != entry.fingerprint:
                return
            self._ledger.put(entry := replace(entry, calls_since=0))
            if parsed.call.at <= entry.at:
                return
        if _has_run(parsed):
            self._follow(entry, lesson, parsed)

    def _follow(self, entry: Entry, lesson: Lesson, parsed: ParsedCall) -> None:
        at, is_broken = parsed.call.at, lesson.fires_on(parsed)
        if is_broken and (entry.kind is Kind.REFUSAL or entry.instead):
            self._give_up(replace(entry, instead=""), at, is_broken=True)
            return
        if not is_broken and _takes_advice(entry, lesson, parsed):
            entry = replace(entry, instead=excerpts.remedy(entry.call, lesson, parsed))
            if verdict := _credit(entry, lesson):
                self._settle(entry, verdict, at)
                return
            self._put(entry)
        if parsed.changes or parsed.acts:
            calls = (entry.calls_since or 0) + 1
            self._ledger.put(replace(entry, calls_since=calls))
            if calls >= PATIENCE:
                self._give_up(entry, at)

    def _give_up(self, entry: Entry, at: float, *, is_broken: bool = False) -> None:
        """A wish is judged by what was left standing. A prediction with no outcome stays unjudged."""
        lesson = self._lessons.get(entry.subject)
        is_wish = lesson and lesson.is_live and lesson.trigger and lesson.claim is Claim.WISH
        # A refused call that was never sent again was obeyed, even if no fix could be recognised.
        was_dropped = entry.kind is Kind.REFUSAL and not (is_broken or entry.instead)
        if is_wish and not entry.verdict and not was_dropped:
            self._settle(entry, Verdict.CONFIRMED if entry.instead else Verdict.IGNORED, at)
        else:
            self._ledger.put(replace(entry, calls_since=None))

    def _take_back_save(self, entry: Entry, lesson: Lesson, at: float) -> None:
        self._lessons.put(without_save(lesson, entry.session))
        self._put(entry := replace(entry, verdict=None, instead=""))
        self._give_up(entry, at, is_broken=True)

    def _settle(self, entry: Entry, verdict: Verdict, at: float) -> None:
        self._put(entry := replace(entry, verdict=verdict, calls_since=None))
        if lesson := self._lessons.get(entry.subject):
            self._lessons.put(with_verdict(lesson, entry, self._ledger, at))

    def _put(self, entry: Entry) -> None:
        self._ledger.put(entry)
        self._announce(entry)


def _has_run(parsed: ParsedCall) -> bool:
    return parsed.call.outcome in (Outcome.WORKED, Outcome.FAILED)


def _is_open(entry: Entry, at: float) -> bool:
    """A confirmed prediction may yet become an assist."""
    unsettled = entry.verdict is None or (entry.verdict is Verdict.CONFIRMED and not entry.instead)
    return entry.kind in JUDGED and unsettled and at - entry.at < HOUR


def _credit(entry: Entry, lesson: Lesson) -> Verdict | None:
    """Says what it counts for that the agent has just taken the advice."""
    if entry.kind is Kind.REFUSAL and not entry.verdict:
        return Verdict.SAVE
    had_failed = entry.kind is Kind.FIX or entry.verdict is Verdict.CONFIRMED
    is_prompt = (entry.calls_since or 0) < STRAIGHT_AWAY
    return Verdict.ASSIST if lesson.claim is Claim.FAILURE and had_failed and is_prompt else None


def _takes_advice(entry: Entry, lesson: Lesson, parsed: ParsedCall) -> bool:
    if not succeeded(parsed) or evades_guard(parsed):
        return False
    by_command = isinstance(lesson.trigger, CommandTrigger)
    if isinstance(lesson.fix, CommandTrigger) and by_command:
        return any(_has_same_aim(command, entry.aim) for command in lesson.fix.matches(parsed))
    if lesson.fix:
        return lesson.fix.fires_on(parsed)
    if entry.kind is not Kind.REFUSAL:
        return False
    # The lesson only says what not to do, so the same job done without it is the fix.
    if by_command:
        alike = (command for command in parsed.commands if (command.name,) == entry.aim[:1])
        return any(_has_same_aim(command, entry.aim) for command in alike)
    return any(path in entry.aim for path in parsed.edits)


def _has_same_aim(command: Command, aim: tuple[str, ...]) -> bool:
    """Tells `pnpm add zod`, the fix for `npm install zod`, from `pnpm add react`."""
    if len(aim) < 2:
        return True
    if targets := excerpts.targets(command):
        return not set(targets).isdisjoint(aim[1:])
    return command.name == aim[0]
