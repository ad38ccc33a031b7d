"""Conditions: the small vocabulary in which a command trigger says what a command has or lacks.

`--stat`, `-t`      a flag, with or without a value, alone or bundled, before any `--`
`main`, `src/db`    an argument, or a part of one between separators (`HEAD:main`, `./src/db/...`)
`*.sln`             an argument that fits the glob
`CI=`               a variable that is set
`env:CI=1`          a variable that is set to this value
`via:uv run`        a runner, an activation or a folder in front of it; `via:*` is any
`text:describe`     words inside a quoted argument or a here-document, in any letter case
`bare:--include=*`  an unquoted argument that fits the glob and that the shell will try to expand
`first:*/*`         the first operand fits the glob
`any:get|set`       one of these arguments
`in:packages/ui`    the folder in which it runs, relative to the project
"""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from experience_engine.core.shell import REMOTE, Command, is_flag
from experience_engine.core.syntax import outside_quotes

_HAS_NAME = re.compile(r"\w")
_PHRASES = {
    "via": "`{}` in front",
    "text": "`{}` in its quoted text",
    "env": "`{}` set",
    "bare": "an unquoted `{}`",
    "first": "`{}` as its first operand",
    "in": "`{}` as its working folder",
}
_WHOLE_PHRASES = {
    "": "an empty argument",
    "via:*": "a runner in front",
    "*.*": "a file to work on",
    "first:*[./]*": "a path in place of a subcommand",
    "bare:==*": "an unquoted word that starts with `=`",
    "bare:*[?]*=*": "an unquoted query string",
    "bare:*[[]*]": "unquoted square brackets",
    "bare:*[[]*": "unquoted square brackets",
    "bare:*[*]*": "an unquoted `*`",
    "bare:*[?]*": "an unquoted `?`",
}


def meets(command: Command, condition: str, folder: str) -> bool:
    """Whether a command that runs in `folder` has what the condition names."""
    kind, _, value = condition.partition(":")
    if value and kind == "in":
        return folder == value
    if value and kind in _TESTS:
        return _TESTS[kind](command, value)
    return _has_argument(command, condition)


def _has_text(command: Command, text: str) -> bool:
    quoted = (arg for arg in command.args if " " in arg or "(" in arg)
    return any(contains(part.lower(), text.lower()) for part in (command.stdin, *quoted))


_TESTS: dict[str, Callable[[Command, str], bool]] = {
    "via": lambda command, glob: any(fnmatchcase(runner, glob) for runner in command.runners),
    "text": _has_text,
    "env": lambda command, setting: setting in command.variables,
    "any": lambda command, words: not set(words.split("|")).isdisjoint(command.args),
    "bare": lambda command, glob: any(_expands(w) and fnmatchcase(w, glob) for w in command.typed[1:]),
    "first": lambda command, glob: any(fnmatchcase(operand, glob) for operand in command.operands[:1]),
}


def _has_argument(command: Command, condition: str) -> bool:
    if is_flag(condition) and "=" not in condition and "*" not in condition:
        return any(_same_flag(condition, flag) for flag in command.flags)
    if condition.endswith("="):
        return any(variable.startswith(condition) for variable in command.variables)
    if "*" in condition:
        return any(fnmatchcase(arg, condition) for arg in command.args)
    if not _HAS_NAME.search(condition):  # `.` is no part of `a.py`
        return condition in command.args
    return any(arg == condition or (" " not in arg and contains(arg, condition)) for arg in command.args)


def supplies(command: Command, condition: str, folder: str) -> bool:
    """Whether it has the condition, or what looks like another spelling of it."""
    if meets(command, condition, folder):
        return True
    if any(name.partition("=")[0].lower().endswith(f"_{condition[2:]}") for name in command.variables):
        return condition.startswith("--")
    if is_flag(condition):
        return any(
            flag.lstrip("-")[:1] == condition.lstrip("-")[0]
            and 2 in (len(flag), len(condition))
            and "--" in flag + condition
            for flag in command.flags
        )
    setting = condition[:-1].rpartition("_")[2].lower() if condition.endswith("=") else ""
    names = (arg.partition("=")[0].lower() for arg in command.args if is_flag(arg) or "=" in arg)
    return bool(setting) and any(name.endswith((f"-{setting}", f".{setting}")) for name in names)


def literal(condition: str) -> str:
    """Text that a command line with this condition must hold; empty if there is none."""
    kind, _, value = condition.partition(":")
    if value and kind in ("text", "any", "in", "via", "env"):
        return ""
    if is_flag(condition) and condition[1] != "-":
        return "-"  # it may be in a bundle
    glob = value if value and kind in ("bare", "first") else condition
    pieces = re.split(r"[*?]|\[(?:(.)|[^]]*)\]", glob) if "*" in glob else [glob]
    return max(filter(None, pieces), key=lambda piece: (len(piece), piece in "?["), default="")


def describe_condition(condition: str) -> str:
    if condition in _WHOLE_PHRASES:
        return _WHOLE_PHRASES[condition]
    kind, _, value = condition.partition(":")
    if value and kind == "any":
        return " or ".join(f"`{word}`" for word in value.split("|"))
    if kind == "in" and value.startswith(REMOTE):
        return f"`{value.removeprefix(REMOTE)}` as its place, over ssh"
    if value and kind in _PHRASES:
        return _PHRASES[kind].format(value)
    return f"`{condition[:-1]}` set" if condition.endswith("=") else f"`{condition}`"


def contains(text: str, part: str) -> bool:
    """Whether `part` occurs other than as a piece of a longer name."""
    at = text.find(part)
    while at >= 0 and part:
        end = at + len(part)
        if not (_joins(text[at - 1 : at], part[0]) or _joins(text[end : end + 1], part[-1])):
            return True
        at = text.find(part, at + 1)
    return False


def _joins(neighbour: str, edge: str) -> bool:
    return (edge.isalnum() or edge in "_-") and (neighbour.isalnum() or neighbour in ("_", "-"))


def _same_flag(condition: str, flag: str) -> bool:
    if condition == flag:
        return True
    bundles = condition[1] != "-" and flag[1] != "-" and len(flag) <= 4 and flag[1:].isalpha()
    return bundles and set(condition) <= set(flag)


def _expands(word: str) -> bool:
    return word[0] == "=" or any(sign in outside_quotes(word) for sign in "*?[")
