"""The simple commands of a shell line: past `cd`, variables and wrappers, and never from quoted text."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from experience_engine.core import programs
from experience_engine.core.lazy import lazy
from experience_engine.core.syntax import MAX_LENGTH, Piece, split, unquote

REMOTE = "~@"
"""What a folder on another machine starts with, before the name of that machine."""
MAX_WRAPPERS = 6
MAX_SHELLS = 2
"""How many `sh -c` deep a line is read."""

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_DURATION = re.compile(r"[\d.]+[smhd]?")
_NAME_PARTS = re.compile(r"[:_.-]")
_IN_PLACE = re.compile(r"-[pnE]*i|--in-place")
_SCRIPT_FLAG = re.compile(r"-[a-z]*c")
_STARTS_WRAPPER = programs.WRAPPERS | {runner.split()[0] for runner in programs.RUNNERS}
_LISTS = (("branch",), ("remote",), ("tag",))
"""With no operand, these subcommands of git only list."""
_VERB = re.compile(r"[a-z][a-z0-9:_-]*")


@dataclass
class Command:
    """Shared through a cache, so never changed. It is not frozen because that triples its cost."""

    program: str
    """Without its folder."""
    args: tuple[str, ...]
    """Without their quotes."""
    typed: tuple[str, ...]
    """The program and its arguments as they were written."""
    prefix: tuple[str, ...] = ()
    """The variables and wrappers before it, as they were written."""
    variables: tuple[str, ...] = ()
    """Each as `NAME=value`, including those exported earlier in the line."""
    wrappers: tuple[str, ...] = ()
    folder: str = ""
    """Where `cd` has led, relative to the start of the line unless absolute."""
    writes: tuple[str, ...] = ()
    then: str = ";"
    wraps: bool = False
    """It only runs the command that follows it in the list."""
    activated: tuple[str, ...] = ()
    """The commands earlier in the line that set up its environment, such as `source` or `nvm use`."""
    stdin: str = ""
    """The text of its here-document or here-string."""

    @property
    def text(self) -> str:
        return " ".join((*self.prefix, *self.typed))

    @property
    def options(self) -> tuple[str, ...]:
        """The arguments that it reads itself, as opposed to those it passes on after `--`."""
        return self.args[: self.args.index("--")] if "--" in self.args else self.args

    @lazy
    def flags(self) -> list[str]:
        return [arg.partition("=")[0] for arg in self.options if is_flag(arg)]

    @lazy
    def operands(self) -> list[str]:
        return [arg for arg in self.args if arg and arg[0] != "-"]

    @lazy
    def verbs(self) -> tuple[str, ...]:
        """The leading words that may be subcommands: `pr diff` in `gh pr diff 12`."""
        if self.program in programs.READERS:
            return ()
        args = self.args if self.program in programs.INTERPRETERS else _past_global_options(self.args)
        if self.program in programs.TASK_RUNNERS and args and args[0][:1] != "-":
            return args[:1]
        count = next((at for at, arg in enumerate(args[:3]) if not _VERB.fullmatch(arg)), 3)
        return args[:count]

    @lazy
    def subcommand(self) -> tuple[str, ...]:
        """The verbs that name what it does, without those that are more likely its operands."""
        found: list[str] = []
        for verb in self.verbs:
            names_script = found == ["run"] and self.program in programs.SCRIPT_RUNNERS
            if found and not names_script and (found[-1] in programs.LAST_VERBS or not verb.isalpha()):
                break
            found.append(verb)
        return tuple(found)

    @lazy
    def name(self) -> str:
        return " ".join((self.program, *self.subcommand))

    def runs(self, subcommand: tuple[str, ...]) -> bool:
        """Whether its operands start with these words, passing over what may be a flag's value."""
        wanted = iter(subcommand)
        word, previous = next(wanted, None), ""
        for arg in self.args:
            if word is None:
                break
            if arg in (word, word[0]):  # tools abbreviate their commonest verbs to a letter
                word = next(wanted, None)
            elif not (arg[:1] in ("-", "+") or arg in ("exec", "run") or takes_value(previous)):
                return False
            previous = arg
        return word is None

    @lazy
    def edited(self) -> tuple[str, ...]:
        """The files that its output goes to, or that it changes in place."""
        in_place = self.program in ("sed", "perl") and any(map(_IN_PLACE.match, self.args))
        return (*self.writes, *(self.operands[1:] if in_place else self.operands * (self.program == "tee")))

    @property
    def may_fix(self) -> bool:
        """It is the kind of command after which something that failed may work."""
        if self.program in programs.CHANGERS or self.edited or "/" in self.typed[0] or self.is_check:
            return True
        words = _NAME_PARTS.sub(" ", " ".join(self.operands[:3])).split()
        return self.program in programs.SCRIPT_RUNNERS or not programs.CHANGING_VERBS.isdisjoint(words)

    @property
    def runs_own_code(self) -> bool:
        """It builds the project's own program and runs it, as `cargo run` does."""
        return self.program in programs.BUILDERS and self.subcommand[:1] == ("run",)

    @property
    def runners(self) -> tuple[str, ...]:
        """What selects the environment that it runs in: a runner, an activation, or its own folder."""
        folder = self.typed[0].rpartition("/")[0] if self.typed else ""
        found = [wrapper for wrapper in self.wrappers if wrapper not in programs.WRAPPERS]
        return (*self.activated, *found, *([f"{folder}/"] if folder else []))

    @property
    def invocation(self) -> str:
        """How it is run, without what it is run on: `uv run pytest`, `mise run lint`."""
        runners = [wrapper for wrapper in self.wrappers if wrapper in programs.RUNNERS]
        program = self.typed[0] if self.typed and self.typed[0].startswith("./") else self.program
        return " ".join((*runners, program, *self.subcommand))

    @lazy
    def only_looks(self) -> bool:
        if self.program in programs.READERS:
            return not (self.edited or "-delete" in self.args)
        asks = "--help" in self.args or "--version" in self.args
        if self.program == "git" and self.subcommand in _LISTS and len(self.operands) == 1:
            return True
        return asks or not (self.writes or programs.LOOKING_VERBS.isdisjoint(self.verbs[:2]))

    @lazy
    def is_check(self) -> bool:
        """It builds, tests or lints."""
        if self.program in programs.READERS or self.program in ("git", "gh"):
            return False
        given = (arg for previous, arg in pairwise(("", *self.args)) if not takes_value(previous, "--"))
        words = [arg for arg in given if arg[:1] != "-"][:3]
        names = " ".join((self.program, *filter(_VERB.fullmatch, words)))
        return not programs.CHECK_WORDS.isdisjoint(_NAME_PARTS.sub(" ", names).split())

    @lazy
    def paths(self) -> list[str]:
        """The files that a well-known reader is pointed at."""
        if self.program in programs.FILE_READERS:
            end = next((at for at, arg in enumerate(self.args) if arg[:1] in "-(!"), None)
            names = list(self.args[:end]) if self.program == "find" else self.operands
        elif self.program in programs.PATTERN_READERS:
            names = [name for name in self.operands if not name.isdigit()][1:]
        else:
            return []
        return [posixpath.join(self.folder, name) for name in names if not name.isdigit()]


def is_flag(arg: str) -> bool:
    return len(arg) > 1 and arg[0] == "-" and arg != "--" and not arg[1].isdigit()


def _past_global_options(args: tuple[str, ...]) -> tuple[str, ...]:
    while len(args) > 1 and is_flag(args[0]):
        if "=" in args[0] or (args[0] in programs.GLOBAL_OPTIONS and is_flag(args[1])):
            args = args[1:]
        elif args[0] in programs.GLOBAL_OPTIONS:
            args = args[2:]
        else:
            break
    return args


def takes_value(arg: str, dashes: str = "-") -> bool:
    """Whether the next argument may be its value."""
    return arg.startswith(dashes) and is_flag(arg) and "=" not in arg


def parse(line: str) -> tuple[Command, ...]:
    """In the order in which they are written. A wrapper is listed, then the command that it runs."""
    return _parse_short(line) if len(line) < 400 else tuple(_commands(line[:MAX_LENGTH], "", 0))


@lru_cache(maxsize=4096)
def _parse_short(line: str) -> tuple[Command, ...]:
    return tuple(_commands(line, "", 0))


def _commands(line: str, folder: str, shells: int) -> list[Command]:
    found: list[Command] = []
    exported: tuple[str, ...] = ()
    outer: list[str] = []
    for piece in split(line):
        if not piece.words:
            if piece.then == "(":
                outer.append(folder)
            elif outer:
                folder = outer.pop()
            continue
        found += _unwrap(piece, folder, exported)
        last = found[-1]
        if last.program in ("cd", "pushd") and last.operands:
            target = last.operands[0]
            folder = posixpath.normpath(target if target[0] in "~$" else posixpath.join(folder, target))
        elif last.program == "export":
            exported += tuple(filter(_ASSIGNMENT.match, last.args))
        elif last.program in programs.SHELLS and shells < MAX_SHELLS and _runs_script(last):
            last.wraps = True
            found += _commands(last.args[1], folder, shells + 1)
        elif shells < MAX_SHELLS:
            found += _remote_commands(last, shells)
    return _activate(found)


def _activate(commands: list[Command]) -> list[Command]:
    activated: tuple[str, ...] = ()
    for command in commands:
        command.activated = activated
        if len(commands) > 1:
            names = (command.program, " ".join((command.program, *command.args[:1])))
            activated = next(((name,) for name in names if name in programs.ACTIVATORS), activated)
    return commands


def _remote_commands(command: Command, shells: int) -> list[Command]:
    """The commands that `ssh HOST "LINE"` runs there."""
    if command.program != "ssh" or len(command.operands) < 2 or " " not in command.args[-1]:
        return []
    command.wraps = True
    return _commands(command.args[-1], REMOTE + command.operands[-2], shells + 1)


def _runs_script(shell: Command) -> bool:
    return len(shell.args) > 1 and bool(_SCRIPT_FLAG.fullmatch(shell.args[0]))


def _unwrap(piece: Piece, folder: str, variables: tuple[str, ...]) -> list[Command]:
    typed = tuple(piece.words)
    words = tuple(map(unquote, typed))
    writes = tuple(name for name in map(unquote, piece.writes) if not name.startswith("/dev/"))
    found: list[Command] = []
    wrappers: tuple[str, ...] = ()
    at = 0
    while True:
        start = at
        while at < len(words) and "=" in typed[at] and _ASSIGNMENT.match(typed[at]):
            at += 1
        variables += words[start:at]
        program = words[at].rpartition("/")[2] if at < len(words) else ""
        args = words[at + 1 :]
        command = Command(
            program, args, typed[at:], typed[:at], variables, wrappers, folder, writes, piece.then
        )
        command.stdin = piece.stdin
        found.append(command)
        if program not in _STARTS_WRAPPER or len(wrappers) == MAX_WRAPPERS:
            return found
        wrapper, skipped = _wrapper(program, args)
        if not wrapper:
            return found
        command.wraps = True
        wrappers += (wrapper,)
        at += 1 + skipped


def _wrapper(program: str, args: tuple[str, ...]) -> tuple[str, int]:
    """Its name, and how many of the arguments are its own. No name if it runs nothing."""
    implied = program in ("pnpm", "yarn") and not programs.NODE_TOOLS.isdisjoint(args[:1])
    if args and f"{program} {args[0]}" in programs.RUNNERS:
        name, at = f"{program} {args[0]}", 1
    elif program in programs.WRAPPERS or program in programs.RUNNERS or implied:
        name, at = program, 0
    else:
        return "", 0
    if program == "command" and args[:1] in (("-v",), ("-V",)):
        return "", 0
    while at < len(args) and (args[at].startswith("-") or _DURATION.fullmatch(args[at])):
        has_value = args[at] in programs.WRAPPER_OPTIONS and (program, args[at]) != ("sudo", "-n")
        at += 2 if has_value else 1
    return (name, at) if at < len(args) else ("", 0)
