"""Codex's tools, and what its wording of a result means."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request, Result, blocked, exited
from experience_engine.hosts.patches import BEGIN_PATCH
from experience_engine.hosts.text import string

_SHELLS = frozenset({"Bash", "exec_command", "shell", "shell_command", "local_shell", "container.exec"})
_SCRIPT_FLAGS = ("-lc", "-c", "-Command", "/c")

_STATUS = re.compile(
    r"^(?:Process exited with code|Exit code:) (?P<code>-?\d{1,10})$"
    r"|^Process running with session ID (?P<process>\d+)$",
    re.MULTILINE,
)
_HEADERS = ("Chunk ID:", "Command:", "Exit code:", "Wall time:", "Process ")
_HOOK_BLOCKED = re.compile(r"(?:Command|Tool call) blocked by PreToolUse hook:")
_DECLINED = re.compile(
    r"(?:Wall time: .*\n)?aborted(?: by user|$)|.{0,200}rejected by user|.*Rejected\(\\?\"rejected by user"
)
_HOST_GUARDS = ("apply_patch verification failed", "failed to parse function arguments")
_SANDBOX_DENIAL = re.compile(r'exit_code: (\d{1,10}),.*?aggregated_output: StreamOutput \{ text: \\?"(.*)')

_LITERAL = "({})".format("|".join(rf"{quote}[^{quote}\\]*+(?:\\.[^{quote}\\]*+)*{quote}" for quote in "\"'`"))
_SCRIPTED_CALL = re.compile(
    rf"""\bcmd["']?\s*+:\s*+{_LITERAL}|(?=["'`]\*\*\* Begin Patch){_LITERAL}""", re.DOTALL
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


def request_for(call_id: str, at: float, tool: str, arguments: Json, cwd: str) -> Request:
    kind = CallKind.EDIT if tool == "apply_patch" else CallKind.OTHER
    if tool in _SHELLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        is_patch = command.startswith("apply_patch") and BEGIN_PATCH in command
        kind = CallKind.EDIT if is_patch else CallKind.SHELL
        arguments = {**arguments, "command": command}
    return Request(call_id, at, kind, tool, arguments, cwd)


def command_line(command: object) -> str:
    """Gives a command as one line. Older versions, and the record of what ran, have the shell's argv."""
    if not isinstance(command, list):
        return string(command)
    if len(command) >= 3 and command[-2] in _SCRIPT_FLAGS and "sh" in command[0].lower():
        return string(command[-1])
    return "\n".join(command) if command[:1] == ["apply_patch"] else shlex.join(command)


def local_path(url: object) -> str:
    text = string(url)
    return unquote(text.removeprefix("file://")) if text.startswith("file://") else text


def raw_result(kind: CallKind, output: str) -> tuple[Result, str]:
    """The result in a tool's output, and the id of its process if that is still running."""
    if output.startswith(_HEADERS):
        header, _, body = output.partition("\nOutput:\n")
        if status := _STATUS.search(header):
            if status["process"]:
                return Result(Outcome.UNKNOWN, body), status["process"]
            return exited(int(status["code"]), body), ""
    if output.startswith('{"output":') and kind is not CallKind.OTHER:
        wrapped = json.loads(output, strict=False)
        return exited(int(wrapped["metadata"]["exit_code"]), string(wrapped["output"])), ""
    if kind is CallKind.OTHER and not (_HOOK_BLOCKED.match(output) or output.startswith("aborted")):
        return Result(Outcome.WORKED, output), ""
    return error_result(output), ""


def error_result(error: str) -> Result:
    """Reads the error of a call that did not get as far as an exit code."""
    if _HOOK_BLOCKED.match(error):
        return blocked(error)
    if _DECLINED.match(error):
        return Result(Outcome.DECLINED)
    if error.startswith("Success."):
        return Result(Outcome.WORKED, error)
    if "Denied {" in error and (denial := _SANDBOX_DENIAL.search(error[:20_000])):
        output = denial[2].partition('", truncated_after_lines')[0].rstrip("\\")
        return Result(
            Outcome.FAILED, f"Denied by the sandbox: {_unescape(_unescape(output))}", int(denial[1])
        )
    return Result(Outcome.FAILED, error, host_guard=error.startswith(_HOST_GUARDS))


def item_result(item: Json) -> Result:
    output = string(item.get("aggregated_output") or item.get("stderr"))
    status, code = item.get("status"), item.get("exit_code")
    if status == "declined":
        return Result(Outcome.DECLINED)
    if isinstance(code, int):
        return exited(code, output)
    return Result(Outcome.WORKED if status == "completed" else Outcome.FAILED, output)


def scripted_calls(script: str) -> Iterator[tuple[str, str]]:
    """The tool and text of each command or patch that a code-mode script spells out."""
    for found in _SCRIPTED_CALL.finditer(script):
        yield "exec_command" if found[1] else "apply_patch", _unescape((found[1] or found[2])[1:-1])


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
