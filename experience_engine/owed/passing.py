"""Decides which commands of a shell line passed, given one exit status and one output for all of them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome
from experience_engine.core.failures import MAX_READ, hidden_failure
from experience_engine.core.programs import READERS
from experience_engine.core.shell import Command
from experience_engine.core.words import shorten

_FAILED_SUMMARY = re.compile(
    r"""
    \*\*\*\ .{0,200}Error\ \d | ELIFECYCLE
    | (?i:task\ failed | recipe\ \S{1,80}\ failed | build\ fail(?:ed|ure))
    | (?i:exit(?:ed)?(?:\ with)?(?:[\ _](?:code|status))?[:=\ ]{1,2}[1-9]\d{0,2}\b)
    | (?<![\w.:/-])[1-9]\d{0,5}\ (?:errors?|failed|failing|failures?|offenses?)\b(?!\ \((?:\d+\ fixed,\ 0\ ))
    | \.{3}Failed$ | ^Would\ reformat | ^\[warn\]\ Code\ style | test\ result:\ FAILED
    """,
    re.VERBOSE | re.MULTILINE,
)
"""How task runners and checks sum up a failure. `core.failures` knows the lines that explain one."""


def results(parsed: ParsedCall) -> list[tuple[Command, bool | None]]:
    """Pairs each command with whether it passed, or with None where the call does not show that."""
    commands = [command for command in parsed.commands if command.program and not command.wraps]
    pipefail = "pipefail" in parsed.call.command
    output_is_clean = None
    found: list[tuple[Command, bool | None]] = []
    for position, command in enumerate(commands):
        passed: bool | None
        if command.program in READERS or _may_not_have_run(commands, position):
            passed = None
        elif parsed.call.outcome is Outcome.WORKED and stops_line_on_failure(commands[position:], pipefail):
            passed = True
        elif parsed.call.outcome is Outcome.FAILED and not _only_a_filter_failed(commands, parsed):
            passed = False if len(parsed.acts) == 1 or (position == 0 and complaint(parsed)) else None
        else:
            if output_is_clean is None:
                output_is_clean = not complaint(parsed)
            passed = output_is_clean
        found.append((command, passed))
    return found


def stops_line_on_failure(commands: Sequence[Command], pipefail: bool) -> bool:
    """Tells whether a failure of the first command keeps the last one from succeeding."""
    joiners = ("&&", "|") if pipefail else ("&&",)
    return all(command.then in joiners for command in commands[:-1])


def complaint(parsed: ParsedCall) -> str:
    """Returns the line of a call's output that shows a failure, whatever its exit status."""
    output = parsed.call.output[-MAX_READ:]
    if failure := hidden_failure(parsed.call.output):
        return failure.line
    if summary := _FAILED_SUMMARY.search(output):
        start = output.rfind("\n", 0, summary.start()) + 1
        return shorten(output[start:].partition("\n")[0], 200)
    return ""


def succeeded(parsed: ParsedCall) -> bool:
    """Tells whether a call worked, with no failure hidden behind a pipe."""
    return parsed.went_well and all(passed is not False for _, passed in results(parsed))


def _may_not_have_run(commands: Sequence[Command], position: int) -> bool:
    return commands[position].then == "&" or (position > 0 and commands[position - 1].then == "||")


def _only_a_filter_failed(commands: Sequence[Command], parsed: ParsedCall) -> bool:
    """In `make lint | grep error`, status 1 with no output is the good news."""
    filtered = commands[-1].program in ("grep", "egrep", "rg") and len(commands) > 1
    return filtered and commands[-2].then == "|" and not (parsed.failure and parsed.failure.line)
