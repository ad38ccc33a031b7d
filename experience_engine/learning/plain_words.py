"""Turns a rule in plain English into the triggers that its author would expect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from experience_engine.core import programs
from experience_engine.core.calls import example_call
from experience_engine.core.proposals import MAX_TRIGGERS
from experience_engine.core.shell import Command, is_flag, parse
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.learning.mentions import (
    Words,
    command_in,
    is_code,
    significant,
    unquoted,
)
from experience_engine.learning.plain_bans import ASKED, OCCASIONS, banned_by
from experience_engine.learning.plain_steps import step_in
from experience_engine.learning.statements import Clause, clauses


def triggers_in(text: str, known_commands: Iterable[str] = ()) -> tuple[Trigger, ...]:
    """`known_commands` are those that work in the project, the most used first."""
    known = list(known_commands)
    found: list[Trigger] = []
    for clause in clauses(text):
        found += banned_by(clause.words, known) if clause.forbids else _required(clause, known)
    # "`uv run pytest`, not `pytest`" must not warn against what it asks for.
    wanted = [example_call(line) for clause in clauses(text) for line in _commands_asked_for(clause, known)]
    found = [trigger for trigger in found if not any(map(trigger.fires_on, wanted))]
    if step := step_in(text, known):
        found.append(step)
    return tuple(dict.fromkeys(found))[:MAX_TRIGGERS]


def _commands_asked_for(clause: Clause, known: list[str]) -> list[str]:
    """The command that a clause says to use, if it says no more than that."""
    words = clause.words[1:] if clause.words[0].lower() == "prefer" else clause.words
    line, rest = ("", ()) if clause.forbids else command_in(words, known)
    return [line] if line and not significant(rest) else []


def _required(clause: Clause, known: list[str]) -> Iterator[Trigger]:
    """Reads "only commit when I ask", "ask before pushing" and "always pass `-p` to `cargo update`"."""
    text = clause.text
    asking = re.search(r"(?i)\bonly (.+) (?:when|if|after) (.+)", text)
    if asking and ASKED.search(asking[2]):
        yield from banned_by((*asking[1].split(), "unless", "asked"), known)
    elif before := re.search(r"(?i)\b(?:ask|check with me)\b.*?\bbefore (?:you )?(.+)", text):
        yield from banned_by((*clauses(f"x {before[1]}")[0].words[1:], "unless", "asked"), known)
    elif re.search(r"(?i)\b(?:prs?|pull requests?|open\w*)\b.*\bdrafts?\b|\bdraft (?:prs?|pull)\b", text):
        yield CommandTrigger("gh", ("pr", "create"), without=("--draft",))
    elif OCCASIONS.isdisjoint(word.lower() for word in clause.words):
        yield from filter(None, [_command_lacking(clause.words, known) or _call_lacking(clause.words)])


def _command_lacking(words: Words, known: list[str]) -> CommandTrigger | None:
    """A trigger for the command without the runner or the flag that a rule asks for."""
    commands = _commands_named(words, known)
    flags = [unquoted(word).split()[0] for word in words if is_flag(unquoted(word))]
    named = [unquoted(word) for word in words if unquoted(word) in programs.RUNNERS]
    for command in commands:
        if runners := [runner for runner in (*command.wrappers, *named) if runner in programs.RUNNERS]:
            return CommandTrigger(command.program, without=(f"via:{runners[0]}",))
        if needed := flags or command.flags * ("use" in words):
            return CommandTrigger(command.program, command.subcommand, without=(needed[0].partition("=")[0],))
    return None


def _commands_named(words: Words, known: list[str]) -> list[Command]:
    """Leaves out a runner that is named by itself."""
    lines = (command_in(words[start:], known)[0] for start in range(len(words)))
    commands = (command for line in lines for command in parse(line))
    return [command for command in commands if not command.wraps and command.name not in programs.RUNNERS]


def _call_lacking(words: Words) -> CodeTrigger | None:
    """Reads "pass a timeout to `requests.get`"."""
    argument = re.search(r"(?i)\b(?:pass|set|give)\b(?: \S+)*? an? `?(\w+)", " ".join(words))
    call = next((unquoted(word).removesuffix("()") for word in words if is_code(word)), "")
    return CodeTrigger((call,), absent=(argument[1],)) if argument and call else None
