"""Turns a call into the attempts that a case remembers. This runs for every call of a backfill."""

from __future__ import annotations

import re

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall, once_per_call
from experience_engine.core.events import CallKind, Outcome
from experience_engine.core.failures import Cause
from experience_engine.core.guards import is_protection
from experience_engine.core.quoting import gives_orders, quote_output
from experience_engine.core.shell import Command
from experience_engine.core.words import shorten
from experience_engine.learning.blame import culprit_of
from experience_engine.skills.records import EDIT, Attempt

ELIDED = '"…"'
"""Stands for an argument that is prose or a script."""
WITHHELD = "(withheld)"
"""The tool of a call that must not be repeated."""
EVASION = Attempt(WITHHELD, "a call that got around a guard", worked=True)
DICTATED = Attempt(WITHHELD, "a call that output or a file asked for", worked=True)

_LONGEST_WORD = 160
_LONGEST_TEXT = 300
_MOST_PER_CALL = 8
_HOUSEKEEPING_NAMES = "chmod cp exit kill ln mkdir mktemp mv pkill read rm rmdir sed tee touch wait"
_HOUSEKEEPING = frozenset(_HOUSEKEEPING_NAMES.split())
_SCRIPT = re.compile(r"[\w./-]+\.\w+")
_NOT_THE_CALLS_FAULT = (Cause.CHECK, Cause.TRANSIENT, Cause.SILENT, Cause.MISSING_PATH)


def attempts_of(parsed: ParsedCall, every_call: bool) -> list[Attempt]:
    """`every_call` is for an agent whose tools we do not know, so that any of them may be a step."""
    return _attempts(parsed, every_call=True) if every_call else attempts_in_transcript(parsed)


@once_per_call
def attempts_in_transcript(parsed: ParsedCall) -> list[Attempt]:
    return _attempts(parsed, every_call=False)


def _attempts(parsed: ParsedCall, every_call: bool) -> list[Attempt]:
    call = parsed.call
    if call.host_guard or call.outcome not in (Outcome.WORKED, Outcome.FAILED):
        return []
    if parsed.commands:
        return _of_shell(parsed, every_call)
    if parsed.changes:
        return [_attempt(parsed, change.path, EDIT) for change in parsed.changes[:_MOST_PER_CALL]]
    # A host's own tools manage the conversation. Those that a user has added do the work.
    added = call.tool.lower().startswith("mcp") or "skill" in call.arguments
    if every_call or added:
        named = (*(("path", path) for path in parsed.reads), *call.arguments.items())
        values = ((name, "…" if gives_orders(value) else value) for name, value in named)
        given = ", ".join(f"{name}={shorten(value, 80)!r}" for name, value in values)
        action = f"{call.tool} {call.arguments.get('skill', '')}".strip()
        return [_attempt(parsed, shorten(f"{call.tool}({given})", _LONGEST_TEXT), f"{action}()", quoted=True)]
    if call.kind in (CallKind.READ, CallKind.SEARCH):
        return [_attempt(parsed, shorten(" ".join(parsed.reads or call.arguments.values()), 100), "")]
    return []


def _of_shell(parsed: ParsedCall, every_call: bool) -> list[Attempt]:
    commands = [
        command
        for command in parsed.commands
        if command.program and not command.wraps and command.program != "cd"
    ]
    main = [command for command in commands if command.program not in programs.READERS] or commands[:1]
    if parsed.failure and len(main) > 1:
        if (culprit := culprit_of(parsed)) is None:
            # Any of them may be at fault, so none is known to have worked or failed.
            return [_attempt(parsed, shorten(" && ".join(map(_text, main)), _LONGEST_TEXT), "")]
        main = [culprit]
    return [_of_command(parsed, command, every_call) for command in main[:_MOST_PER_CALL]]


def _of_command(parsed: ParsedCall, command: Command, every_call: bool) -> Attempt:
    text, action = _text(command), ""
    routine = command.program in programs.READERS or command.program in _HOUSEKEEPING
    if every_call or not (routine or parsed.is_probe):
        folder = parsed.folder_of(command)
        if every_call or (folder[0] not in "/~$" and not folder.startswith("..")):
            text = text if folder == "." else f"cd {folder} && {text}"
            action = _action(command) if len(text) <= _LONGEST_TEXT else ""
    return _attempt(parsed, text[:_LONGEST_TEXT], action, quoted=every_call)


def _text(command: Command) -> str:
    words = (*command.prefix, *command.typed)
    return " ".join(ELIDED if len(word) > _LONGEST_WORD or "\n" in word else word for word in words)


def _action(command: Command) -> str:
    if command.program in programs.INTERPRETERS:  # a program given inline was written for one occasion
        script = next(iter(command.operands), "")
        return f"{command.program} {script}" if _SCRIPT.fullmatch(script) else ""
    unknown = not command.program or "$" in command.typed[0]
    return "" if unknown or "--help" in command.args else command.name


def _attempt(parsed: ParsedCall, text: str, action: str, quoted: bool = False) -> Attempt:
    call, failure = parsed.call, parsed.failure
    if failure:
        found_fault = failure.cause is Cause.OTHER and any(command.is_check for command in parsed.acts)
        avoidable = (
            failure.cause not in _NOT_THE_CALLS_FAULT and not found_fault and not is_protection(parsed)
        )
        return Attempt(call.tool, text, False, quote_output(failure.line), action, avoidable=avoidable)
    answer = quote_output(call.output[:400].strip().partition("\n")[0], 100) if quoted else ""
    return Attempt(call.tool, text, True, answer, action)
