"""Tells whether a command works on another project than the session's."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache
from itertools import pairwise

from experience_engine.core.calls import ParsedCall
from experience_engine.core.shell import REMOTE, Command, parse

ELSEWHERE = " @elsewhere"
"""Follows the words of a command that ran in another project."""
_TAKE_A_FOLDER = frozenset({"bun", "cargo", "git", "gmake", "go", "make", "npm", "pnpm", "task", "yarn"})
_FOLDER_OPTIONS = frozenset({"-C", "--cwd", "--dir", "--directory", "--manifest-path", "--prefix"})
_GOES_BACK = re.compile(r"\bcd -(?!\S*\w)|\bpopd\b")


def runs_elsewhere(command: Command, parsed: ParsedCall) -> bool:
    """A folder that the line does not spell out, or one that holds the project, counts as the project."""
    folder = _folder_of(command)
    if not (folder and parsed.root) or folder.startswith(REMOTE) or re.search(r"[$`]", folder):
        return False
    if _GOES_BACK.search(parsed.call.command):
        return False
    path = parsed.relative(folder)
    if path.startswith("~"):
        return posixpath.basename(parsed.root) not in path.split("/")
    return path.startswith("/") and not f"{parsed.root}/".startswith(f"{path.rstrip('/')}/")


@lru_cache(maxsize=2048)
def leads_elsewhere(line: str) -> bool:
    """Tells whether a rule's own command may leave the project, as `make -C ../docs` does."""
    return any(_folder_of(command).startswith(("..", "/", "~")) for command in parse(line))


def _folder_of(command: Command) -> str:
    folder = command.folder
    options = command.options if command.program in _TAKE_A_FOLDER else ()
    for option, value in pairwise(part for arg in options for part in arg.split("=", 1)):
        if option in _FOLDER_OPTIONS:
            folder = value if value.startswith("~") else posixpath.join(folder, value)
    return folder
