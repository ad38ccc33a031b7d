"""Derives triggers from the difference between a bad command and the good one."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.shell import Command, is_flag, takes_value
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.arguments import WORD, changed_argument
from experience_engine.learning.blame import naming, same_job

_FOLDER_FLAG = re.compile(r"(?:dir|directory|prefix|cwd|^-C)$")
_SURROUNDINGS = re.compile(r"(?i)credentials|configuration|namespace|profile")
"""An error about these is the program's, whichever subcommand met it."""
_LIST = re.compile(r"[a-z-]+(?:, [a-z-]+)*,? or [a-z-]+")


def from_error(bad: Command, failure: Failure, output: str) -> Iterator[CommandTrigger]:
    """For an error that names what was wrong. Each function here yields the most general first."""
    named = naming(bad, failure.named) if failure.named else ""
    base = CommandTrigger(bad.program, bad.subcommand)
    match failure.cause:
        case Cause.NOT_INSTALLED if "/" not in failure.named and failure.named.islower():
            yield CommandTrigger(bad.program, without=("via:*",) if not bad.wrappers else ())
        case Cause.USAGE if is_flag(named):
            yield replace(base, having=(named.partition("=")[0],))
        case Cause.USAGE if named in bad.verbs:
            yield replace(base, subcommand=bad.verbs[: bad.verbs.index(named) + 1])
        case Cause.USAGE if named and bad.operands[:1] == [named] and re.search("[./]", named):
            yield CommandTrigger(bad.program, having=("first:*[./]*",))
        case Cause.USAGE if named:
            yield replace(base, having=(named,))
        case Cause.SHELL if named:
            yield from _shell_rule(named)
        case Cause.IGNORED if ignored := ignored_path(output):
            yield replace(base, having=(ignored,))
        case Cause.BLOCKED if bad.program not in programs.READERS:
            targets = tuple(it for it in _operands(bad) if contains(failure.line, it) and not it.isdigit())[
                :1
            ]
            yield replace(base, having=targets)
            if not targets and bad.flags:
                yield replace(base, having=tuple(bad.flags[:3]))


def ignored_path(output: str) -> str:
    return output.partition("ignored by")[2].partition("\n")[2].partition("\n")[0].strip()


def from_change(
    bad: Command, good: Command, reason: str, folders: tuple[str, str]
) -> Iterator[CommandTrigger]:
    """`reason` is what the error or the person said, and `folders` are where the two ran."""
    base = CommandTrigger(bad.program, bad.subcommand)
    added, dropped = marks(good) - marks(bad), marks(bad) - marks(good)
    gone, new = (_beyond(*pair) for pair in ((bad, good), (good, bad)))
    named = {mark for mark in added | dropped if contains(reason, mark)}
    if named and named <= added and not any(contains(reason, it) for it in gone):
        dropped, gone = set(), []  # whatever else changed, the reason asks for this
    if not same_job(bad, good):
        yield from _other_job(bad, good, base)
    elif glob := _left_unquoted(bad, good):
        yield CommandTrigger(bad.program, having=(f"bare:{glob}",))
    elif dropped and not (added and gone):
        place = [it.partition("/")[0] for it in bad.args if added and _names_folder(it, reason)]
        yield replace(base, having=(*_preferred(dropped, reason), *place[:1]))
    elif added and not gone:
        yield from _lacking(bad, good, reason, replace(base, without=_preferred(added, reason)[-1:]))
    elif gone:
        yield from changed_argument(
            gone,
            new or [it for it in good.operands if it not in bad.args],
            reason,
            base,
            flag_added=bool(added),
        )
    elif new == [""]:
        yield replace(base, having=(good.args[max(good.args.index("") - 1, 0)],), without=("",))
    elif len(new) == 1 and not _operands(bad) and (suffix := posixpath.splitext(new[0])[1]):
        yield replace(base, without=("*.*",))
        yield replace(base, without=(f"*{suffix}",))
    elif bad.args == good.args and folders[0] != folders[1] and folders[0][:1] not in "/~$":
        yield replace(base, having=(f"in:{folders[0]}",))


def _other_job(bad: Command, good: Command, base: CommandTrigger) -> Iterator[CommandTrigger]:
    if good.program != bad.program and good.program.startswith(bad.program) and bad.args == good.args:
        yield CommandTrigger(bad.program)  # the project's own launcher for it, or another version
    files = [it for it in bad.operands if it in good.args and re.search(r"/.*\.[a-z]+$", it)]
    if files and bad.subcommand and not bad.is_check and bad.subcommand[-1] not in ("run", "exec"):
        base = replace(base, having=(f"*{posixpath.splitext(files[0])[1]}",))  # the wrong tool for these
    elif bad.args == good.args and len(bad.subcommand) > 1:
        yield replace(base, subcommand=bad.subcommand[:1])  # only the program was wrong
    yield base


def _left_unquoted(bad: Command, good: Command) -> str:
    """A glob for the arguments that the shell got to first, if quoting one was the only change."""
    changed = [(old, new) for old, new in zip(bad.typed, good.typed, strict=False) if old != new]
    if len(changed) != 1 or changed[0][1] not in (f"'{changed[0][0]}'", f'"{changed[0][0]}"'):
        return ""
    return next((f"*[{sign}]*" for sign in "[*?" if sign in changed[0][0]), "")


def _lacking(bad: Command, good: Command, reason: str, lacking: CommandTrigger) -> Iterator[CommandTrigger]:
    needed = lacking.without[0]
    # A flag that names a folder is not needed by a command that is run there.
    value = next((it for flag, it in itertools.pairwise(good.args) if flag == needed), "")
    if value and ("/" in value or _FOLDER_FLAG.search(needed)) and not re.search(r"\.[a-z]+$", value):
        lacking = replace(lacking, unless=(f"in:{posixpath.normpath(value)}",))
    elif "/" in value and len(needed) == 2:
        # The flag's long spelling is unknown, but what it is given is not.
        lacking = replace(lacking, unless=(f"{posixpath.dirname(value)}/*",))
    occasion = _occasion(bad, reason)
    # What goes in front of the subcommand is for the program as a whole.
    in_front = needed.startswith("via:") or (needed[0] == "-" and good.args[0].startswith(needed))
    if bad.subcommand and (in_front or _SURROUNDINGS.search(reason)):
        yield replace(lacking, subcommand=(), having=occasion)
    yield replace(lacking, having=occasion)
    quoted = [word for it in bad.args if " " in it for word in WORD.findall(it.lower())]
    if named := [word for word in quoted if contains(reason.lower(), word)]:
        yield replace(lacking, having=(f"text:{max(named, key=len)}",))
    plain = [it for it in _operands(bad) if " " not in it]
    yield replace(lacking, having=(*bad.flags, *map(_stem, plain))[:3])


def from_words(bad: Command, said: str) -> CommandTrigger:
    """For a rule about a command that was not redone: the parts of it that the person named."""
    named = [it for it in (*bad.flags, *_operands(bad)) if " " not in it and contains(said, it)]
    for listed in (re.split(r",? or |, ", it) for it in _LIST.findall(said)):
        if not {*bad.subcommand, *named}.isdisjoint(listed):
            leading = bad.subcommand[
                : next((at for at, it in enumerate(bad.subcommand) if it in listed), None)
            ]
            return CommandTrigger(bad.program, leading, (f"any:{'|'.join(listed)}",))
    return CommandTrigger(bad.program, bad.subcommand, tuple(named[:2]))


def following(bad: Command, good: Command) -> CommandTrigger:
    """Recognises the good command, with other operands too."""
    added = sorted(marks(good) - marks(bad))[:2]
    if not added and bad.name == good.name:
        return CommandTrigger(good.program, good.subcommand, without=tuple(sorted(marks(bad) - marks(good))))
    return CommandTrigger(good.program, good.subcommand, tuple(added))


def marks(command: Command) -> set[str]:
    """How it is run, as opposed to what it is run on."""
    variables = (f"{variable.partition('=')[0]}=" for variable in command.variables)
    wrappers = (f"via:{it}" for it in command.wrappers if it not in programs.WRAPPERS)
    return {*command.flags, *variables, *wrappers, *(it for it in command.args[:1] if it.startswith("+"))}


def _operands(command: Command) -> list[str]:
    """Those that are neither its subcommand nor, by the look of it, a flag's value."""
    args = ("", *command.args)
    return [
        arg
        for previous, arg in itertools.pairwise(args)
        if arg and arg[0] != "-" and arg not in command.subcommand and not takes_value(previous)
    ]


def _beyond(one: Command, other: Command) -> list[str]:
    """The operands and values of `one` that `other` lacks, leaving out those of flags that it lacks too."""
    args = ("", *one.args)
    return [
        arg
        for previous, arg in itertools.pairwise(args)
        if arg not in other.args
        and (not is_flag(arg) or arg.partition("=")[0] in other.flags)
        and not (takes_value(previous) and previous not in other.args)
    ]


def _preferred(candidates: set[str], reason: str) -> tuple[str, ...]:
    named = sorted(mark for mark in candidates if contains(reason, mark.removeprefix("via:").rstrip("=")))
    return tuple(named or sorted(candidates))[:2]


def _occasion(bad: Command, reason: str) -> tuple[str, ...]:
    """What about the command made the missing part necessary, as far as the reason shows."""
    rest = bad.args[len(bad.subcommand) :]
    if named := [it for it in bad.flags if len(it) > 3 and contains(reason.partition("\n\n")[0][:200], it)]:
        return (named[0],)
    if bad.subcommand and len(rest) == 1 and rest[0].startswith("--") and "=" not in rest[0]:
        return rest  # a lone switch does a subcommand's job
    if bad.subcommand[-1:] == ("build",) and rest and rest[0].isalpha() and contains(reason, rest[0]):
        return rest[:1]  # one of several things that it can build
    for flag, value in itertools.pairwise(bad.args):
        if takes_value(flag) and not is_flag(value) and contains(reason, value):
            if bad.subcommand and f"`{value}`" in reason:
                return (value,)
            if not bad.subcommand and flag[1] != "-":
                return (flag,)
    folders = (it for it in map(_stem, _operands(bad)) if "/" in it and not posixpath.splitext(it)[1])
    return tuple(it for it in folders if it in reason)[:1]


def _names_folder(argument: str, reason: str) -> bool:
    return argument.endswith("/") and argument[0].isalpha() and argument in reason


def _stem(operand: str) -> str:
    return operand.removeprefix("./").removesuffix("/...").rstrip("/") or operand


def _shell_rule(named: str) -> Iterator[CommandTrigger]:
    """A glob that matched no file today may match one tomorrow; one that was never meant as a glob won't."""
    if is_flag(named) and "=" in named:
        yield CommandTrigger("", having=(f"bare:{named.partition('=')[0]}=*",))
    elif named.startswith("="):
        yield CommandTrigger("", having=("bare:==*",))
    elif re.fullmatch(r"\w+=.*", named):
        yield CommandTrigger("", having=(f"{named.partition('=')[0]}=",))
    elif re.search(r"\?\w+=", named):
        yield CommandTrigger("", having=("bare:*[?]*=*",))
    elif re.search(r"\w\[[\w,]+\]$", named):
        yield CommandTrigger("", having=("bare:*[[]*]",))
