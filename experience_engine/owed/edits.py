"""Finds the files that a shell command edits."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.shell import Command
from experience_engine.core.syntax import MAX_LENGTH

_MOST_NAMED = 32
"""Of the files in an inline script or patch."""
_WRITES_A_FILE = re.compile(
    r"""write_text\(|write_bytes\(|[wW]riteFile|appendFile|File\.write|file_put_contents|, ?["'][wa]b?["']"""
)
_QUOTED_FILE = re.compile(r"""["']((?:[\w.@-]{0,80}/){0,20}[\w@-][\w.@-]{0,80}\.[a-zA-Z]\w{0,7})["']""")
_PATCHED_FILE = re.compile(r"^(?:\+\+\+ (?:b/)?|\*\*\* (?:Add|Update|Delete) File: )(\S+)", re.MULTILINE)


def files_edited(command: Command, parsed: ParsedCall) -> list[str]:
    """Lists the project's files that one command of a call writes, relative to the project."""
    # What a check prints into a file is a log, which owes nothing.
    names = [] if command.is_check else [*command.edited, *_named_targets(command, parsed.call.command)]
    return _in_project(names, command, parsed)


def files_removed(command: Command, parsed: ParsedCall) -> list[str]:
    return _in_project(command.operands, command, parsed) if command.program == "rm" else []


def is_in_project(path: str) -> bool:
    """Tells whether a path that `ParsedCall.relative` gave lies in the project's working tree."""
    return not (path.startswith(("/", "~", "$", "../", ".git/")) or path[1:2] == ":" or path == ".")


def _in_project(names: list[str], command: Command, parsed: ParsedCall) -> list[str]:
    joined = (name if name[:1] in "~$" else posixpath.join(command.folder, name) for name in names)
    return [path for path in map(parsed.relative, joined) if is_in_project(path)]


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
