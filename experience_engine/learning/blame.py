"""Which part of a failed shell line is at fault, and whether a later command is another go at it."""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import lru_cache, partial

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause
from experience_engine.core.shell import Command


def culprit_of(parsed: ParsedCall) -> Command | None:
    """None when the output does not settle it: a wrong guess would blame an innocent command."""
    failure = parsed.failure
    commands = [it for it in parsed.commands if it.program or it.variables]
    if failure is None or not commands:
        return None
    named = failure.named
    if failure.cause is Cause.NOT_INSTALLED:
        return next((it for it in commands if it.program == named.rpartition("/")[2]), None)
    commands = [it for it in commands if not it.wraps]
    if named:
        suspects = [it for it in commands if naming(it, named)]
        speakers = [it for it in suspects if contains(failure.line, it.program)]
        return _only(speakers or suspects, first=failure.cause is Cause.SHELL)
    doers = list(parsed.acts) or [it for it in commands if it.program not in programs.READERS] or commands[:1]
    if len(doers) > 1:
        blamed = [it for it in doers if contains(failure.line, it.program)]
        doers = [it for it in doers if contains(parsed.call.output, it.name)] or blamed or doers
    return _only(doers)


def naming(command: Command, named: str) -> str:
    """The argument that an error means, which it may give without its dashes or its value."""
    for arg in (*command.args, *command.variables):
        head = arg.partition("=")[0]
        if named in (arg, head) or (arg[:1] == "-" and named.lstrip("-") == head.lstrip("-")):
            return arg
    if len(named) == 1:
        return next((f"-{named}" for it in command.flags if it[1] != "-" and named in it), "")
    return next((named for arg in command.args if contains(arg, named)), "")


def another_go(bad: Command, parsed: ParsedCall) -> Command | None:
    """The command of `parsed` that has the same aim as `bad`."""
    commands = [it for it in parsed.commands if it.program and (not it.wraps or it.program == bad.program)]
    best = max(commands, key=lambda it: _likeness(bad, it), default=None)
    return best if best and _likeness(bad, best) >= 0.6 else None


def same_job(bad: Command, other: Command) -> bool:
    """A flag in front of a subcommand hides it, but does not change it."""
    if bad.program != other.program or bad.subcommand == other.subcommand:
        return bad.program == other.program
    return bool(bad.subcommand and not other.subcommand and other.runs(bad.subcommand))


def _likeness(bad: Command, other: Command) -> float:
    ours, theirs = (set(it.operands) - set(it.subcommand) for it in (bad, other))
    words = partial(_ratio, " ".join(bad.args)[:200], " ".join(other.args)[:200])
    if bad.program == other.program:
        if bad.operands and bad.operands == other.operands:
            return 0.6 + words() / 2  # a flag in front may have hidden which of them is a subcommand
        refined = bad.subcommand and other.name.startswith(f"{bad.name}:")
        if refined or (other.wraps and not set(bad.operands).isdisjoint(other.args)):
            return 0.6
        if same_job(bad, other) and bad.program not in programs.READERS:
            reworked = len(ours) == len(theirs) == 1 and _is_reworked(bad, other) and words() >= 0.55
            return (0.6 if bad.subcommand or ours & theirs or not ours or reworked else 0.2) + words() / 2
        return 0.2 + words() / 2 if ours & theirs or not bad.only_looks else 0.0
    if other.program in programs.READERS and bad.program not in programs.READERS:
        return 0.0
    # Another program: given the same operands, or named nearly the same.
    kin = ours == theirs and _ratio(bad.name, other.name) >= 0.75
    if bad.args and bad.args == other.args[-len(bad.args) :]:
        return 0.9
    errand = bad.subcommand == other.subcommand != () and bad.subcommand[-1] not in programs.LAST_VERBS
    return 0.7 if (ours and ours <= theirs) or kin or errand else 0.0


@lru_cache(maxsize=256)
def _ratio(one: str, other: str) -> float:
    """A failure is compared with the same calls again at each of the steps that follow it."""
    return SequenceMatcher(None, one, other).ratio()


def _is_reworked(bad: Command, other: Command) -> bool:
    """Its one operand is a script that may have been extended, or was changed along with a new flag."""
    if any("(" in operand for operand in bad.operands):
        return True
    return set(other.flags) > set(bad.flags) and bad.program not in programs.INTERPRETERS


def _only(commands: list[Command], first: bool = False) -> Command | None:
    return commands[0] if commands and (first or len({it.name for it in commands}) == 1) else None
