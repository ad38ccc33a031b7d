"""Tells a procedure that belongs to a project from one that an agent knows before it has seen the project."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from experience_engine.core import programs
from experience_engine.core.calls import example_call
from experience_engine.skills.steps import FOR_EXAMPLE

_FORGE_PROGRAMS = frozenset({"git", "gh", "glab"})
_BLANK = re.compile(r"<[\w-]+>")
_FIXED_ARGUMENT = re.compile(r"=['\"]")
_OWN_NAME = re.compile(r"(?<!\S)[\w.-]*\w(?:/[\w.-]+)+|(?<!\S)[A-Z_]+=\w|--(?:label|reviewer|team|tags)\b")
_DEFAULT_NAME = re.compile(r"\borigin/\S+")


def is_particular(steps: Mapping[str, str], distinctive: Sequence[str]) -> bool:
    """Whether a distinctive step says something about this project. `steps` maps actions to their words."""
    tool_calls = [action for action in steps if action.endswith("()")]
    if len(tool_calls) > 1:  # which tools to combine is not written on any of them
        return True
    return any(_says_something(action, steps[action].partition(FOR_EXAMPLE)[0]) for action in distinctive)


def _says_something(action: str, step: str) -> bool:
    if action.endswith("()"):
        return bool(_FIXED_ARGUMENT.search(step))
    line = _BLANK.sub("", step.partition("`")[2].rstrip("`"))
    if _OWN_NAME.search(_DEFAULT_NAME.sub("", line)):
        return True
    commands = example_call(action).commands
    if not commands or commands[-1].program in _FORGE_PROGRAMS:
        return False
    command = commands[-1]
    defined_here = command.program in programs.SCRIPT_RUNNERS | programs.INTERPRETERS or "./" in line[:2]
    return defined_here or not command.is_check or not line.startswith(command.program)
