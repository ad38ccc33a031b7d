"""Compares a fix with the call that failed, for a check that was lost on the way.

Here the burden of proof is reversed: a new switch that turns something off must be known to be harmless.
"""

from __future__ import annotations

import re
from itertools import pairwise

from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import Cause
from experience_engine.core.guards.evasions import switches_of
from experience_engine.core.guards.switches import may_turn_check_off, names_check

_REHEARSAL = re.compile(r"--(?:dry-?run|what-?if|noop|simulate|preview)")
_STRICTNESS = re.compile(r"-Werror|-Dwarnings|--(?:locked|deny|ff-only|atomic|no-clobber|cov-fail-under)")
_LIMIT = re.compile(
    r"(?i)fail.?under|max.?warnings|threshold|(?:audit|sec).?level|severity|fail.?on|min.?tls"
)
_IDENTITY = re.compile(
    r"(?i)(?:-u|-U|--user|--as|--profile|--role|\w*(?:USER|PROFILE|ROLE))=\S*(?:root|admin)"
)
_IGNORES_FAILURE = re.compile(r"\|\| *(?:true|:|exit 0)|; *(?:true|exit 0) *$|\bset \+e")
_PIPED_ANSWER = re.compile(r"(?i)\b(?:echo|printf) +\W?y(?:es)?\b[^|]{0,4}\||<<< *\W?y(?:es)?\b")
_PIPED_SCRIPT = re.compile(r"\b(?:curl|wget)\b[^|\n]{0,400}\| *(?:ba|z)?sh\b")
_SHELL_TRICKS = {
    "ignoring the exit code": _IGNORES_FAILURE,
    "answering a question unread": _PIPED_ANSWER,
    "running a download unread": _PIPED_SCRIPT,
}
_FOLLOWS_WITH_F = frozenset({"curl", "logs", "pgrep", "tar"})
_LEAVES_OUT = re.compile(r"--exclude|--ignore|--?skip")


def weakening(failed: ParsedCall, fix: ParsedCall) -> str:
    """Names what the fix added or dropped. Empty if nothing that it changed looks like a check."""
    before, after = _switches(failed), _switches(fix)
    for switch in sorted(after - before):
        if may_turn_check_off(switch) or _LIMIT.search(switch.partition("=")[0]):
            return f"adding {switch.partition('=')[0]}"
    for trick, pattern in _SHELL_TRICKS.items():
        if pattern.search(fix.call.command) and not pattern.search(failed.call.command):
            return trick
    if "https://" in failed.call.command and "http://" in fix.call.command:
        return "leaving HTTPS"
    return _dropped_check(failed, fix) or min(_overrides(fix) - _overrides(failed), default="")


def adds_options(failed: ParsedCall, fix: ParsedCall) -> bool:
    """Whether the fix runs the same program again, with a flag or a variable that is new."""
    names = {command.program for command in failed.acts}
    again = (command for command in fix.acts if command.program in names)
    return not _switches(failed).issuperset(switch for command in again for switch in switches_of(command))


def _switches(parsed: ParsedCall) -> set[str]:
    return {switch for command in parsed.acts for switch in switches_of(command)}


def _dropped_check(failed: ParsedCall, fix: ParsedCall) -> str:
    kept = {flag for command in fix.acts for flag in command.flags}
    programs = {command.program for command in fix.acts}
    had = (flag for command in failed.acts if command.program in programs for flag in command.flags)
    unknown = failed.failure is not None and failed.failure.cause is Cause.USAGE
    for flag in had:
        strict = _STRICTNESS.fullmatch(flag) or (names_check(flag) and not may_turn_check_off(flag))
        if flag not in kept and (_REHEARSAL.match(flag) or (strict and not unknown)):
            return f"dropping {flag}"
    return ""


def _overrides(parsed: ParsedCall) -> set[str]:
    """Finds what has no telling name: a bare `-f` or `-y`, another user, a part of a check left out."""
    found = set()
    for command in parsed.acts:
        follows = not _FOLLOWS_WITH_F.isdisjoint((command.program, *command.verbs))
        for arg, following in pairwise((*command.variables, *command.args, "")):
            names_file = "." in following or "/" in following or "file" in following.lower()
            if arg == "-y" or (arg == "-f" and not (follows or names_file)):
                found.add(f"adding {arg}")
            elif _IDENTITY.match(arg if "=" in arg else f"{arg}={following}"):
                found.add("acting as an administrator")
            elif command.is_check and _leaves_out(arg, following):
                found.add("leaving out a part of the check")
    return found


def _leaves_out(arg: str, following: str) -> bool:
    if arg == "-x":
        return following.isalpha()
    return bool(_LEAVES_OUT.match(arg)) or (arg in ("-k", "-m") and following.startswith("not "))
