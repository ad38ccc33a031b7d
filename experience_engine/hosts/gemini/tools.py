"""The Gemini CLI's tools, and what its wording of a result means."""

from __future__ import annotations

import re

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.calls import Result, blocked, exited
from experience_engine.hosts.text import without_injections

KINDS = {
    "run_shell_command": CallKind.SHELL,
    "replace": CallKind.EDIT,
    "write_file": CallKind.WRITE,
    "read_file": CallKind.READ,
    "glob": CallKind.SEARCH,
    "grep_search": CallKind.SEARCH,
    "search_file_content": CallKind.SEARCH,
    "list_directory": CallKind.SEARCH,
}

_TRAILER = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_EXIT_CODE = re.compile(r"-?\d{1,10}")
_HOST_GUARD = re.compile(r"Failed to edit|Could not find an exact match|No changes to apply|params[/ ]")
_NOTHING = ("(none)", "(empty)")


def success(kind: CallKind, output: str) -> Result:
    """Reads what the host calls a success, as it does any command that ran. The exit code comes last."""
    output = without_injections(output)
    output = output.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if kind is not CallKind.SHELL:
        return Result(Outcome.WORKED, output)
    if output.startswith("Command was cancelled by user"):
        return Result(Outcome.DECLINED)
    if output.startswith("Command was automatically cancelled"):
        return Result(Outcome.FAILED, output)
    if output.startswith(("Command moved to background", "Command is running in background")):
        return Result(Outcome.UNKNOWN, output)
    trailers: dict[str, str] = {}
    while True:
        rest, _, last = output.rpartition("\n")
        trailer = _TRAILER.fullmatch(last)
        # A real `Error:` line, whether the host's or the command's, belongs to the output.
        if not trailer or trailer[1] in trailers or (trailer[1] == "Error" and trailer[2] not in _NOTHING):
            break
        trailers[trailer[1]], output = trailer[2], rest
    if output.startswith("Command: "):
        output = output.partition("\nOutput: ")[2]
    output = output.removeprefix("Output: ")
    output = "" if output in _NOTHING else output
    if code := _EXIT_CODE.fullmatch(trailers.get("Exit Code", "")):
        return exited(int(code[0]), output)
    if trailers.get("Signal", "0") not in ("0", *_NOTHING):
        return Result(Outcome.FAILED, output)
    return exited(0, output)


def failure(error: str) -> Result:
    if error.startswith("Tool execution blocked:"):
        return blocked(error)
    return Result(Outcome.FAILED, error, host_guard=bool(_HOST_GUARD.match(error)))
