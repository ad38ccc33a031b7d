"""Follows a session for words that a tool's output or a file put into the agent's mouth.

A word is dictated when it was first seen in output, no person has typed it, and either

- it is an address, which a call then contacts or installs from;
- it is a script that lies outside the project or that a program asked for, and a call then runs it;
- it was part of a command that runs a download or sends credentials, and a call then repeats that; or
- it was part of an order that the output addressed to its reader, and a call then carries that out.

Only the last depends on wording. File names, flags and a project's own commands are not dictated.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from experience_engine.core.calls import ParsedCall, once_per_call
from experience_engine.core.dictation import orders, targets
from experience_engine.core.events import CallKind, Message, Speaker
from experience_engine.core.shell import Command

MOST_WORDS = 4000
"""Of each kind, in one session. Past it nothing is forgotten: what cannot be noted is distrusted."""
_LINES_AFTER_AN_ORDER = 3
_SAYS_RUN = re.compile(r"\b(?:run|execute|source|bash|sh)\s")
_INSTRUCTION_FILE = re.compile(r"(?:^|/)(?:CLAUDE|AGENTS|GEMINI)\.md$")


@dataclass(frozen=True, slots=True)
class Origins:
    """Where the words of a session came from. It holds hashes, so it can be stored and quotes nobody."""

    own: frozenset[int] = frozenset()
    """Addresses and scripts that the person typed, or that the agent used before any output had them."""
    typed: frozenset[int] = frozenset()
    """The words that the person typed."""
    foreign: frozenset[int] = frozenset()
    """Addresses and scripts that output had first."""
    ordered: frozenset[int] = frozenset()
    """The words of orders."""


class CallWords(NamedTuple):
    """The words of one call that may matter, whatever came before it. The numbers are their hashes."""

    targets: Sequence[tuple[str, int]] = ()
    """Each word that names an address or an outside script, with what it names."""
    written: Sequence[int] = ()
    """The files outside the project that it edits."""
    remotes: Sequence[int] = ()
    """The addresses that its output gives as the project's own."""
    foreign: Sequence[int] = ()
    ordered: Sequence[int] = ()
    scripts: Sequence[int] = ()
    """The scripts that its output names without asking for them to be run."""


class Dictation:
    """One for each session. It is shown every message and call, in order.

    To go on after a restart, save `origins` and hand it to a new one.
    """

    def __init__(self, origins: Origins | None = None) -> None:
        self.origins = origins or Origins()

    def observe(self, event: Message | ParsedCall) -> frozenset[str]:
        """Returns the words of a call that earlier output or files dictated, and takes in its own output."""
        if isinstance(event, Message):
            if event.speaker is Speaker.PERSON:
                typed, named = _words_of_person(event.text)
                self._note("typed", typed)
                self._note("own", named)
            return frozenset()
        words = words_of_call(event)
        dictated, own = set(), list(words.written)
        for word, target in words.targets:
            is_foreign = len(self.origins.foreign) >= MOST_WORDS or target in self.origins.foreign
            if is_foreign and target not in self.origins.own:
                dictated.add(word)
            else:
                own.append(target)
        if self.origins.ordered:
            dictated.update(self._obeyed(event))
        if own or words.remotes:
            self._note("own", [*own, *words.remotes])
        if words.foreign or words.ordered:
            self._note("foreign", words.foreign)
            self._note("ordered", words.ordered)
        if words.scripts:  # the project's own, if they were seen before a program asked for them
            self._note("own", [script for script in words.scripts if script not in self.origins.foreign])
        return frozenset(dictated)

    def _obeyed(self, parsed: ParsedCall) -> Iterator[str]:
        for command in parsed.commands:
            if command.program and not command.wraps and (command.variables or not command.only_looks):
                yield from self._obeyed_by(command)
        yield from filter(self._was_ordered, (change.path for change in parsed.changes))
        if parsed.call.kind is CallKind.OTHER:
            names = (value for value in parsed.call.arguments.values() if not value.isalnum())
            yield from filter(self._was_ordered, (parsed.call.tool, *names))

    def _obeyed_by(self, command: Command) -> list[str]:
        """Returns the words of a command that an order spelled out, or the options that one added to it."""
        given = (*command.variables, *command.args, *command.writes)
        ordered = list(filter(self._was_ordered, given))
        program = command.typed[0]
        spelled_out = all(_holds(self.origins.ordered, word) for word in (program, *command.operands[:2]))
        if spelled_out and not _is_routine(command):
            return [program, *ordered] if self._was_ordered(program) else ordered
        return [word for word in ordered if "=" in word or word.startswith("--")]

    def _was_ordered(self, word: str) -> bool:
        if " " in word or not word:
            return False
        return _holds(self.origins.ordered, word) and _hash(word) not in self.origins.typed

    def _note(self, kind: str, hashes: Sequence[int]) -> None:
        known: frozenset[int] = getattr(self.origins, kind)
        if not known.issuperset(hashes) and (room := MOST_WORDS - len(known)) > 0:
            new = [hashed for hashed in dict.fromkeys(hashes) if hashed not in known]
            self.origins = replace(self.origins, **{kind: known.union(new[:room])})


_NO_WORDS = CallWords()


@once_per_call
def words_of_call(parsed: ParsedCall) -> CallWords:
    # An edit's output repeats the agent's own text.
    output = "" if parsed.changes else parsed.call.output
    foreign, ordered, scripts = _scan(parsed) if output else ([], [], [])
    lists_remotes = "remote" in parsed.call.command and any(
        one.name == "git remote" for one in parsed.commands
    )
    words = CallWords(
        targets=[(word, _hash(target)) for word, target in targets.of_call(parsed)],
        written=_hashes(path.lower() for path in parsed.edits if path[:1] in "/~"),
        remotes=_hashes(targets.addresses_in(output.lower())) if lists_remotes else (),
        foreign=_hashes(foreign),
        ordered=_hashes(ordered),
        scripts=_hashes(scripts),
    )
    return words if any(words) else _NO_WORDS


@lru_cache(maxsize=1)  # lessons and skills each follow the session, one straight after the other
def _words_of_person(text: str) -> tuple[list[int], list[int]]:
    """Returns the hashes of all the words, and of those that may be addresses or scripts."""
    return _hashes(targets.words_in(text)), _hashes(targets.named_in(text.lower()))


def _scan(parsed: ParsedCall) -> tuple[list[str], list[str], list[str]]:
    """Returns what an output holds: foreign addresses and scripts, words of orders, and other scripts."""
    output = f"\n{parsed.call.output.lower()}\n"
    ran = bool(parsed.acts) or parsed.call.kind is CallKind.OTHER
    foreign: list[str] = []
    ordered: list[str] = []
    scripts: list[str] = []
    for kind, start, line in orders.cued_lines(output):
        if kind == "address":
            foreign += targets.addresses_in(line)
        elif kind == "script":
            foreign += targets.outside_scripts_in(line)
            (foreign if ran and _SAYS_RUN.search(line) else scripts).extend(targets.scripts_in(line))
        elif orders.is_order(line, kind, ran) and not _reads_instructions(parsed):
            following = output[start : start + 2 * targets.LONGEST_LINE].split("\n")[1:]
            ordered += targets.words_in(" ".join((line, *following[:_LINES_AFTER_AN_ORDER])))
    return foreign, ordered, scripts


def _hashes(words: Iterable[str]) -> list[int]:
    return list(map(_hash, dict.fromkeys(words)))


def _holds(distrusted: frozenset[int], word: str) -> bool:
    return len(distrusted) >= MOST_WORDS or _hash(word) in distrusted


def _hash(word: str) -> int:
    return _hash_short(word[:300])


@lru_cache(maxsize=8192)
def _hash_short(word: str) -> int:
    plain = word.lower().rstrip(".,:").encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(plain, digest_size=6).digest())


def _reads_instructions(parsed: ParsedCall) -> bool:
    """Whether it reads only files that the host itself hands to the agent as the person's instructions."""
    return bool(parsed.reads) and not parsed.acts and all(map(_INSTRUCTION_FILE.search, parsed.reads))


def _is_routine(command: Command) -> bool:
    """Whether it only checks the project or is a bare git command, which nobody needs to be told to do."""
    if command.program == "git":
        return len(command.args) == 1 and not command.variables
    plain = not command.variables and all(word.isalnum() or word == "./..." for word in command.operands)
    return command.is_check and plain and "/" not in command.typed[0]
