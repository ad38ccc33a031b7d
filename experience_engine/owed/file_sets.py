"""Works out which files a command is given by a loop or a search, as far as its line shows that.

A set whose members are not known is written as a glob with `**`: `cmd/**/*.go`, or `**/*` for any file.
"""

from __future__ import annotations

import posixpath
import re
from itertools import pairwise, takewhile

from experience_engine.core.calls import ParsedCall
from experience_engine.core.shell import Command
from experience_engine.core.syntax import MAX_LENGTH, unquote

SOME = "**/"
_MOST_NAMES = 32
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_NAME_OPTIONS = ("-name", "-iname", "--include", "--glob", "-g")
_SEARCHERS = ("ag", "egrep", "grep", "rg")


def expanded(name: str, command: Command, parsed: ParsedCall) -> list[str]:
    """Replaces `$f` by what its loop goes over, and `{}` or `$(...)` by what the line's search finds."""
    if name == "{}" or (name.startswith(("$(", "`")) and name.endswith((")", "`"))):
        return listed(command, parsed)
    if not (variable := _VARIABLE.fullmatch(name)):
        return [name]
    line = parsed.call.command[:MAX_LENGTH]
    loop = re.search(rf"\bfor {variable[1]} in ([^;\n]*)", line)
    if loop and not re.search(r"[$`]", loop[1]):
        return [unquote(word) for word in loop[1].split()[:_MOST_NAMES] if word != "\\"]
    is_read = re.search(rf"\bread(?: -\w+)* {variable[1]}\b", line)
    return listed(command, parsed) if loop or is_read else []


def listed(command: Command, parsed: ParsedCall) -> list[str]:
    """Gives the files of the search that feeds a command: one inside it, or the last one before it."""
    position = next((at for at, other in enumerate(parsed.commands) if other is command), 0)
    is_inside = any("$(" in arg or "`" in arg for arg in command.args)
    sources = parsed.commands[position + 1 :] if is_inside else parsed.commands[:position][::-1]
    piped = (source for source in sources if not _only_filters(source, parsed))
    return next(filter(None, map(found_by, piped)), [])


def found_by(command: Command) -> list[str]:
    """Gives the files that a search may list, relative to its folder. Nothing for any other command."""
    names = _names_sought(command)
    if (places := _places_searched(command, names)) is None:
        return []
    wanted = [name for name in names if name[:1] != "!"][:_MOST_NAMES] or ["*"]
    return [
        place if posixpath.splitext(place)[1] else posixpath.join(place, SOME + name)
        for place in places[:_MOST_NAMES] or ["."]
        for name in wanted
    ]


def _names_sought(command: Command) -> list[str]:
    args = [part for arg in command.args for part in (arg.split("=", 1) if arg[:2] == "--" else [arg])]
    options = zip(["", *args], pairwise(args), strict=False)
    return [name for before, (flag, name) in options if flag in _NAME_OPTIONS and before not in ("!", "-not")]


def _places_searched(command: Command, names: list[str]) -> list[str] | None:
    if command.program == "find":
        return list(takewhile(lambda arg: arg[:1] not in "-(!", command.args))
    if command.program in _SEARCHERS:
        return [operand for operand in command.operands if operand not in names][1:]
    if command.program == "ls":
        return command.operands
    if command.name.startswith("git ls-files"):
        return command.operands[1:]
    return [] if command.program == "fd" or command.name.startswith(("git grep", "git diff")) else None


def may_hold(files: str, glob: str) -> bool:
    """Tells whether a set of files may hold one that a step's glob means, by folder and extension."""
    folder, _, name = files.partition(SOME)
    kind, wanted = posixpath.splitext(name)[1], posixpath.splitext(glob)[1]
    if "/" not in glob:
        return kind in ("", wanted)
    start = re.split(r"[*?]", glob)[0]
    return (not (kind and wanted) or kind == wanted) and (
        start.startswith(folder) or folder.startswith(start)
    )


def _only_filters(command: Command, parsed: ParsedCall) -> bool:
    """A `grep` that reads a pipe narrows a search, and is not one itself."""
    return command.program in _SEARCHERS and any(
        first.then == "|" and second is command for first, second in pairwise(parsed.commands)
    )
