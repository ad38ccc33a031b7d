"""Qwen Code's tools, and what its wording of a result means. Much of it is Gemini CLI's."""

from __future__ import annotations

import re

from experience_engine.core.events import MARKER, CallKind, Outcome
from experience_engine.hosts.calls import Result, opens_with_marker
from experience_engine.hosts.gemini import tools as gemini

KINDS = gemini.KINDS | {"edit": CallKind.EDIT}

_LAST_TRAILER = "\nProcess Group PGID: "
_HOST_GUARD = re.compile(
    r"Failed to edit|No changes to apply|params[/ ]|File .* has (?:not been read|been modified since)"
)


def success(kind: CallKind, output: str) -> Result:
    if kind is CallKind.SHELL and output.startswith("Background shell"):
        return Result(Outcome.UNKNOWN)
    return gemini.success(kind, _without_hook_context(output))


def failure(kind: CallKind, error: str) -> Result:
    if opens_with_marker(error.partition("\n")[0]):
        return Result(Outcome.REFUSED)
    error = _without_hook_context(error)
    if kind is CallKind.SHELL and error.startswith(("Command: ", "Command was cancelled by user")):
        result = gemini.success(kind, error)
        # A command that could not be started has no exit code.
        return Result(Outcome.FAILED, result.output) if result.outcome is Outcome.WORKED else result
    if error.startswith("[Operation Cancelled]"):
        return Result(Outcome.DECLINED if "user" in error.lower() else Outcome.UNKNOWN)
    if error.startswith("Qwen Code requires permission"):  # a rule said no, or there was nobody to ask
        return Result(Outcome.UNKNOWN, error)
    return Result(Outcome.FAILED, error, host_guard=bool(_HOST_GUARD.match(error)))


def _without_hook_context(output: str) -> str:
    """Cuts off what hooks added. The host appends that to the output with no tag."""
    trailer = output.rfind(_LAST_TRAILER)
    if trailer >= 0:
        return output[:trailer]
    marker = output.find(MARKER)
    return output if marker < 0 else output[:marker].rpartition("\n")[0]
