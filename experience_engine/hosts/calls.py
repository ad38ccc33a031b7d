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
    """A hook stopped the call: ours, or one of the user's own."""
    return Result(Outcome.REFUSED) if MARKER in reason else Result(Outcome.FAILED, reason)


def opens_with_marker(error: str) -> bool:
    """Some hosts report our refusal as a bare error."""
    return MARKER in error[:40]


def build_call(request: Request, result: Result = NO_RESULT, ended: float = 0.0) -> Call:
    call_id, at, kind, tool, given, cwd = request
    command = ""
    changes: tuple[Change, ...] = ()
    paths: tuple[str, ...] = ()
    arguments: dict[str, str] = {}
    if kind is CallKind.SHELL:
        command = string(given.get("command") or given.get("cmd"))
        if folder := string(given.get("workdir") or given.get("dir_path") or given.get("directory")):
            cwd = absolute(folder, cwd)
        if _leaves_sandbox(given):
            arguments = {"sandbox": "off"}
    elif kind is CallKind.EDIT or kind is CallKind.WRITE:
        changes = _changes(given, cwd)
        if kind is CallKind.EDIT and changes and all(one.new and not one.old for one in changes):
            kind = CallKind.WRITE
    else:
        arguments = _scalars(given)
        if kind is not CallKind.OTHER and (path := _path(given, cwd)):
            paths = (path,)
            for key in _PATH_KEYS:
                arguments.pop(key, None)
    outcome, output, exit_code, host_guard = result
    routine = outcome is Outcome.WORKED and kind is not CallKind.SHELL
    output = clipped(without_injections(output), _LONGEST_ROUTINE_OUTPUT if routine else _LONGEST_OUTPUT)
    seconds = ended - at if ended > at else 0.0
    return Call(
        call_id, at, kind, tool, cwd, command, changes, paths, arguments,
        outcome, output, exit_code, seconds, host_guard,
    )  # fmt: skip


def absolute(path: str, cwd: str) -> str:
    """Transcripts come from other machines too, so the local rules for paths do not decide."""
    if not cwd or not path or path[0] in "/~\\" or path[1:2] == ":":
        return path
    return posixpath.normpath(f"{cwd}/{path}")


def _path(given: Json, cwd: str) -> str:
    for key in _PATH_KEYS:
        if key in given:
            return absolute(string(given[key]), cwd)
    return ""


def _changes(given: Json, cwd: str) -> tuple[Change, ...]:
    patch = string(given.get("command") or given.get("patchText") or given.get("input"))
    if BEGIN_PATCH in patch:
        return tuple(Change(absolute(one.path, cwd), one.old, one.new) for one in patch_changes(patch))
    path = _path(given, cwd)
    edits = given.get("edits")
    return tuple(
        Change(
            path,
            string(edit.get("old_string") or edit.get("oldString")),
            string(
                edit.get("new_string")
                or edit.get("newString")
                or edit.get("content")
                or edit.get("new_source")
            ),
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
