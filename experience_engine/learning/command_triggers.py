"""Derives triggers from the difference between a bad command and the good one."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.marks import contains
from experience_engine.core.shell import Command, is_flag, takes_value
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.blame import naming, same_job

_SEPARATORS = ":/@=,"
_LIST = re.compile(r"[a-z-]+(?:, [a-z-]+)*,? or [a-z-]+")
_WORD = re.compile(r"[A-Za-z_]{3,}")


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
    if not same_job(bad, good):
        files = [it for it in _operands(bad) if it in good.args and re.search(r"/.*\.\w+$", it)]
        if files and bad.subcommand:
            base = replace(base, having=(f"*{posixpath.splitext(files[0])[1]}",))  # the wrong tool for these
        elif bad.args == good.args and len(bad.subcommand) > 1:
            yield replace(base, subcommand=bad.subcommand[:1])  # only the program was wrong
        yield base
    elif dropped and not (added and gone):
        place = [it.partition("/")[0] for it in bad.args if added and _names_folder(it, reason)]
        yield replace(base, having=(*_preferred(dropped, reason), *place[:1]))
    elif added and not gone:
        lacking = replace(base, without=_preferred(added, reason)[-1:])
        if any(mark.startswith("via:") for mark in added):
            lacking = CommandTrigger(bad.program, without=lacking.without)
        # A flag that names a folder is not needed by a command that is run there.
        value = next((it for flag, it in itertools.pairwise(good.args) if flag in lacking.without), "")
        if "/" in value and "." not in value.removeprefix("./"):
            lacking = replace(lacking, unless=(f"in:{posixpath.normpath(value)}",))
        elif "/" in value and len(lacking.without[0]) == 2:
            # The flag's long spelling is unknown, but what it is given is not.
            lacking = replace(lacking, unless=(f"{posixpath.dirname(value)}/*",))
        yield replace(lacking, having=_occasion(bad, reason))
        yield replace(lacking, having=(*bad.flags, *map(_stem, _operands(bad)))[:3])
    elif len(gone) == 1 and len(new) == 1:
        yield from _changed_argument(gone[0], new[0], reason, base)
    elif new == [""] and not gone:
        yield replace(base, having=(good.args[max(good.args.index("") - 1, 0)],), without=("",))
    elif not gone and len(new) == 1 and not _operands(bad) and (suffix := posixpath.splitext(new[0])[1]):
        yield replace(base, without=("*.*",))
        yield replace(base, without=(f"*{suffix}",))
    elif bad.args == good.args and folders[0] != folders[1] and folders[0][:1] not in "/~$":
        yield replace(base, having=(f"in:{folders[0]}",))
    elif added and len(gone) == 1 and "/" in gone[0].removeprefix("./"):
        # A file was named where a flag now does the job.
        yield replace(base, having=(f"first:{posixpath.dirname(gone[0])}/*",))
        yield replace(base, having=(gone[0],))


def from_words(bad: Command, said: str) -> CommandTrigger:
    """For a rule about a command that was not redone: the parts of it that the person named."""
    named = [it for it in (*bad.flags, *_operands(bad)) if " " not in it and contains(said, it)]
    for listed in (re.split(r",? or |, ", it) for it in _LIST.findall(said)):
        if (*bad.subcommand[-1:], *named, "")[0] in listed:
            return CommandTrigger(bad.program, bad.subcommand[:-1], (f"any:{'|'.join(listed)}",))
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
    return {*command.flags, *variables, *wrappers}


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
    if bad.subcommand and len(rest) == 1 and rest[0].startswith("--") and "=" not in rest[0]:
        return rest  # a lone switch does a subcommand's job
    if bad.subcommand[-1:] == ("build",) and rest and rest[0].isalpha() and contains(reason, rest[0]):
        return rest[:1]  # one of several things that it can build
    for flag, value in zip(bad.args, bad.args[1:], strict=False):
        if not bad.subcommand and is_flag(flag) and not is_flag(value) and contains(reason, value):
            return (flag,)
    return tuple(stem for stem in map(_stem, _operands(bad)) if "/" in stem and stem in reason)[:1]


def _names_folder(argument: str, reason: str) -> bool:
    return argument.endswith("/") and argument[0].isalpha() and argument in reason


def _stem(operand: str) -> str:
    return operand.removeprefix("./").removesuffix("/...").rstrip("/") or operand


def _changed_argument(old: str, new: str, reason: str, base: CommandTrigger) -> Iterator[CommandTrigger]:
    if " " not in old and "(" not in old:
        if mark := _changed_part(old, new, reason):
            yield replace(base, having=(mark,))
        return
    # A script or a query, in which the reason must name the word that came or went.
    lost, gained = (
        [
            f"text:{word.lower()}"
            for word in _WORD.findall(one)
            if word not in other and contains(reason, word)
        ]
        for one, other in ((old, new), (new, old))
    )
    if lost:
        yield replace(base, having=(lost[0],))
    elif gained and (call := re.search(r"[\w.]+(?=\()", old)):
        yield replace(base, having=(f"text:{call[0].lower()}",), without=(gained[0],))


def _changed_part(old: str, new: str, reason: str) -> str:
    shared = len(posixpath.commonprefix([old, new]))
    tail = len(posixpath.commonprefix([old[::-1], new[::-1]]))
    start = max(old.rfind(sign, 0, shared) for sign in _SEPARATORS) + 1
    if is_flag(old):
        return old
    return old[start:] if contains(reason, old) or (start and tail > 2) else ""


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
