"""Collects what to watch out for in a skill: lessons about its steps, and the failures in its cases."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from experience_engine.core.calls import example_call
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Lesson, Status
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import CommandTrigger
from experience_engine.skills.records import EDIT, Attempt, Case

_MOST_PITFALLS = 4
_MANY_CASES = 6
"""Among more than this, what went wrong once was an accident."""
_CUT_SHORT = re.compile(r" This worked: `[^`]*…`\.")
_LONGEST_CALL = 110


def pitfalls_of(actions: list[str], members: list[Case], linked: list[Lesson]) -> tuple[str, ...]:
    advice = (_CUT_SHORT.sub("", lesson.advice_in(members[0].project)) for lesson in linked)
    return (*advice, *_usual_failures(actions, members, linked))[:_MOST_PITFALLS]


def linked_lessons(actions: list[str], members: list[Case], lessons: LessonIndex) -> list[Lesson]:
    """Returns the active lessons about one of the steps: taught by these cases, or proven elsewhere."""
    project, taught = members[0].project, {id for case in members for id in case.lessons}
    filed = lessons.under({f"command:{action.split()[0]}" for action in actions}, project)
    about = [lesson for lesson in filed if _is_about(lesson, actions, project)]
    leading = [lesson for lesson in map(lessons.get, taught) if lesson and _leads_to(lesson, actions)]
    trusted = taught if len(members) <= _MANY_CASES else set()
    found = {lesson.id: lesson for lesson in (*about, *leading) if lesson.id in trusted or _is_proven(lesson)}
    ranked = sorted(
        found.values(), key=lambda lesson: (lesson.id not in taught, -lesson.confidence, lesson.id)
    )
    return ranked[: _MOST_PITFALLS - 1]


def _is_about(lesson: Lesson, actions: list[str], project: str) -> bool:
    trigger = lesson.trigger
    if lesson.status is not Status.ACTIVE or not isinstance(trigger, CommandTrigger):
        return False
    return bool(lesson.advice_in(project)) and " ".join((trigger.program, *trigger.subcommand)) in actions


def _leads_to(lesson: Lesson, actions: list[str]) -> bool:
    """Whether its fix is one of the steps."""
    fix = lesson.fix if lesson.status is Status.ACTIVE else None
    return fix is not None and any(fix.fires_on(example_call(action)) for action in actions)


def _is_proven(lesson: Lesson) -> bool:
    return lesson.stated or lesson.confidence > 0.5


def _usual_failures(actions: list[str], members: list[Case], linked: list[Lesson]) -> Iterator[str]:
    """Yields the failures that a quarter of the cases had and that no lesson covers, the commonest first."""
    covered = {example.bad for lesson in linked for example in lesson.examples}
    by_action: defaultdict[str, list[str]] = defaultdict(list)
    for case in members:
        for action, words in _failures(case, actions, covered).items():
            by_action[action].append(words)
    for sightings in sorted(by_action.values(), key=len, reverse=True):
        if len(sightings) >= len(members) / 4:
            yield sightings[-1]


def _failures(case: Case, actions: list[str], covered: set[str]) -> dict[str, str]:
    steps = [attempt for attempt in case.attempts if attempt.action]
    found = {}
    for bad, after in zip(steps, [*steps[1:], None], strict=False):
        command = after if after and after.action != EDIT else None
        belongs = bad.action in actions or (command and command.action in actions)
        if bad.avoidable and bad.result and belongs and bad.action != EDIT and bad.text not in covered:
            found[bad.action] = f'{_briefly(bad)} failed with "{bad.result}".{_what_worked(bad, command)}'
    return found


def _what_worked(bad: Attempt, after: Attempt | None) -> str:
    if after and after.worked and after.text != bad.text and len(after.text) <= _LONGEST_CALL:
        return f" What worked next: {_briefly(after)}."
    return ""


def _briefly(attempt: Attempt) -> str:
    """Quotes the whole call or only its action, since half a command is of no use to anybody."""
    return ticked(attempt.text if len(attempt.text) <= _LONGEST_CALL else attempt.action, _LONGEST_CALL)
