"""Copilot CLI's tools, and what its wording of a result means."""

from __future__ import annotations

import re

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Result, blocked, exited

KINDS = {
    "bash": CallKind.SHELL,
    "powershell": CallKind.SHELL,
    "edit": CallKind.EDIT,
    "apply_patch": CallKind.EDIT,
    "create": CallKind.WRITE,
    "view": CallKind.READ,
    "grep": CallKind.SEARCH,
    "rg": CallKind.SEARCH,
    "glob": CallKind.SEARCH,
}
OWN_NAMES = {
    "Bash": "bash",
    "Edit": "edit",
    "Write": "create",
    "Read": "view",
    "Grep": "grep",
    "Glob": "glob",
    "Agent": "task",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
}
"""Hooks are given Claude Code's names for these tools. A lesson from a transcript must match them."""

_ARGUMENT_NAMES = {"old_str": "old_string", "new_str": "new_string", "file_text": "content"}
_SHELL_ID = re.compile(r"shellId: ([\w.-]+)")
_EXIT_CODE = re.compile(r"(?:completed|exited) with exit code (-?\d{1,10})>")
_HOOK_CONTEXT = re.compile(r'\n\nTool "[^"\n]*" \w+\. Additional guidance from ')
_HOST_GUARD = re.compile(r"No match found|Multiple matches found|Path already exists")


def arguments_of(given: object) -> Json:
    """Renames a call's arguments to the names that the other hosts use. A patch comes as bare text."""
    if isinstance(given, dict):
        return {_ARGUMENT_NAMES.get(name) or name: value for name, value in given.items()}
    return {"input": given}


def success(kind: CallKind, output: str) -> Result:
    """Reads a result that the host calls a success, as it does any command that ran."""
    if kind is not CallKind.SHELL:
        return Result(Outcome.WORKED, _without_hook_context(output))
    printed, status = split_status(output)
    if code := _EXIT_CODE.search(status):
        return exited(int(code[1]), printed)
    return Result(Outcome.UNKNOWN, printed)


def failure(error: str) -> Result:
    if error.startswith("Denied by preToolUse hook"):
        return blocked(error)
    return Result(Outcome.FAILED, error, host_guard=bool(_HOST_GUARD.match(error)))


def split_status(output: str) -> tuple[str, str]:
    """Separates what a command printed from the host's last line, which says how it stands."""
    output = _without_hook_context(output).rstrip()
    printed, _, last = output.rpartition("\n")
    return (printed, last) if last.startswith("<") and last.endswith(">") else (output, "")


def shell_of(output: str) -> str:
    """Finds the id of the shell that a result is about, or gives an empty string."""
    found = _SHELL_ID.search(split_status(output)[1])
    return found[1] if found else ""


def _without_hook_context(output: str) -> str:
    return _HOOK_CONTEXT.split(output, maxsplit=1)[0]
