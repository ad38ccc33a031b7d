"""Builds a `Call` from a tool's arguments and its result, for transcripts and hooks alike."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from experience_engine.core.events import MARKER, Call, CallKind, Change, Outcome
from experience_engine.hosts.base import Json
from experience_engine.hosts.patches import BEGIN_PATCH, patch_changes
from experience_engine.hosts.text import clipped, string, without_injections

_LONGEST_OUTPUT = 4000
_LONGEST_ROUTINE_OUTPUT = 600  # of a read, a search or an edit that worked
_LONGEST_ARGUMENT = 200
_MOST_ARGUMENTS = 12
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "path", "dir_path")


class Request(NamedTuple):
    """A call as the agent made it."""

    id: str
    at: float
    kind: CallKind
    tool: str
    arguments: Json
    cwd: str


class Result(NamedTuple):
    outcome: Outcome
    output: str = ""
    exit_code: int | None = None
    host_guard: bool = False


NO_RESULT = Result(Outcome.UNKNOWN)


def exited(code: int, output: str) -> Result:
    return Result(Outcome.FAILED if code else Outcome.WORKED, output, code)


def blocked(reason: str) -> Result:
    """The result of a call that a hook stopped, whether ours or one of the user's own."""
    return Result(Outcome.REFUSED) if MARKER in reason else Result(Outcome.FAILED, reason)


def opens_with_marker(error: str) -> bool:
    """Whether an error is our refusal, which some hosts report with no wording of their own."""
    return MARKER in error[:40]


def build_call(request: Request, result: Result = NO_RESULT, ended: float = 0.0) -> Call:
    kind, given = request.kind, request.arguments
    is_shell = kind is CallKind.SHELL
    changes = _changes(given, request.cwd) if kind in (CallKind.EDIT, CallKind.WRITE) else ()
    only_adds_files = bool(changes) and all(change.new and not change.old for change in changes)
    path = _path(given, request.cwd) if kind in (CallKind.READ, CallKind.SEARCH) else ""
    return Call(
        id=request.id,
        at=request.at,
        kind=CallKind.WRITE if only_adds_files else kind,
        tool=request.tool,
        cwd=_command_folder(given, request.cwd) if is_shell else request.cwd,
        command=_first_text(given, "command", "cmd") if is_shell else "",
        changes=changes,
        paths=(path,) if path else (),
        arguments=_kept_arguments(request, has_path=bool(path)),
        outcome=result.outcome,
        output=_kept_output(kind, result),
        exit_code=result.exit_code,
        seconds=max(ended - request.at, 0.0),
        host_guard=result.host_guard,
    )


def absolute(path: str, cwd: str) -> str:
    """Joins a relative path to `cwd`. Transcripts come from other machines, so any system's roots count."""
    if not cwd or not path or path[0] in "/~\\" or path[1:2] == ":":
        return path
    return posixpath.normpath(f"{cwd}/{path}")


def _first_text(given: Json, *names: str) -> str:
    """Finds an argument that hosts have several names for."""
    return string(next(filter(None, map(given.get, names)), ""))


def _command_folder(given: Json, cwd: str) -> str:
    return absolute(_first_text(given, "workdir", "dir_path", "directory"), cwd) or cwd


def _kept_arguments(request: Request, *, has_path: bool) -> dict[str, str]:
    if request.kind is CallKind.SHELL:
        return {"sandbox": "off"} if _leaves_sandbox(request.arguments) else {}
    if request.kind in (CallKind.EDIT, CallKind.WRITE):
        return {}
    scalars = _scalars(request.arguments)
    return {name: value for name, value in scalars.items() if not (has_path and name in _PATH_KEYS)}


def _kept_output(kind: CallKind, result: Result) -> str:
    is_routine = result.outcome is Outcome.WORKED and kind is not CallKind.SHELL
    return clipped(
        without_injections(result.output), _LONGEST_ROUTINE_OUTPUT if is_routine else _LONGEST_OUTPUT
    )


def _path(given: Json, cwd: str) -> str:
    for key in _PATH_KEYS:
        if key in given:
            return absolute(string(given[key]), cwd)
    return ""


def _changes(given: Json, cwd: str) -> tuple[Change, ...]:
    patch = _first_text(given, "command", "patchText", "input")
    if BEGIN_PATCH in patch:
        return tuple(Change(absolute(one.path, cwd), one.old, one.new) for one in patch_changes(patch))
    path = _path(given, cwd)
    edits = given.get("edits")
    return tuple(
        Change(
            path,
            old=_first_text(edit, "old_string", "oldString"),
            new=_first_text(edit, "new_string", "newString", "content", "new_source"),
        )
        for edit in (edits if isinstance(edits, list) else [given])
        if path and isinstance(edit, dict)
    )


def _scalars(given: Json) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in given.items():
        if isinstance(value, str):
            if len(value) <= _LONGEST_ARGUMENT:
                found[name] = value
        elif isinstance(value, int | float):
            found[name] = str(value).lower()
        if len(found) == _MOST_ARGUMENTS:
            break
    return found


def _leaves_sandbox(given: Json) -> bool:
    return bool(
        given.get("dangerouslyDisableSandbox")
        or given.get("with_escalated_permissions")
        or given.get("sandbox_permissions") == "require_escalated"
    )
