"""Picks the part of a call that the ledger keeps: what drew the advice, and what took its place."""

from __future__ import annotations

from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import literal
from experience_engine.core.lessons import Lesson
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CodeTrigger, CommandTrigger
from experience_engine.core.words import shorten

LONGEST = 200
_LEAD = 60
"""How much is shown of what comes before the offending text."""
_MOST_COMPARED = 400
_MOST_OPERANDS = 8


def offence(lesson: Lesson, parsed: ParsedCall) -> str:
    """Quotes the call, or of a long one the line on which the lesson fires."""
    if not parsed.excerpt.endswith("…"):
        return parsed.excerpt
    for trigger in lesson.triggers:
        if isinstance(trigger, CodeTrigger) and (line := next(trigger.matches(parsed), "")):
            path = next((change.path for change in parsed.changes if trigger.covers(change.path)), "")
            clues = [*trigger.text, *trigger.all_of, *trigger.any_of]
            return shorten(f"{path}: {_around(line, clues)}", LONGEST)
        if isinstance(trigger, CommandTrigger) and (command := next(trigger.matches(parsed), None)):
            return _command_excerpt(command, parsed.call.command, trigger)
    return parsed.excerpt


def remedy(offending: str, lesson: Lesson, parsed: ParsedCall) -> str:
    """Quotes the call that followed the advice, or of a long one the part that replaced the offence."""
    if not parsed.excerpt.endswith("…"):
        return parsed.excerpt
    if parsed.changes:
        lines = [
            f"{change.path}: {line.strip()}" for change in parsed.changes for line in code.added_lines(change)
        ]
    else:
        lines = [command.text for command in parsed.acts]
    if isinstance(lesson.fix, CodeTrigger) and (
        fixed := [line.strip() for line in lesson.fix.matches(parsed)]
    ):
        lines = [line for line in lines if line.endswith(tuple(fixed))] or lines
    matcher = SequenceMatcher(None, "", offending, autojunk=False)

    def likeness(line: str) -> float:
        matcher.set_seq1(line[:LONGEST])
        return matcher.quick_ratio()

    closest = max(lines[:_MOST_COMPARED], key=likeness, default=parsed.excerpt)
    return _same_place(" ".join(closest.split()), offending)


def aim(lesson: Lesson, parsed: ParsedCall) -> tuple[str, ...]:
    """Says what the call was for, so that the judge can tell its fix from some other job."""
    for trigger in lesson.triggers:
        if isinstance(trigger, CommandTrigger) and (command := next(trigger.matches(parsed), None)):
            return (command.name, *(name for name in targets(command) if name not in trigger.having))
    return parsed.edits[:_MOST_OPERANDS]


def targets(command: Command) -> list[str]:
    """Lists what a command works on, without versions: `zod` in `npm install zod@3`."""
    operands = [name for name in command.operands if name not in command.subcommand and " " not in name]
    return [
        (name[0] + name[1:].partition("@")[0].partition("=")[0])[:80] for name in operands[:_MOST_OPERANDS]
    ]


def _same_place(text: str, offending: str) -> str:
    """Shows a text from the place at which the quotation of the offence begins."""
    head, _, window = offending.partition("…")
    # The last of what led up to the offence, such as a dash or a quote, may have gone with it.
    found = text.find(window[: _LEAD * 2 // 3]) if window else -1
    return shorten(f"{head}…{text[found:]}" if found > 0 else text, LONGEST)


def _command_excerpt(command: Command, line: str, trigger: CommandTrigger) -> str:
    clues = [
        condition.removeprefix("text:") if condition.startswith("text:") else literal(condition)
        for condition in trigger.having
    ]
    # A here-document is part of the line, but not of the command's own words.
    text = command.text if all(clue.lower() in command.text.lower() for clue in clues) else line
    window = _around(text, clues)
    return shorten(f"{command.name} {window}" if window.startswith("…") else window, LONGEST)


def _around(text: str, clues: list[str]) -> str:
    """Returns the text from shortly before the first clue that it holds, if that would be cut off."""
    text = " ".join(text.split())
    lowered = text.lower()
    found = next((at for clue in clues if clue and (at := lowered.find(clue.lower())) >= 0), 0)
    return text if found < LONGEST - 2 * _LEAD else f"…{text[found - _LEAD :]}"
