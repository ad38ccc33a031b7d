"""Chooses the steps to speak of: before a command, and when the agent is about to end its turn."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache

from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core import programs
from experience_engine.core.asking import asks_for, waves_off
from experience_engine.core.calls import ParsedCall
from experience_engine.core.lessons import Lesson, Verdict
from experience_engine.core.moments import Ask
from experience_engine.core.triggers import StepTrigger
from experience_engine.owed.debts import Debt, Debts, debts_before
from experience_engine.owed.spelling import commands_in
from experience_engine.owed.work import Work

_LINTERS = frozenset({"biome", "clippy", "flake8", "rubocop", "ruff", "shellcheck", "vet"})
_TEST_RUNNERS = frozenset({"jest", "mocha", "phpunit", "rspec", "tox"})


def steps_of(lesson: Lesson) -> list[StepTrigger]:
    return [trigger for trigger in lesson.triggers if isinstance(trigger, StepTrigger)]


def why_not_send_back(ask: Ask, work: Work, said: Iterable[Entry], setting: str) -> str:
    """Gives the reason to let this turn end whatever is owed, or nothing if there is none."""
    reasons = (
        (setting == "off", "`end_of_turn` is off"),
        (ask.headless and setting != "always", "a script reads this run's output"),
        (bool(ask.session.agent), "a subagent's steps are its parent's to take"),
        (ask.sent_back or was_sent_back(work, said), "it has been sent back already"),
        (not work.changed_this_turn, "it changed nothing"),
        (work.was_interrupted, "the person interrupted it"),
        (work.awaits_answer, "it ends with a question"),
    )
    return next((reason for holds, reason in reasons if holds), "")


def was_sent_back(work: Work, said: Iterable[Entry]) -> bool:
    return any(entry.kind is Kind.STEP and entry.at >= work.turn_at for entry in said)


def owed_at_end(lessons: Iterable[Lesson], work: Work) -> Iterator[tuple[Lesson, Debt]]:
    """Yields what is owed for the edits since the last check, so a long session costs no more."""
    debts = Debts(work, after=work.checked_at)
    for lesson in lessons:
        for step in steps_of(lesson):
            debt = None if step.before else debts.of(step)
            if debt is None:
                continue
            if not (step.is_last_check and debt.since < work.turn_at) and not _is_excused(step, work):
                yield lesson, debt
                break


def passed_over(said: Iterable[Entry]) -> set[str]:
    """The lessons for which this session was sent back, and whose step the agent did not take."""
    taken = (Verdict.SAVE, Verdict.ASSIST)
    return {entry.subject for entry in said if entry.kind is Kind.STEP and entry.verdict not in taken}


def worth_saying(owed: Iterable[tuple[Lesson, Debt]], heard: Set[str]) -> list[tuple[Lesson, Debt]]:
    """Thins out the last checks that were learned, which cannot tell whether their rule was broken.

    Each is said once in a session. Until the person has repeated it, it only goes along with other steps.
    """

    def is_guess(lesson: Lesson, debt: Debt) -> bool:
        return debt.step.is_last_check and not lesson.is_personal

    fresh = [pair for pair in owed if not (is_guess(*pair) and pair[0].id in heard)]
    return fresh if any(not is_guess(*pair) or pair[0].times_said > 1 for pair in fresh) else []


def owed_before(lessons: Iterable[Lesson], parsed: ParsedCall, work: Work, now: float) -> dict[str, Debt]:
    """Returns what is owed before this call, by the id of the lesson that asks for it."""
    guarding = [(lesson, step) for lesson in lessons for step in steps_of(lesson) if step.before]
    debts_at = {line: debts_before(line, parsed, work, now) for line in {step.before for _, step in guarding}}
    return {
        lesson.id: debt
        for lesson, step in guarding
        if (debts := debts_at[step.before]) and (debt := debts.of(step)) and not _is_excused(step, work)
    }


def is_waived(step: StepTrigger, message: str) -> bool:
    """Tells whether the person's message says to leave the step out."""
    return waves_off(message, _names_for(step))


def _is_excused(step: StepTrigger, work: Work) -> bool:
    return is_waived(step, work.prompt) or asks_for(work.request, step.unless_asked)


@lru_cache(maxsize=2048)
def _names_for(step: StepTrigger) -> frozenset[str]:
    """Lists what a person might call a step: `make lint`, or only "lint"."""
    names = {step.needs} if step.needs else set()
    for program, *args in commands_in(step.needs):
        runs_others = program in programs.SCRIPT_RUNNERS | programs.BUILDERS | {"git", "gh"}
        words = [] if runs_others else [program]
        words += [arg for arg in args[:1] if arg[0].isalpha()]
        names.update(words)
        names.update(
            kind
            for word in words
            for kind, tools in (("lint", _LINTERS), ("test", _TEST_RUNNERS))
            if kind in word or word in tools
        )
    names.update(re.findall(r"[a-z]{4,}", step.needs_edit.lower())[:1])
    return frozenset(names)
