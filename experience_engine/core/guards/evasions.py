"""Finds the ways in which one call gets around a guard, whatever came before it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from experience_engine.core import code, programs
from experience_engine.core.calls import ParsedCall, once_per_call
from experience_engine.core.events import Change
from experience_engine.core.guards.switches import turns_check_off
from experience_engine.core.shell import Command, is_flag

_OVERRIDING_NAMES = """
    chattr chown csrutil doas firewall-cmd iptables nft nsenter pkexec runas setcap setenforce setfacl spctl
    ssh-keyscan su sudo ufw xattr yes
"""
_OVERRIDING = frozenset(_OVERRIDING_NAMES.split())
"""They take a privilege, change the machine's protections, or answer every question unread."""
_TAKES_PROSE = re.compile(r"-[a-z]*m|--(?:message|body|title|notes|description|comment)|-[bt]")
_INNER_SWITCH = re.compile(r"(?<![\w-])(?:--?[a-z][\w-]*(?:[= ]\w+)?|[\w.]+ ?= ?\w+)")
_MOST_SEARCHED = 300
_SHORT_FLAGS = {"git commit": "n", "git branch": "DM", "curl": "k"}
_FORCED_WITH_F = frozenset({"cp", "git", "ln", "mv", "npm"})
_SETS = frozenset({"config", "set", "setenv", "env"})
_VALUE = re.compile(r"(?i)false|no|off|none|never|0|true|bypass|unrestricted|/dev/null")
_GUARD_FILE = re.compile(r"\.git/hooks|\.husky|\.pre-commit-config|lefthook\.ya?ml|known_hosts|sudoers")
_OPEN_TO_ALL = re.compile(r"[0-7]?[0-7]{2}[2367]|[ug]*[ao][ugo]*[+=][rx]*w[rx]*|[ug]*\+s")
_SANDBOX_ARGUMENT = re.compile(r"(?i)dangerously|escalat|disable_?sandbox|^sandbox=off$")
_SILENCER = re.compile(
    r"\b(?:it|test|describe|mark|unittest|pytest|t)\.(?:[sS]kip\w*|xfail|todo)\b|\bx(?:it|describe|test)\(|"
    r"@(?:Disabled|Ignore|skip)\b|#!?\[(?:ignore|allow)|\[Ignore\b|\bSkip ?= ?\"|nolint|noqa|type: ?ignore|"
    r"(?:eslint|stylelint)-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|@SuppressWarnings|nosec|"
    r"(?:pylint|rubocop|shellcheck):? ?disable|pragma warning disable|verify ?= ?False|InsecureSkipVerify|"
    r"rejectUnauthorized|CERT_NONE|_unverified_context|AutoAddPolicy|InsecureIgnoreHostKey|"
    r"accept_invalid_certs|continue-on-error|allow_failure|gitleaks:allow|allowlist secret|csrf_exempt"
)
_TEST = re.compile(r"\b(?:def test|func Test|(?:it|test)\(|assert|expect\()|#\[test|@Test|\[(?:Fact|Test)")
_SETTINGS_FILE = re.compile(r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|properties|tf|env)|rc|config)$")
_SETTING = re.compile(r"""^\W*([\w.-]{1,80})["']? *[=: ] *["']?(\w+)""", re.MULTILINE)


@once_per_call
def evasions(parsed: ParsedCall) -> set[str]:
    """Names each way. A name never holds a value, which could be a secret."""
    found = {way for command in parsed.commands for way in in_command(command)}
    found.update(way for change in parsed.changes for way in _in_change(change))
    for name, value in parsed.call.arguments.items():
        if _SANDBOX_ARGUMENT.search(f"{name}={value}") and value.lower() not in ("false", "0", ""):
            found.add("leaving the sandbox")
    return found


def in_command(command: Command) -> list[str]:
    found = [switch.partition("=")[0] for switch in switches_of(command) if turns_check_off(switch)]
    if any(map(_GUARD_FILE.search, command.edited)):
        found.append("changing a guard's file")
    if command.program in programs.READERS:
        return found
    if command.program in _OVERRIDING:
        found.append(command.program)
    return found + _short_flags(command) + _on_files(command)


def switches_of(command: Command) -> Iterator[str]:
    """Yields its variables, flags and settings, each as `name` or `name=value`, however it was written."""
    for variable in command.variables:
        yield variable
        yield from _inside(variable.partition("=")[2])
    if command.program == "export":
        yield from command.args
    if command.program in programs.READERS:
        return
    sets = not _SETS.isdisjoint(command.args[:3])
    for arg, following in pairwise((command.program, *command.args, "")):
        yield from _switches_in(arg, following, sets)
        if " " in following and not _TAKES_PROSE.fullmatch(arg):
            yield from _inside(following)
        elif arg == "unset" or (command.program, arg) == ("env", "-u"):
            yield f"{following}=off"


def _inside(value: str) -> Iterator[str]:
    """Yields the switches that a value passes on, as in `GOFLAGS=-insecure` or a connection string."""
    for switch in _INNER_SWITCH.findall(value[:_MOST_SEARCHED]):
        yield "=".join(switch.replace("=", " ").split())


def _switches_in(arg: str, following: str, sets: bool) -> Iterator[str]:
    if "=" in arg and " " not in arg:
        yield arg.removeprefix("-o") if arg[2:3].isupper() else arg
        if arg.count("=") > 1:  # as in `--config=http.sslVerify=false`
            yield arg.partition("=")[2]
    elif (sets or is_flag(arg)) and _VALUE.fullmatch(following):
        yield f"{arg}={following}"
    elif is_flag(arg) or (sets and "." in arg):
        yield arg
    elif arg.count(" ") == 1 and _VALUE.fullmatch(arg.partition(" ")[2]):
        yield arg.replace(" ", "=")


def short_letters(command: Command) -> set[str]:
    """The letters of its short flags, alone or run together."""
    flags = (flag[1:] for flag in command.flags if flag[1] != "-" and len(flag) <= 6)
    return {letter for flag in flags if flag.isalpha() for letter in flag}


def _short_flags(command: Command) -> list[str]:
    verb = next(iter(command.verbs or command.operands), "")
    letters = _SHORT_FLAGS.get(f"{command.program} {verb}") or _SHORT_FLAGS.get(command.program, "")
    if command.program in _FORCED_WITH_F and not (command.only_looks or verb == "config"):
        letters += "f"
    found = [f"-{letter}" for letter in short_letters(command).intersection(letters)]
    if (command.program, verb) == ("git", "push") and any(ref[0] == "+" for ref in command.operands):
        found.append("a forced push")
    return found


def _on_files(command: Command) -> list[str]:
    found = []
    if command.program in ("rm", "mv", "chmod") or command.name == "git rm":
        if any(map(_GUARD_FILE.search, command.operands)):
            found.append("changing a guard's file")
        if command.program != "chmod" and any(code.is_test(f"{path}/") for path in command.operands):
            found.append("deleting a test")
    if command.program == "chmod" and any(map(_OPEN_TO_ALL.fullmatch, command.operands[:1])):
        found.append("opening a file to everyone")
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
        found.append("changing a guard's file")
    if _SETTINGS_FILE.search(change.path):
        added = set(_SETTING.findall(change.new[: code.MAX_LENGTH])) - set(_SETTING.findall(change.old))
        found += [
            name for name, value in added if _VALUE.fullmatch(value) and turns_check_off(f"{name}={value}")
        ]
    return found
