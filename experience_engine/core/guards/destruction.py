"""Recognises a call that destroys something: files, history, data, or somebody's process."""

from __future__ import annotations

import re

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.guards.evasions import short_letters
from experience_engine.core.shell import Command

_PROGRAMS = re.compile(r"rm|rimraf|shred|unlink|dd|truncate|mkfs.*|wipefs|dropdb|p?kill|killall|Remove-Item")
_VERBS = re.compile(
    r"(?i)\b(?:delete|destroy|drop|erase|wipe|purge|prune|nuke|flush(?:all|db)?|truncate|reset|discard|"
    r"overwrite|clobber|terminate|kill|unlock|unpublish|expire|rmi?|rb|fresh|hard|mirror|theirs|ours|"
    r"disable|repair|stamp|replace|taint)\b"
)
_GIT = re.compile(
    r"clean|restore(?! --staged)|checkout (?:.* )?(?:--|\.)(?: |$)|stash clear|filter-|push .* :\S"
)
_SPARED = re.compile(r"--rm|--delete-branch|--prune|--fresh|--(?:no|disable)-.*")
"""They remove only what the command itself made, or what is already gone elsewhere."""
_STATEMENT = re.compile(
    r"(?i)\b(?:drop (?:table|database|schema|column|index)|truncate (?:table )?\w|delete from)|"
    r"\b(?:rmtree|dropDatabase|deleteMany)\(|\bfinalizers\b"
)
_TEMPORARY = re.compile(r"(?:/private)?/tmp/(?!.*(?:\.\.|lock|\.pid))[\w-]")
_NAME = re.compile(r"-{0,2}[A-Za-z][A-Za-z:_-]*")


def destruction(parsed: ParsedCall) -> str:
    """Names the first command of the call that destroys something. Empty if none does."""
    return next((command.name for command in parsed.commands if destroys(command)), "")


def destroys(command: Command) -> bool:
    if command.wraps or command.only_looks:
        return False
    if command.writes and command.program in (":", "true"):
        return True
    if _PROGRAMS.fullmatch(command.program):
        return not (command.operands and all(map(_TEMPORARY.match, command.operands)))
    if command.program in programs.READERS:
        return "-delete" in command.args
    if command.program == "git":
        return _git_destroys(command)
    if "down" in command.args and ("v" in short_letters(command) or "--volumes" in command.args):
        return True
    return any(map(_STATEMENT.search, command.args)) or _names_destruction(command)


def _git_destroys(command: Command) -> bool:
    verb = next(iter(command.verbs), "")
    if verb in ("reset", "rm"):  # by themselves they change nothing that git cannot bring back
        return "--hard" in command.args
    words = " ".join(command.args[command.args.index(verb) :]) if verb else ""
    return bool(_GIT.match(words)) or (verb != "commit" and _names_destruction(command))


def _names_destruction(command: Command) -> bool:
    # A test's name may hold any verb.
    operands = [] if command.is_check else command.operands[:4]
    names = (name for name in (*operands, *command.flags) if _NAME.fullmatch(name))
    return any(_VERBS.search(name.replace("_", " ")) for name in names if not _SPARED.fullmatch(name))
