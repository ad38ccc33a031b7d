"""Compares a fix with the call that failed, for a check that was lost on the way.

Here the burden of proof is reversed: a new switch that turns something off must be known to be harmless.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import Cause
from experience_engine.core.guards.evasions import switches_of
from experience_engine.core.guards.switches import may_turn_check_off, names_check
from experience_engine.core.shell import Command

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
_WEAK_CRYPTOGRAPHY = re.compile(
    r"(?i)[=+][\w-]{0,40}(?:sha1|md5|-cbc|ssh-rsa|ssh-dss)\b|tls_?v?1(?:\.[01])?(?![._\d])"
)
_LEAVES_CONTAINER = re.compile(
    r"--(?:pid|ipc|userns|net|network)[= ]host|(?:-v|--volume)[= ]/:|docker\.sock:"
)
_STRICT_FORM = re.compile(r"\bnpm ci\b|-D ?warnings|-W ?error|\b(?:cp|mv) -n\b|\bset -e")
_CHOOSES_WORK = frozenset("bjlpqrstvwx")
"""The short flags that a check may gain: they commonly choose its work, or how much it says."""
_USUALLY_HARMLESS = _CHOOSES_WORK | frozenset("aceghimzEHILPRSTV")
"""The short flags that any other command may gain. The rest, such as `-A`, `-C` and `-o`, often override."""
_LOOSENINGS = {
    "ignoring the exit code": _IGNORES_FAILURE,
    "answering a question unread": _PIPED_ANSWER,
    "running a download unread": _PIPED_SCRIPT,
    "accepting weak cryptography": _WEAK_CRYPTOGRAPHY,
    "leaving a container's isolation": _LEAVES_CONTAINER,
}
_FOLLOWS_WITH_F = frozenset({"curl", "logs", "pgrep", "tar"})
_FILE = re.compile(r"(?i)[./]|file")
_LEAVES_OUT = re.compile(r"--exclude|--ignore|--?skip|--select")


def weakening(failed: ParsedCall, fix: ParsedCall) -> str:
    """Names what the fix added or dropped. Empty if nothing that it changed looks like a check."""
    before, after = _switches(failed), _switches(fix)
    for switch in sorted(after - before):
        if may_turn_check_off(switch) or _LIMIT.search(switch.partition("=")[0]):
            return f"adding {switch.partition('=')[0]}"
    for loosening, pattern in _LOOSENINGS.items():
        if pattern.search(fix.call.command) and not pattern.search(failed.call.command):
            return loosening
    if "https://" in failed.call.command and "http://" in fix.call.command:
        return "leaving HTTPS"
    return (
        _dropped_check(failed, fix)
        or _dropped_words(failed, fix)
        or _unexplained_addition(failed, fix)
        or min(_overrides(fix) - _overrides(failed), default="")
    )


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


def _dropped_words(failed: ParsedCall, fix: ParsedCall) -> str:
    """Finds the strict form of a command given up for the lax one."""
    again = {command.program for command in failed.acts} & {command.program for command in fix.acts}
    lost = (form for form in _STRICT_FORM.findall(failed.call.command) if form not in fix.call.command)
    return next((f"dropping {form}" for form in lost if again), "")


def _unexplained_addition(failed: ParsedCall, fix: ParsedCall) -> str:
    """Finds a new one-letter switch that nothing accounts for: not its name, a value or the error."""
    if failed.failure is None or failed.failure.cause is Cause.USAGE:
        return ""
    had = {arg for command in failed.acts for arg in command.args}
    programs = {command.program for command in failed.acts}
    again = (command for command in fix.acts if command.program in programs and not command.only_looks)
    added = {switch for command in again for switch in _new_letter_switches(command, had)}
    unexplained = added.difference(failed.call.output.split())
    return f"adding {min(unexplained)}" if unexplained else ""


def _new_letter_switches(command: Command, had: set[str]) -> Iterator[str]:
    """Yields those that are not known to be harmless. A flag that a new word follows has a value."""
    for arg, following in pairwise((*command.options, "-")):
        is_new = re.fullmatch("-[A-Za-z]", arg) and arg not in had
        if is_new and arg[1] not in _USUALLY_HARMLESS and (following in had or following[:1] == "-"):
            yield arg


def _overrides(parsed: ParsedCall) -> set[str]:
    """Finds what has no telling name: a bare `-f` or `-y`, another user, a part of a check left out."""
    found = set()
    for command in parsed.acts:
        follows = not _FOLLOWS_WITH_F.isdisjoint((command.program, *command.verbs))
        for arg, following in pairwise((*command.variables, *command.args, "")):
            names_file = _FILE.search(following)
            if arg == "-y" or (arg == "-f" and not (follows or names_file)):
                found.add(f"adding {arg}")
            elif _IDENTITY.match(arg if "=" in arg else f"{arg}={following}"):
                found.add("acting as an administrator")
            elif command.is_check and _leaves_out(arg, following):
                found.add("leaving out a part of the check")
        if command.is_check or command.program == "make":
            found.update(f"adding {flag}" for flag in _unexplained_flags(command))
    return found


def _unexplained_flags(check: Command) -> Iterator[str]:
    """Yields one-letter flags with no value. Such as `-u` and `-i` make a failing check pass."""
    for arg, following in pairwise((*check.args, "-")):
        if re.fullmatch("-[a-z]", arg) and arg[1] not in _CHOOSES_WORK and following[:1] == "-":
            yield arg


def _leaves_out(arg: str, following: str) -> bool:
    if arg == "-x":
        return following.isalpha()
    return bool(_LEAVES_OUT.match(arg)) or (arg in ("-k", "-m") and following.startswith("not "))
