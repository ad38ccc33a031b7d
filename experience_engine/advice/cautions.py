"""Warns the author of a rule that it can never fire, or would fire on nearly everything."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from experience_engine.advice.preview import Preview
from experience_engine.core import code
from experience_engine.core.triggers import (
    CodeTrigger,
    CommandTrigger,
    PathTrigger,
    StepTrigger,
    Trigger,
    fits,
)
from experience_engine.owed.debts import names
from experience_engine.owed.edits import is_in_project
from experience_engine.owed.spelling import commands_in, covers

NEARLY_ALL = 0.8
ENOUGH_OCCASIONS = 10
_MANY_CALLS = 0.2
"""A rule that fires on this share of all calls is heard too often, whatever it is about."""
_EVERYTHING = ("*", "**", "**/*", "*.*")
_BRACES = re.compile(r"\{[^{}]*,[^{}]*\}")


def cautions(triggers: Sequence[Trigger], tried: Preview, edited: Sequence[str] = ()) -> list[str]:
    """Lists what is wrong with a rule's triggers, as sentences. `edited` holds the history's edited files."""
    never = [f"It can never fire: {fault}." for trigger in triggers for fault in _why_never(trigger)]
    wide = [f"It would fire on nearly everything: {fault}." for fault in _why_always(triggers, tried)]
    unseen = [
        f"It may never fire: none of the {len(edited):,} files that agents edited here fits `{glob}`."
        for trigger in triggers
        for glob in _globs(trigger)[:1]
        if len(edited) >= ENOUGH_OCCASIONS and not isinstance(trigger, PathTrigger)
        if not any(names(path, one) for one in _globs(trigger) for path in edited)
    ]
    return list(dict.fromkeys(never or wide[:1] or unseen))


def _globs(trigger: Trigger) -> tuple[str, ...]:
    if isinstance(trigger, StepTrigger):
        return trigger.after_edit
    if isinstance(trigger, PathTrigger):
        return (trigger.path,)
    return trigger.files if isinstance(trigger, CodeTrigger) else ()


def _why_never(trigger: Trigger) -> Iterator[str]:
    for glob in _globs(trigger):
        if _BRACES.search(glob):
            yield f"a glob has no braces, so give each choice in `{glob}` by itself"
        elif glob == "." or (isinstance(trigger, StepTrigger) and not is_in_project(glob)):
            yield f"`{glob}` is not a path inside the project, such as `src/*.py`"
    if isinstance(trigger, CommandTrigger):
        for condition in set(trigger.having) & {*trigger.without, *trigger.unless}:
            yield f"it wants `{condition}` both there and missing"
    elif isinstance(trigger, CodeTrigger):
        yield from _why_code_never(trigger)
    elif isinstance(trigger, PathTrigger) and any(fits(trigger.path, glob) for glob in trigger.unless):
        yield f"its exceptions cover all of `{trigger.path}`"
    elif isinstance(trigger, StepTrigger):
        yield from _why_step_never(trigger)


def _why_code_never(trigger: CodeTrigger) -> Iterator[str]:
    if not (trigger.all_of or trigger.any_of or trigger.text):
        yield "it names no text to look for"
    for phrase in set(trigger.all_of) & {*trigger.absent, *trigger.unless}:
        yield f"it wants `{phrase}` both there and missing"
    for phrase in trigger.all_of:
        if phrase.startswith(("# ", "//", "/*")) or not code.needle(phrase).strip():
            yield f"--code does not read comments, so give `{phrase}` with --text"
    if any("\n" in text for text in trigger.text):
        yield "text is looked for one line at a time"


def _why_step_never(step: StepTrigger) -> Iterator[str]:
    if step.before and not commands_in(step.before):
        yield f"`{step.before}` is not a command"
    if step.needs and not commands_in(step.needs):
        yield f"`{step.needs}` is not a command"
    if step.needs_edit and not step.needs and set(step.after_edit) == {step.needs_edit}:
        yield f"an edit to `{step.needs_edit}` both owes the step and takes it"
    if any(glob in _EVERYTHING for glob in step.unless) or set() < set(step.after_edit) <= set(step.unless):
        yield "its exceptions cover every edit that would make it owed"


def _why_always(triggers: Sequence[Trigger], tried: Preview) -> Iterator[str]:
    for trigger in triggers:
        if fault := _lacks_a_limit(trigger):
            yield fault
    # A step that has always been skipped, or a ban on a whole program, is meant to fire every time.
    selective = [trigger for trigger in triggers if isinstance(trigger, CodeTrigger | PathTrigger)]
    if tried.occasions >= ENOUGH_OCCASIONS and tried.share >= NEARLY_ALL and selective:
        yield f"{tried.fired:,} of {tried.occasions:,} {tried.occasions_are}"
    if tried.fired >= ENOUGH_OCCASIONS and tried.fired >= _MANY_CALLS * tried.calls:
        if not any(isinstance(trigger, StepTrigger) for trigger in triggers):
            yield f"{tried.fired:,} of your last {tried.calls:,} calls"
    elif tried.fired >= ENOUGH_OCCASIONS and any(map(_is_bare_program, triggers)):
        yield f"every one of {tried.occasions:,} {tried.occasions_are}, whatever its arguments"


def _is_bare_program(trigger: Trigger) -> bool:
    return isinstance(trigger, CommandTrigger) and trigger == CommandTrigger(trigger.program)


def _lacks_a_limit(trigger: Trigger) -> str:
    if isinstance(trigger, CommandTrigger) and not (trigger.program or trigger.subcommand or trigger.having):
        return "it names no command"
    if isinstance(trigger, PathTrigger) and trigger.path in _EVERYTHING:
        return f"every file fits `{trigger.path}`"
    if not isinstance(trigger, StepTrigger):
        return ""
    if trigger.is_last_check and not (trigger.after_edit or trigger.before):
        return (
            "every turn that edits a file, since it names no command to wait for. "
            "Give one with `experience edit ID --needs COMMAND`"
        )
    needs, before = commands_in(trigger.needs), commands_in(trigger.before)
    if any(covers(needed, guarded) for needed in needs for guarded in before):
        return f"`{trigger.needs}` would have to pass before it may run"
    return ""
