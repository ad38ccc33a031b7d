"""Finds the files that a shell command edits."""

from __future__ import annotations

import posixpath
import re
import shlex
from functools import lru_cache

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.shell import Command, parse
from experience_engine.core.syntax import MAX_LENGTH
from experience_engine.owed.file_sets import expanded, found_by, listed

_MOST_NAMED = 32
"""Of the files in an inline script or patch."""
_WRITES_A_FILE = re.compile(
    r"""write_text\(|write_bytes\(|[wW]riteFile|appendFile|File\.write|file_put_contents|, ?["'][wa]b?["']"""
)
_IN_PLACE = re.compile(r"-[pnE]*i|--in-place")
_LEFT_BEHIND = re.compile(
    r"(?:^|/)(?:build|dist|target|node_modules|coverage|tmp|__pycache__|\.\w*cache|\.venv)/"
    r"|\.(?:bak|class|db|egg-info|exe|gz|log|o|orig|out|pid|prof|pyc|rej|so|swp|test|tgz|tmp|whl|zip)$"
)
_QUOTED_FILE = re.compile(r"""["']((?:[\w.@-]{0,80}/){0,20}[\w@-][\w.@-]{0,80}\.[a-zA-Z]\w{0,7})["']""")
_PATCHED_FILE = re.compile(r"^(?:\+\+\+ (?:b/)?|\*\*\* (?:Add|Update|Delete) File: )(\S+)", re.MULTILINE)


def files_edited(command: Command, parsed: ParsedCall) -> list[str]:
    """Lists the project's files that one command of a call writes, relative to the project."""
    # What a check prints into a file is a log, which owes nothing.
    if command.is_check:
        return []
    names = [*command.edited, *_named_targets(command, parsed.call.command)]
    if edits_in_place(command):
        names += listed(command, parsed) if "xargs" in command.wrappers else []
    elif any(map(edits_in_place, _run_by_find(command))):
        names += found_by(command)
    return _in_project(names, command, parsed)


def files_removed(command: Command, parsed: ParsedCall) -> list[str]:
    names = []
    if command.program == "rm":
        names = [*command.operands, *(listed(command, parsed) if "xargs" in command.wrappers else [])]
    elif command.program == "find" and (
        "-delete" in command.args or any(inner.program == "rm" for inner in _run_by_find(command))
    ):
        names = found_by(command)
    return _in_project(names, command, parsed)


def is_source(path: str) -> bool:
    """Tells a file whose removal changes the project from a folder or a file that a build leaves behind."""
    return bool(posixpath.splitext(path)[1]) and not _LEFT_BEHIND.search(path)


def is_in_project(path: str) -> bool:
    """Tells whether a path that `ParsedCall.relative` gave lies in the project's working tree."""
    return not (path.startswith(("/", "~", "$", "../", ".git/")) or path[1:2] == ":" or path == ".")


def _in_project(names: list[str], command: Command, parsed: ParsedCall) -> list[str]:
    given = (file for name in dict.fromkeys(names) for file in expanded(name, command, parsed))
    joined = (name if name[:1] in "~$" else posixpath.join(command.folder, name) for name in given)
    return [path for path in map(parsed.relative, joined) if is_in_project(path)]


def edits_in_place(command: Command) -> bool:
    return command.program in ("sed", "perl") and any(map(_IN_PLACE.match, command.args))


def _run_by_find(command: Command) -> list[Command]:
    args = command.args if command.program == "find" else ()
    starts = [at + 1 for at, arg in enumerate(args) if arg in ("-exec", "-execdir")][:_MOST_NAMED]
    return [inner for start in starts for inner in parse(shlex.join(args[start:]))]


def _named_targets(command: Command, line: str) -> list[str]:
    if command.name in ("git mv", "git rm"):
        return command.operands[1:]
    if command.program in ("cp", "mv"):
        return _destinations(command.operands)
    if command.program == "touch":
        return command.operands
    if command.program in ("patch", "apply_patch") or command.name == "git apply":
        return _PATCHED_FILE.findall(line[:MAX_LENGTH])[:_MOST_NAMED]
    if command.program in programs.INTERPRETERS - programs.SHELLS and not command.wraps:
        return list(_written_by_script(line[:MAX_LENGTH]))
    return []


@lru_cache(maxsize=1)  # each interpreter in a line asks about the same line
def _written_by_script(script: str) -> tuple[str, ...]:
    """A script given inline is not run here, so every file that it names may be the one that it writes."""
    names = _QUOTED_FILE.findall(script) if _WRITES_A_FILE.search(script) else []
    return tuple(dict.fromkeys(names))[:_MOST_NAMED]


def _destinations(operands: list[str]) -> list[str]:
    if len(operands) < 2:
        return []
    *sources, target = operands
    if len(sources) > 1 or target.endswith(("/", ".")):
        return [posixpath.join(target, posixpath.basename(source)) for source in sources]
    return [target]
