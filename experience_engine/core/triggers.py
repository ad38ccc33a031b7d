"""When a lesson speaks: data that a person can read and edit, never code or a regular expression.

Each kind has a `key` to be filed under, and `unless`: exceptions, added when it spoke and was wrong.
`unless_asked` holds words: the trigger stays quiet while the person's last message asks for one of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Discriminator

from experience_engine.core import code
from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import describe_condition, meets, supplies
from experience_engine.core.shell import Command

STEPS = "step"
"""The key under which every step trigger is filed."""
LINES_BEFORE = 4
LINES_AFTER = 8
"""What "nearby" means. It reaches further down, where arguments go on and resources are released."""


@dataclass(frozen=True, slots=True)
class CommandTrigger:
    """A simple command. `having`, `without` and `unless` hold conditions (see `conditions`)."""

    program: str
    """Empty for any program."""
    subcommand: tuple[str, ...] = ()
    having: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    missing_path: str = ""
    """A path whose existence silences it."""
    kind: Literal["command"] = "command"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"command:{self.program}"

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[Command]:
        for command in parsed.commands:
            if self.program in ("", command.program) and command.runs(self.subcommand):
                folder = parsed.folder_of(command)
                asking = any(
                    it.startswith("--help") or it == "--version"
                    for it in command.flags
                    if it not in self.having
                )
                if (
                    all(meets(command, condition, folder) for condition in self.having)
                    and not (asking or any(meets(command, condition, folder) for condition in self.unless))
                    and not any(supplies(command, condition, folder) for condition in self.without)
                ):
                    yield command

    def describe(self) -> str:
        name = f"`{' '.join((self.program, *self.subcommand))}`" if self.program else "a command"
        return (
            f"running {name}"
            + _clause(" with ", map(describe_condition, self.having), " and ")
            + _clause(" without ", map(describe_condition, self.without), " or ")
            + _clause(", except with ", map(describe_condition, self.unless), " or ")
            + _unless_asked(self.unless_asked)
        )


@dataclass(frozen=True, slots=True)
class CodeTrigger:
    """An edit that leaves more matching lines than it found.

    Each entry is a phrase of tokens, such as `requests.get` or `= null`. Spacing and comments do not count,
    and a `*` at either end stands for the rest of a name (`*Client`).
    """

    all_of: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    """One of these is on the line too."""
    absent: tuple[str, ...] = ()
    """None of these is nearby."""
    files: tuple[str, ...] = ()
    """Globs; none for any file but prose."""
    unless: tuple[str, ...] = ()
    """None of these is on the line."""
    near: tuple[str, ...] = ()
    """All of these are nearby."""
    unindented: bool = False
    """Only at the top level of a file."""
    in_tests: bool = True
    not_in: tuple[str, ...] = ()
    """Folders in which it does not apply."""
    any_number: bool = False
    """A number in a phrase stands for any."""
    kind: Literal["code"] = "code"
    text: tuple[str, ...] = ()
    """In place of phrases: one of these is anywhere in an added line, comments and prose included."""
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        names = [
            name for phrase in self.all_of if not self._is_open(phrase) for name in code.NAME.findall(phrase)
        ]
        return f"code:{max(names, key=len, default='').lower()}"

    @property
    def missing_path(self) -> str:
        return ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[str]:
        """The lines that it fires on."""
        for change in parsed.changes:
            if self.covers(change.path) and (new := self.lines_in(change.new, change.path)):
                old = self.lines_in(change.old, change.path)
                if len(new) > len(old):
                    yield from code.lines_beyond(new, old)

    def covers(self, path: str) -> bool:
        if (not self.in_tests and code.is_test(path)) or any(fits(path, it) for it in self.not_in):
            return False
        return (
            any(fits(path, glob) for glob in self.files)
            if self.files
            else bool(self.text) or not code.is_prose(path)
        )

    def lines_in(self, text: str, path: str) -> list[str]:
        if self.text:
            lines = text[: code.MAX_LENGTH].splitlines()
            return [line for line in lines if any(part.lower() in line.lower() for part in self.text)]
        if not (self.all_of or self.any_of) or self.key[5:] not in text[: code.MAX_LENGTH].lower():
            return []

        def fold(text: str) -> str:
            text = _NUMBER.sub("0", text) if self.any_number else text
            return text.lower() if code.ignores_case(path) else text

        all_of, any_of, absent, unless, near = (
            [fold(code.needle(phrase)) for phrase in phrases]
            for phrases in (self.all_of, self.any_of, self.absent, self.unless, self.near)
        )
        lines = code.code_lines(text, path)
        spaced = [fold(code.spaced(line)) for line in lines]
        found = []
        for at, line in enumerate(spaced):
            if not all(it in line for it in all_of) or (any_of and not any(it in line for it in any_of)):
                continue
            if any(it in line for it in unless) or (self.unindented and self._is_nested(lines[at])):
                continue
            nearby = "".join(spaced[max(0, at - LINES_BEFORE) : at + LINES_AFTER + 1])
            if all(it in nearby for it in near) and not any(it in nearby for it in absent):
                found.append(lines[at])
        return found

    def _is_open(self, phrase: str) -> bool:
        """Whether its names need not be in a line that it matches."""
        return "*" in phrase or (self.any_number and "#" in phrase)

    def _is_nested(self, line: str) -> bool:
        """An edit may begin in the middle of a line, so a brace or an arrow counts as indentation does."""
        before = line.partition(self.all_of[0])[0] if self.all_of else ""
        return line[0].isspace() or before.count("{") > before.count("}") or "=>" in before

    def describe(self) -> str:
        choices = " or ".join(_ticked(self.text or self.any_of))
        tokens = [*_ticked(self.all_of), *([choices] if choices else [])]
        return (
            f"adding {' with '.join(tokens)}"
            + (" or the like with other numbers" if self.any_number else "")
            + (" at the top level" if self.unindented else "")
            + _clause(" near ", _ticked(self.near), " and ")
            + _clause(" without ", _ticked(self.absent), " or ", " nearby")
            + _clause(" in ", _ticked(self.files), " or ")
            + _clause(" but not ", _ticked(self.not_in), " or ")
            + ("" if self.in_tests else " outside tests")
            + _clause(", except with ", _ticked(self.unless), " or ")
            + _unless_asked(self.unless_asked)
        )


@dataclass(frozen=True, slots=True)
class PathTrigger:
    path: str
    """A file, a folder with all that is under it, or a glob; relative to the project."""
    access: Literal["edit", "change", "read", "read whole", "any"] = "edit"
    """`change` is an edit of a file that is already there."""
    missing: bool = False
    """The lesson is that the path does not exist."""
    unless: tuple[str, ...] = ()
    kind: Literal["path"] = "path"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        fixed, star, _ = self.path.replace("?", "*").partition("*")
        return f"path:{fixed.rpartition('/')[0] if star else fixed.rstrip('/')}"

    @property
    def missing_path(self) -> str:
        return self.path if self.missing else ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[str]:
        if self.missing and parsed.is_probe:
            return iter(())
        if self.access == "read whole":
            whole = parsed.call.kind == "read" and _RANGES.isdisjoint(parsed.call.arguments)
            printed = (it for one in parsed.commands if one.program == "cat" for it in one.paths)
            paths = parsed.reads if whole else tuple(map(parsed.relative, printed)) if self.unless else ()
        elif self.access == "change":
            created = {it.path for it in parsed.changes if not it.old}
            paths = tuple(it for it in parsed.edits if it not in created)
        else:
            paths = {"edit": parsed.edits, "read": parsed.reads, "any": parsed.paths}[self.access]
        return (it for it in paths if fits(it, self.path) and not any(fits(it, no) for no in self.unless))

    def describe(self) -> str:
        return (
            f"{_VERBS[self.access]} `{self.path}`"
            + _clause(", except ", _ticked(self.unless), " or ")
            + _unless_asked(self.unless_asked)
        )


@dataclass(frozen=True, slots=True)
class ToolTrigger:
    """A call to any other tool. An argument is written `name`, or `name=value`."""

    tool: str
    having: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    kind: Literal["tool"] = "tool"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"tool:{self.tool}"

    @property
    def missing_path(self) -> str:
        return ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        given = {
            *parsed.call.arguments,
            *(f"{name}={value}" for name, value in parsed.call.arguments.items()),
        }
        wanted = parsed.call.tool == self.tool and given.issuperset(self.having)
        excused = not given.isdisjoint((*self.without, *self.unless))
        return wanted and not excused and not asks_for(parsed.prompt, self.unless_asked)

    def describe(self) -> str:
        return (
            f"calling `{self.tool}`"
            + _clause(" with ", _ticked(self.having), " and ")
            + _clause(" without ", _ticked(self.without), " or ")
            + _clause(", except with ", _ticked(self.unless), " or ")
            + _unless_asked(self.unless_asked)
        )


@dataclass(frozen=True, slots=True)
class StepTrigger:
    """A step that is owed: a command that must pass, or an edit that must be made.

    It depends on what the session has done so far, so no single call makes it fire. With neither `needs`
    nor `needs_edit`, it is a last check: the lesson's advice is given once the files have been edited.
    """

    after_edit: tuple[str, ...] = ()
    """Globs of the files whose editing makes the step owed; none for any file."""
    needs: str = ""
    """The command that must pass after the last such edit, such as `make lint`."""
    needs_edit: str = ""
    """A glob. A file that fits it must have been edited."""
    before: str = ""
    """The command before which the step is checked; empty for the end of the turn."""
    unless: tuple[str, ...] = ()
    """Globs of the files whose editing does not count."""
    kind: Literal["step"] = "step"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return STEPS

    @property
    def missing_path(self) -> str:
        return ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        return False

    def describe(self) -> str:
        moment = f"running `{self.before}`" if self.before else "ending the turn"
        edited = " or ".join(_ticked(self.after_edit)) or "any file"
        edited += _clause(" other than ", _ticked(self.unless), " or ")
        owed = [f"`{self.needs}` having passed"] if self.needs else []
        owed += [f"an edit to `{self.needs_edit}`"] if self.needs_edit else []
        return f"{moment} after editing {edited}" + _clause(", without ", owed, " and ")


@dataclass(frozen=True, slots=True)
class ErrorTrigger:
    """A failure, for help after the fact."""

    signature: str
    program: str = ""
    """Set where the same words from another program would mean something else."""

    @property
    def key(self) -> str:
        return f"error:{self.signature}"

    def fires_on(self, parsed: ParsedCall) -> bool:
        if not parsed.failure or parsed.failure.signature != self.signature:
            return False
        return not self.program or any(command.program == self.program for command in parsed.commands)

    def describe(self) -> str:
        return f'{f"`{self.program}`" if self.program else "a call"} failing with "{self.signature}"'


Trigger = Annotated[
    CommandTrigger | CodeTrigger | PathTrigger | ToolTrigger | StepTrigger, Discriminator("kind")
]

_VERBS = {
    "edit": "editing",
    "change": "changing what is already in",
    "read": "reading",
    "read whole": "reading all of",
    "any": "using",
}
_NUMBER = re.compile(r"(?<=# )[0-9a-fA-F]{3,8}\b|\b\d+")
_RANGES = frozenset({"limit", "offset", "pages", "start_line", "end_line"})


def fits(path: str, glob: str) -> bool:
    """`*` crosses folders, and a folder stands for all that is under it."""
    if "*" in glob or "?" in glob:
        return fnmatchcase(path, glob.replace("[", "[[]").replace("**/", "*"))
    return path == glob or path.startswith(glob.rstrip("/") + "/")


def _unless_asked(words: Iterable[str]) -> str:
    return _clause(", unless the user's last message asks for ", (f'"{word}"' for word in words), " or ")


def _ticked(items: Iterable[str]) -> list[str]:
    return [f"`{item}`" for item in items]


def _clause(lead: str, items: Iterable[str], joiner: str, end: str = "") -> str:
    text = joiner.join(items)
    return f"{lead}{text}{end}" if text else ""
