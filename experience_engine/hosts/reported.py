"""Calls that a program reports through the API, in the words of any host."""

from __future__ import annotations

import re

from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.failures import hidden_failure
from experience_engine.hosts.base import MALFORMED, Json
from experience_engine.hosts.calls import NO_RESULT, Request, Result, exited
from experience_engine.hosts.claude import tools as claude
from experience_engine.hosts.codex import tools as codex
from experience_engine.hosts.registry import HOSTS
from experience_engine.hosts.text import joined

_KINDS = {name.lower(): kind for host in HOSTS.values() for name, kind in host.kinds.items()}
_EXIT_CODE = re.compile(r"(?i)\bexit code:? (-?\d{1,10})\b")
_OPENS_AS_ERROR = re.compile(r"<tool_use_error>|The user doesn't want to |User rejected |(?i:error\b)")
_ERROR_WORDS = re.compile(r"(?i)\b(?:error|fail(?:ed|ure)?|fatal|exception|traceback)\b")


def request_of(call_id: str, at: float, tool: str, arguments: Json, cwd: str) -> Request:
    if kind := _KINDS.get(tool.lower()):
        return Request(call_id, at, kind, tool, arguments, cwd)
    try:
        return codex.request_for(call_id, at, tool, arguments, cwd)
    except MALFORMED:
        return Request(call_id, at, CallKind.OTHER, tool, arguments, cwd)


def result_of(kind: CallKind, output: Json | str) -> Result:
    """Reads a reported result. With nothing to go on, the outcome is unknown."""
    if isinstance(output, str):
        return result_in(kind, output)
    text = _text(output)
    code = output.get("exit_code", output.get("exitCode"))
    if isinstance(code, int) and code:
        return exited(code, text)
    if output.get("error") or output.get("is_error"):
        return claude.failure(text)
    if code == 0:
        return exited(0, text)
    return result_in(kind, text) if text or not output else Result(Outcome.WORKED)


def result_in(kind: CallKind, text: str) -> Result:
    """Judges output that comes with no word on whether the call worked."""
    if not text:
        return NO_RESULT
    if kind is CallKind.SHELL and (code := _EXIT_CODE.search(text)):
        return exited(int(code[1]), (text[: code.start()] + text[code.end() :]).strip())
    # What a read or a search shows may be anybody's errors.
    if _OPENS_AS_ERROR.match(text) or (kind is CallKind.SHELL and hidden_failure(text)):
        return claude.failure(text)
    return Result(Outcome.WORKED, text)


def reads_as_error(output: Json | str) -> bool:
    """Whether the Node engine would call this an error. That test is too loose to learn from."""
    return bool(
        _ERROR_WORDS.search((output if isinstance(output, str) else joined(output.get("output")))[:500])
    )


def _text(output: Json) -> str:
    parts = (joined(output.get(name)) for name in ("output", "stdout", "stderr", "error", "content"))
    return "\n".join(filter(None, parts))
