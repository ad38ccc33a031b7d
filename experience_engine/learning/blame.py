"""Which command of a failed shell line is at fault, and whether a later one has the same aim."""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import lru_cache

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.shell import Command

_MOST_COMPARED = 120
_ALIKE = 0.72


def culprit_of(parsed: ParsedCall) -> Command | None:
    """Returns None when the output does not settle it: a wrong guess would blame an innocent command."""
    failure = parsed.failure
    commands = [command for command in parsed.commands if command.program or command.variables]
    if failure is None or not commands:
        return None
    if failure.cause is Cause.NOT_INSTALLED:
        program = failure.named.rpartition("/")[2]
        return next((command for command in commands if command.program == program), None)
    commands = [command for command in commands if not command.wraps]
    named = _named_by(failure, commands) if failure.named else None
    # A missing path may be one that the program looks for by itself.
    may_guess = not failure.named or failure.cause is Cause.MISSING_PATH
    return named or (_likeliest(parsed, failure, commands) if may_guess else None)


def argument_named(command: Command, named: str) -> str:
    """The argument that an error means, which it may give without its dashes or its value."""
    for arg in (*command.args, *command.variables):
        head = arg.partition("=")[0]
        if named in (arg, head) or (arg[:1] == "-" and named.lstrip("-") == head.lstrip("-")):
            return arg
    if len(named) == 1:
        return next((f"-{named}" for flag in command.flags if flag[1] != "-" and named in flag), "")
    return next((named for arg in command.args if contains(arg, named)), "")


def another_try(bad: Command, parsed: ParsedCall) -> Command | None:
    """The command of a later call that has the same aim as `bad`."""
    commands = [command for command in parsed.commands if command.program]
    tries = [
        command
        for command in commands
        if (not command.wraps or command.program == bad.program) and _has_same_aim(bad, command)
    ]
    if len(tries) > 1:
        return max(tries, key=lambda command: _similarity(bad.text, command.text))
    return next(iter(tries), None)


def same_job(bad: Command, other: Command) -> bool:
    """Whether both run the same subcommand, even if a flag in front of it hides that."""
    if bad.program != other.program:
        return False
    if bad.subcommand == other.subcommand or (bad.operands and bad.operands == other.operands):
        return True
    return any(
        len(one.subcommand) > len(two.subcommand) and two.runs(one.subcommand)
        for one, two in ((bad, other), (other, bad))
    )


def _named_by(failure: Failure, commands: list[Command]) -> Command | None:
    suspects = [command for command in commands if argument_named(command, failure.named)]
    suspects = [command for command in suspects if contains(failure.line, command.program)] or suspects
    return suspects[0] if suspects and failure.cause is Cause.SHELL else _only(suspects)


def _likeliest(parsed: ParsedCall, failure: Failure, commands: list[Command]) -> Command | None:
    suspects = list(parsed.acts)
    suspects = suspects or [command for command in commands if command.program not in programs.READERS]
    suspects = suspects or commands[:1]
    in_output = [command for command in suspects if contains(parsed.call.output, command.name)]
    in_error = [command for command in suspects if contains(failure.line, command.program)]
    return _only(in_output or in_error or suspects)


def _only(commands: list[Command]) -> Command | None:
    return commands[0] if len({command.name for command in commands}) == 1 else None


def _has_same_aim(bad: Command, other: Command) -> bool:
    targets, other_targets = (set(one.operands) - set(one.subcommand) for one in (bad, other))
    if bad.program != other.program:
        return _stands_in(bad, other, targets, other_targets)
    if targets & other_targets or (bad.operands and bad.operands == other.operands):
        return True
    if same_job(bad, other) and (bad.subcommand or not targets) and bad.program not in programs.READERS:
        return True
    is_refined = bool(bad.subcommand) and other.name.startswith(bad.name)
    return is_refined or _similarity(" ".join(bad.args), " ".join(other.args)) >= _ALIKE


def _stands_in(bad: Command, other: Command, targets: set[str], other_targets: set[str]) -> bool:
    """Whether another program was given the same things to do."""
    if other.program in programs.READERS and bad.program not in programs.READERS:
        return False
    if bad.args and bad.args == other.args[-len(bad.args) :]:
        return True
    if other.program in programs.SCRIPT_RUNNERS and bad.is_check and other.subcommand:
        return other.subcommand[-1] in bad.name  # the project's own task for that check
    if targets:
        return any(map(str.isalpha, "".join(targets & other_targets)))  # `.` or a number is no subject
    same_verb = bool(bad.subcommand) and bad.subcommand[-1:] == other.subcommand[-1:]
    return not other_targets and (same_verb or _similarity(bad.name, other.name) >= _ALIKE)


@lru_cache(maxsize=256)
def _similarity(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_MOST_COMPARED], other[:_MOST_COMPARED]).ratio()
