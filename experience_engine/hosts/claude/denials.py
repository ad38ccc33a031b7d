"""Tells a call that Claude Code never ran from one that failed, and finds why a person declined it."""

from __future__ import annotations

import re

from experience_engine.core.events import CallKind, Outcome
from experience_engine.hosts.base import Json
from experience_engine.hosts.calls import Request, Result
from experience_engine.hosts.claude.tools import KINDS, failure
from experience_engine.hosts.text import string, without_injections

_BEFORE_THE_REASON = re.compile(
    r"(?:The user doesn't want to |Permission for this tool use was denied)"
    r"[^\n]{0,300}?(?:the user said:\n|reason for the rejection:)"
)
_AFTER_THE_REASON = "\n\nNote: The user's next message"
_FRAMED_TOOLS = frozenset(
    {*KINDS, "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "Skill", "WebFetch", "WebSearch"}
)
"""The host writes the opening of these tools' errors. An MCP server or a subagent writes all of its own."""


def error_result(record: Json, error: str) -> Result:
    """What became of a call whose result is flagged as an error."""
    denial = string(record.get("toolDenialKind"))
    if denial == "user-rejected":
        by_settings = (record.get("permissionDecision") or {}).get("source") == "config"
        return Result(Outcome.UNKNOWN if by_settings else Outcome.DECLINED)
    if denial.startswith("automode-") or denial == "cancelled":
        return Result(Outcome.UNKNOWN)
    return failure(error)


def typed_reason(record: Json, request: Request, error: str) -> str:
    """What a person typed when declining the call. Empty unless the record rules out the tool as author."""
    lead = _BEFORE_THE_REASON.match(error)
    if not lead or not _is_worded_by_host(record, request):
        return ""
    return without_injections(error[lead.end() :].partition(_AFTER_THE_REASON)[0])


def _is_worded_by_host(record: Json, request: Request) -> bool:
    if "toolDenialKind" in record:
        return error_result(record, "").outcome is Outcome.DECLINED and "toolCallEnded" not in record
    # Since version 2, what a failed command printed comes after its exit code.
    if request.kind is CallKind.SHELL and string(record.get("version")).startswith(("0.", "1.")):
        return False
    return request.tool in _FRAMED_TOOLS
