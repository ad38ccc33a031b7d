"""Says in words what a lesson will do, and what a call means for the steps of a project."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from experience_engine.advice.matching import full_force, is_unreviewed
from experience_engine.advice.steps import steps_of
from experience_engine.core.calls import ParsedCall
from experience_engine.core.lessons import TRUSTED_AT, Lesson, Status, Tier
from experience_engine.core.moves import Action, Move
from experience_engine.core.triggers import StepTrigger
from experience_engine.owed.debts import Debts, debt_before, names, runs_command
from experience_engine.owed.work import Work
from experience_engine.settings import Settings

_SENT_BACK = {
    "interactive": "The agent is sent back to work, once a turn. Headless runs are spared.",
    "always": "The agent is sent back to work, once a turn.",
    "off": "Nothing, while `end_of_turn` is off.",
}


@dataclass(frozen=True, slots=True)
class StepNote:
    lesson: Lesson
    text: str


def effect(lesson: Lesson, settings: Settings, moves: Iterable[Move] = ()) -> str:
    """Says what happens when the lesson fires in its own project."""
    if lesson.status is Status.PROPOSED:
        reason = lesson.review_reason.rstrip(".")
        because = f" {reason[0].upper()}{reason[1:]}." if reason else ""
        return f"Nothing, until you accept it in `experience review`.{because}"
    if words := _words_that_lifted(lesson, moves):
        return f"Nothing, since you lifted it: {words}"
    if lesson.status is not Status.ACTIVE:
        return f"Nothing, while it is {lesson.status}."
    if not lesson.triggers:
        return "The agent is reminded of it. With no trigger, it cannot stop a call or a turn."
    at_end = [step for step in steps_of(lesson) if not step.before]
    effects = [_SENT_BACK[settings.end_of_turn]] if at_end else []
    if len(at_end) < len(lesson.triggers):
        effects.append(_effect_on_a_call(lesson, settings.guard))
    return " ".join(effects)


def step_notes(lessons: Iterable[Lesson], parsed: ParsedCall) -> list[StepNote]:
    """Says which steps a call would be checked for, would make owed, or would take."""
    work = Work("", "").supposing(
        [(command, True) for command in parsed.commands if command.program], parsed, 1.0
    )
    edited = [*work.edits, *(change.path for change in parsed.changes)]
    return [
        StepNote(lesson, text)
        for lesson in lessons
        if lesson.status is Status.ACTIVE
        for step in steps_of(lesson)
        for text in _notes(step, parsed, edited)
    ]


def _words_that_lifted(lesson: Lesson, moves: Iterable[Move]) -> str:
    if lesson.status is not Status.SUPERSEDED:
        return ""
    retired = (move for move in moves if move.action is Action.RETIRE and move.lesson == lesson.id)
    return next((move.reason for move in retired if move.at == lesson.status_since), "")


def _effect_on_a_call(lesson: Lesson, guard: bool) -> str:
    if not guard:
        return "The agent is advised, and the call runs: `guard` is off."
    if reason := full_force(lesson, lesson.project):
        return f"The call is refused, because {reason}. The same call sent again runs."
    if is_unreviewed(lesson):
        return f"The agent is advised, and the call runs. `experience pin {lesson.short_id}` lets it refuse."
    if lesson.tier is Tier.LESSON:
        return f"The agent is advised, and the call runs. It may refuse after {TRUSTED_AT} confirmations."
    return "A call that changes something may be refused, once a session. The same call sent again runs."


def _notes(step: StepTrigger, parsed: ParsedCall, edited: list[str]) -> Iterator[str]:
    moment = f"before `{step.before}`" if step.before else "before the turn ends"
    if step.before and runs_command(parsed, step.before):
        unpaid = Work("", "", edits={next(iter(step.after_edit), "any file"): 1.0})
        if debt_before(step, parsed, unpaid, 2.0):
            yield f"A step is checked here. The agent is stopped or warned when {step.describe()}."
        else:
            yield f"This line takes the step that is checked {moment}, so nothing is owed."
    elif step.needs and runs_command(parsed, step.needs):
        yield f"If it passes, this counts as `{step.needs}`, which is owed {moment}."
    if step.needs_edit and any(names(path, step.needs_edit) for path in edited):
        yield f"This counts as the edit to `{step.needs_edit}` that is owed {moment}."
    elif (debt := Debts(Work("", "", edits=dict.fromkeys(edited, 1.0))).of(step)) and debt.file:
        owed = [f"`{debt.command}` must pass"] * bool(debt.command)
        owed += [f"`{debt.edit}` must be edited"] * bool(debt.edit)
        yield f"After this edit, {' and '.join(owed) or 'the agent gets a last check'} {moment}."
