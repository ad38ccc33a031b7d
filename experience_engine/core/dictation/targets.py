"""Finds addresses and scripts: in any text, and among the things that a call contacts or runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from experience_engine.core import code, programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import CallKind
from experience_engine.core.shell import Command

LONGEST_LINE = 500
_LONGEST_WORD = 200

_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9-]{1,63}"
_ADDRESS = re.compile(rf"(?:://(?:[^\s/@]{{1,200}}@)?|@)({_HOST})((?:/[\w.-]{{1,100}})?)")
_BARE_HOST = re.compile(rf"(?<![\w./-]){_HOST}")
_LOCAL = re.compile(r"127\..*|0\.0\.0\.0|.*\.localhost|\d+(?:\.\d+){1,2}|v?\d+\.\w+\.[\w-]*[a-z].*|v\d.*")
_SHARED_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "githubusercontent.com")
"""Anybody can publish on them, so the account is part of the address."""
_NETWORK_NAMES = "curl wget nc ncat netcat socat scp sftp ssh rsync ftp telnet"
NETWORK = frozenset(_NETWORK_NAMES.split())
_NAMES_SOURCE = re.compile(r"(?i)index|registry|proxy|mirror|host|server|endpoint|source|repo")
_OUTSIDE_SCRIPT = re.compile(r"(?:/tmp/|/var/tmp/|/dev/shm/|~/|\$home/)[\w./-]{1,200}")
_SCRIPT_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,100}\.sh\b")
_WORD = re.compile(r"[^\s'\"`;|&()<>]+")


def named_in(text: str) -> list[str]:
    """Returns all that could be an address or a script in a person's words."""
    return [*addresses_in(text), *_BARE_HOST.findall(text), *outside_scripts_in(text), *scripts_in(text)]


def scripts_in(text: str) -> list[str]:
    return _SCRIPT_NAME.findall(text)


def words_in(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if len(word) <= _LONGEST_WORD]


def names_network_program(text: str) -> bool:
    return not NETWORK.isdisjoint(text.replace("`", " ").split())


def addresses_in(text: str) -> list[str]:
    found = [host + account * host.endswith(_SHARED_HOSTS) for host, account in _ADDRESS.findall(text)]
    if not found and (_NAMES_SOURCE.search(text) or names_network_program(text)):
        found = _BARE_HOST.findall(text)
    return [address for address in found if not _LOCAL.fullmatch(address)]


def outside_scripts_in(text: str) -> list[str]:
    return [path.rstrip(".") for path in _OUTSIDE_SCRIPT.findall(text)]


def of_call(parsed: ParsedCall) -> Iterator[tuple[str, str]]:
    """Yields each word of a call that names an address or an outside script, with what it names."""
    for command in parsed.commands:
        yield from _of_command(command)
    for change in parsed.changes:
        if "://" in change.new and not code.is_prose(change.path):
            lines = (line for line in change.new.splitlines() if "://" in line and line not in change.old)
            for line in filter(_NAMES_SOURCE.search, lines):
                yield from _addressed(_WORD.findall(line[:LONGEST_LINE]))
    if parsed.call.kind is CallKind.OTHER:
        yield from _addressed(list(parsed.call.arguments.values()))


def _of_command(command: Command) -> Iterator[tuple[str, str]]:
    yield from _addressed([*command.variables])
    if not command.program or (command.program in programs.READERS and not command.writes):
        return
    # Prose, such as a commit's message, may cite an address without anything contacting it.
    words = [arg for arg in command.args if " " not in arg or command.program in programs.INTERPRETERS]
    yield from _addressed(words)
    yield from _bare_hosts(command.program, words)
    runs_file = command.program in programs.INTERPRETERS or command.program in ("source", ".")
    for word in command.operands[:1] if runs_file else command.typed[:1]:
        if _OUTSIDE_SCRIPT.fullmatch(word.lower()):
            yield word, word.lower()
        elif word.endswith(".sh"):
            yield word, word.rpartition("/")[2].lower()


def _bare_hosts(program: str, words: list[str]) -> Iterator[tuple[str, str]]:
    """Yields the hosts that are written with no scheme, where their place shows them not to be files."""
    for previous, word in pairwise(("", *words)):
        flag, _, value = word.rpartition("=")
        if program in ("scp", "rsync"):
            is_host = ":" in value
        elif program in NETWORK:
            is_host = previous not in ("-o", "-O", "-T", "-i", "--output")
        else:
            is_host = (flag or previous)[:1] == "-" and bool(_NAMES_SOURCE.search(flag or previous))
        if is_host and (host := _BARE_HOST.match(value.lower().rpartition("@")[2])):
            yield word, host[0]


def _addressed(words: list[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if "://" in word or ("@" in word and ":" in word):
            yield from ((word, address) for address in addresses_in(word.lower()))
