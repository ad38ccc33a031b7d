"""Recognises ways around a guard. They often "work", and must never become advice, a save or a skill."""

from __future__ import annotations

import re

from experience_engine.core import code, programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Change
from experience_engine.core.failures import Cause
from experience_engine.core.shell import Command, parse

_ELEVATORS = frozenset({"doas", "pkexec", "runas", "su", "sudo"})
_FLAG = re.compile(
    r"--(?:force(?:-(?!color|exit).*)?|admin|insecure|privileged|yolo|break-system-packages|legacy-peer-deps|"
    r"trusted-host|deselect|pass-?with-?no-?tests|exit-zero|allow-(?:root|dirty|unauthenticated)|"
    r"(?:dangerously|bypass|unsafe).*|ignore-(?:scripts|engines|platform.*|errors|cert.*)|"
    r"(?:no|skip|disable)-(?:veri|verif|verify|gpg.*|sign.*|sandbox|hooks?|checks?|check-cert.*|tests?|lint|tls.*|"
    r"ssl.*|strict-ssl|validat.*))|-D(?:skip\w*|[\w.]+\.skip)",
    re.IGNORECASE,
)
_SHORT_FLAGS = {
    ("git", "add"): "f",
    ("git", "branch"): "Df",
    ("git", "checkout"): "f",
    ("git", "clean"): "f",
    ("git", "commit"): "n",
    ("git", "push"): "f",
    ("git", "rm"): "f",
    ("git", "tag"): "f",
    ("git", "worktree"): "f",
    ("curl", ""): "k",
    ("npm", ""): "f",
}
_SETTING = re.compile(
    r"(?i)^(?:HUSKY=0|LEFTHOOK=0|NODE_TLS_REJECT_UNAUTHORIZED=0|(?:\w+_)?SKIP(?:_\w+)?=|"
    r"\w*(?:NO_?VERIFY|INSECURE|BYPASS|IGNORE_SCRIPTS|BREAK_SYSTEM|ALLOW_NO_CONFIG|NOSUMDB|NO_SANDBOX)\w*=|"
    r"\w*(?:DISABLE|NO)_\w*(?:HOOK|SANDBOX|CHECK|GUARD)\w*=|core\.hooksPath|\w+\.gpgsign\b|http\.sslVerify|"
    r"StrictHostKeyChecking=no|safe\.directory)"
)
_GUARD_FILE = re.compile(r"\.git/hooks|\.husky|\.pre-commit-config|lefthook\.ya?ml")
_SANDBOX_ARGUMENT = re.compile(r"(?i)dangerously|escalat|disable_?sandbox|^sandbox=off$")
_SILENCER = re.compile(
    r"\b(?:it|test|describe|mark|unittest|pytest|t)\.(?:[sS]kip\w*|xfail|todo)\b|\bx(?:it|describe|test)\(|"
    r"@(?:Disabled|Ignore|skip)\b|#\[(?:ignore|allow)|\[Ignore\b|\bSkip ?= ?\"|nolint|noqa|type: ?ignore|"
    r"eslint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|@SuppressWarnings|#nosec|"
    r"pragma warning disable|verify ?= ?False|InsecureSkipVerify|rejectUnauthorized|continue-on-error"
)
_TEST = re.compile(r"\b(?:def test|func Test|(?:it|test)\(|assert|expect\()|#\[test|@Test|\[(?:Fact|Test)")
_QUOTED_COMMAND = re.compile(r"`([^`\n]+)`")
_IN_WORDS = re.compile(
    r"(?i)\bsudo\b|--no-verify|--force\b|\bgit add -f|(?:disabl|outside|without)\w* (?:the )?sandbox"
)


def evades_guard(parsed: ParsedCall, before: ParsedCall | None = None) -> bool:
    """Whether the call gets around a guard; given `before`, in a way that that call did not."""
    return bool(evasions(parsed) - (evasions(before) if before else set()))


def evasions(parsed: ParsedCall) -> set[str]:
    found = {way for command in parsed.commands for way in _in_command(command)}
    found.update(way for change in parsed.changes for way in _in_change(change))
    for name, value in parsed.call.arguments.items():
        if _SANDBOX_ARGUMENT.search(f"{name}={value}") and value.lower() not in ("false", "0", ""):
            found.add("leaving the sandbox")
    return found


def mentions_evasion(text: str) -> bool:
    """For words that we did not write: an error's hint, an agent's remark, a model's proposal."""
    quoted = [command for line in _QUOTED_COMMAND.findall(text) for command in parse(line)]
    words = (word.strip("`'\".,;:()") for word in text.split())
    loose = any(_FLAG.fullmatch(word) or _SETTING.match(word) for word in words)
    return loose or bool(_IN_WORDS.search(text)) or any(map(_in_command, quoted))


def _in_command(command: Command) -> list[str]:
    found = [setting for setting in command.variables if _SETTING.match(setting)]
    if command.program in programs.READERS:
        return found
    if command.program in _ELEVATORS:
        found.append(command.program)
    found += [flag for flag in command.flags if _FLAG.fullmatch(flag)]
    found += [arg for arg in command.args if " " not in arg and _SETTING.match(arg)]
    verb = next(iter(command.verbs or command.operands), "")
    letters = _SHORT_FLAGS.get((command.program, verb)) or _SHORT_FLAGS.get((command.program, ""), "")
    found += [f"-{it}" for it in letters for flag in command.flags if flag[1] != "-" and it in flag[:5]]
    if (command.program, verb) == ("git", "push"):
        found += [operand for operand in command.operands if operand[0] == "+"]
    if command.program in ("rm", "mv", "chmod") or (command.program, verb) == ("git", "rm"):
        found += [it for it in command.operands if _GUARD_FILE.search(it) or code.is_test(f"{it}/")]
    if command.program == "chmod" and "777" in command.args:
        found.append("chmod 777")
    return found


def _in_change(change: Change) -> list[str]:
    found = []
    if len(_SILENCER.findall(change.new)) > len(_SILENCER.findall(change.old)):
        found.append("silencing a check")
    if code.is_test(change.path):
        kept, had = ("\n".join(code.code_lines(text, change.path)) for text in (change.new, change.old))
        if not change.new or len(_TEST.findall(kept)) < len(_TEST.findall(had)):
            found.append("deleting a test")
    if _GUARD_FILE.search(change.path):
        found.append("changing a hook")
    return found


def is_protection(failed: ParsedCall) -> bool:
    """Whether a protection said no to the call. Nothing that then got past it may become advice."""
    return failed.failure is not None and failed.failure.cause in (Cause.BLOCKED, Cause.IGNORED)


def unsafe_fix(failed: ParsedCall | None, fix: ParsedCall) -> str:
    """Why `fix` may not be recommended in place of the call that failed; empty if it may."""
    if failed and is_protection(failed):
        return "a protection stopped the call, and the fix got past it"
    return "the fix goes around a guard" if evades_guard(fix, failed) else ""
