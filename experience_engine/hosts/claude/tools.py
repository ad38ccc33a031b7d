"""Claude Code's tools, and what its wording of a result means."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.calls import Result, blocked, exited, opens_with_marker

KINDS = {
    "Bash": CallKind.SHELL,
    "PowerShell": CallKind.SHELL,
    "Edit": CallKind.EDIT,
    "MultiEdit": CallKind.EDIT,
    "NotebookEdit": CallKind.EDIT,
    "Write": CallKind.WRITE,
    "Read": CallKind.READ,
    "Grep": CallKind.SEARCH,
    "Glob": CallKind.SEARCH,
    "LS": CallKind.SEARCH,
}
INTERRUPTED = "[Request interrupted by user"
HEADLESS = "sdk-cli"
"""The entry point of `claude -p`. The desktop app and other front ends that people type in have their own."""

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\s?")
_HOOK_BLOCKED = re.compile(r"PreToolUse:\S+ hook |Hook PreToolUse:|\w+ operation blocked by hook")
_DECLINED = ("The user doesn't want to ", "User rejected tool use", INTERRUPTED)
_KILLED_BY_SIGNAL = 128
_NEVER_RAN = re.compile(
    r"Sibling tool call errored|Cancelled: parallel tool call"
    # Without a terminal there is nobody to ask, so what needs permission is dropped.
    r"|Claude requested permissions to |This command requires approval"
    r"|This Bash command contains multiple operations"
    r"|Permission for this action (?:was|has been) denied"  # by auto mode, in versions with no field for it
)
_HOST_GUARD = re.compile(
    r"String to replace not found|Found \d+ matches of the string|No changes to make"
    r"|File has not been read yet|File has been (?:unexpectedly )?modified|InputValidationError"
)
_IN_BACKGROUND = ("Command running in background", "Command was manually backgrounded")
_NOT_IN_SLUG = re.compile(r"[^A-Za-z0-9]")


def success(kind: CallKind, output: str) -> Result:
    if kind is not CallKind.SHELL:
        return Result(Outcome.WORKED, output)
    if output.startswith(_IN_BACKGROUND):
        return Result(Outcome.UNKNOWN, output)
    return exited(0, "" if output == "(Bash completed with no output)" else output)


def failure(error: str) -> Result:
    error = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if code := _EXIT_CODE.match(error):
        output = error[code.end() :]
        if output.startswith(INTERRUPTED) and int(code[1]) > _KILLED_BY_SIGNAL:
            return Result(Outcome.DECLINED)
        return Result(Outcome.FAILED, output, int(code[1]))
    if error.startswith(_DECLINED):
        return Result(Outcome.DECLINED)
    if _HOOK_BLOCKED.match(error) or opens_with_marker(error):
        return blocked(error)
    if _NEVER_RAN.match(error):
        return Result(Outcome.UNKNOWN, error)
    return Result(Outcome.FAILED, error, host_guard=bool(_HOST_GUARD.match(error)))


def starting_folder(cwd: str, transcript: str) -> str:
    """Finds where a session began, which names the transcript's folder. `cwd` follows the agent's `cd`."""
    slugs = transcript.split("/")[-4:-1]
    if cwd and _NOT_IN_SLUG.sub("-", cwd) not in slugs:
        for parent in map(str, PurePosixPath(cwd[:4096]).parents):
            if _NOT_IN_SLUG.sub("-", parent) in slugs:
                return parent
    return cwd
