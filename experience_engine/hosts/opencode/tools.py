"""OpenCode's tools, and what the state of a call means."""

from __future__ import annotations

import re

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Result, blocked, exited, opens_with_marker
from experience_engine.hosts.text import string, without_injections

KINDS = {
    "bash": CallKind.SHELL,
    "edit": CallKind.EDIT,
    "multiedit": CallKind.EDIT,
    "apply_patch": CallKind.EDIT,
    "patch": CallKind.EDIT,
    "write": CallKind.WRITE,
    "read": CallKind.READ,
    "grep": CallKind.SEARCH,
    "glob": CallKind.SEARCH,
    "list": CallKind.SEARCH,
}

_DECLINED = ("The user rejected permission", "The user dismissed", "Tool execution aborted")
_HOST_GUARD = re.compile(
    r"Could not find oldString|oldString not found|Found multiple matches|No changes to apply"
    r"|You must read |File .{1,500} has been modified since|apply_patch verification failed"
    r"|The \w+ tool was called with invalid arguments"
)


def result_of(kind: CallKind, state: Json) -> Result:
    if state["status"] == "error":
        return _failure(string(state.get("error")).removeprefix("Error: "))
    output = without_injections(string(state.get("output")))
    if kind is not CallKind.SHELL:
        return Result(Outcome.WORKED, output)
    code = (state.get("metadata") or {}).get("exit")
    if isinstance(code, int):
        return exited(code, "" if output == "(no output)" else output)
    if "User aborted the command" in output[-200:]:
        return Result(Outcome.DECLINED)
    return Result(Outcome.FAILED if "exceeding timeout" in output[-500:] else Outcome.UNKNOWN, output)


def _failure(error: str) -> Result:
    if opens_with_marker(error):
        return blocked(error)
    if error.startswith(_DECLINED):
        return Result(Outcome.DECLINED)
    return Result(Outcome.FAILED, error, host_guard=bool(_HOST_GUARD.match(error)))
