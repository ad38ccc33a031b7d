"""Recognises a command under its other spellings: a runner in front, more arguments, `run` left out."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

from experience_engine.core import programs
from experience_engine.core.shell import Command, is_flag, parse, takes_value

Words = tuple[str, ...]
"""A command in its plainest spelling: the program, then its arguments."""

MAX_WORDS = 24
MAX_WORD_LENGTH = 120

_SAME_PROGRAM = {
    **dict.fromkeys(("bun", "pnpm", "yarn"), "npm"),
    **dict.fromkeys(("py", "python3"), "python"),
    "gmake": "make",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "py.test": "pytest",
}
_TAKE_SEVERAL_TARGETS = frozenset({"gradle", "just", "make", "mvn", "rake", "task", "turbo"})
_RUN_NOTHING = frozenset({"--collect-only", "--dry-run", "--help", "--list", "--no-run", "--version", "-h"})


def words_of(command: Command) -> Words:
    program, args = command.program, list(command.args)
    if program in programs.SHELLS and args and not is_flag(args[0]):
        program = args.pop(0).rpartition("/")[2]
    program = _SAME_PROGRAM.get(program, program)
    if program in programs.SCRIPT_RUNNERS:
        args = [arg for arg in args if arg not in ("run", "run-script")]
    if program == "npm" and args[:1] == ["t"]:
        args[0] = "test"
    # Prose, such as a commit's message, does not say which command this is.
    kept = (arg.removeprefix("./").rstrip("/") if len(arg.split()) < 2 else "…" for arg in args[:MAX_WORDS])
    return (program, *(arg[:MAX_WORD_LENGTH] for arg in kept if arg not in ("", ".", "--")))


@lru_cache(maxsize=2048)
def commands_in(line: str) -> tuple[Words, ...]:
    """Lists the commands that a rule's line names: two for `make fmt && make lint`."""
    commands = [command for command in parse(line) if command.program and not command.wraps]
    acting = [command for command in commands if not command.only_looks]
    return tuple(map(words_of, acting or commands[-1:]))


def is_named_in(line: str, command: Command) -> bool:
    """Tells whether a command is one of those that a rule's line names."""
    program = _SAME_PROGRAM.get(command.program, command.program)
    return any(
        program in (wanted[0], *programs.SHELLS) and covers(words_of(command), wanted)
        for wanted in commands_in(line)
    )


def covers(run: Words, wanted: Words) -> bool:
    """Tells whether running one command does what the wanted one does."""
    verb = wanted[1] if len(wanted) > 1 and not is_flag(wanted[1]) else ""
    if run[0] != wanted[0] or (verb and verb not in run):
        return False
    if run == wanted:
        return True
    given, needed = set(_split_values(run[1:])), set(_split_values(wanted[1:]))
    extra = given - needed
    if not needed <= given or not extra.isdisjoint(_RUN_NOTHING) or (run[0] == "make" and "-n" in extra):
        return False
    return not verb or run[0] in _TAKE_SEVERAL_TARGETS or _leads(verb, run)


def clue_to(wanted: Words) -> str:
    """Returns text that the command holds however it is spelled."""
    return wanted[1].partition("=")[0] if len(wanted) > 1 else wanted[0]


def _split_values(args: Words) -> list[str]:
    return [part for arg in args for part in (arg.split("=", 1) if is_flag(arg) else [arg])]


def _leads(verb: str, run: Words) -> bool:
    """Tells `npm --prefix web test` from `npm install test`. A path may stand anywhere."""
    for previous, arg in pairwise(run):
        if arg == verb:
            return True
        if arg.isalpha() and not takes_value(previous):
            return False
    return False
