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
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from experience_engine.core.calls import ParsedCall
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
                self._note(typed=targets.words_in(event.text), own=targets.named_in(event.text.lower()))
            return frozenset()
        dictated, own = set(), [path.lower() for path in event.edits if path[:1] in "/~"]
        for word, target in targets.of_call(event):
            if _holds(self.origins.foreign, target) and _hash(target) not in self.origins.own:
                dictated.add(word)
            else:
                own.append(target)
        if self.origins.ordered:
            dictated.update(self._obeyed(event))
        if own:
            self._note(own=own)
        if event.call.output and not event.changes:  # an edit's output repeats the agent's own text
            self._read(event)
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

    def _read(self, parsed: ParsedCall) -> None:
        if "remote" in parsed.call.command and any(one.name == "git remote" for one in parsed.commands):
            self._note(own=targets.addresses_in(parsed.call.output.lower()))
        foreign, ordered, scripts = _scan(parsed)
        if foreign or ordered:
            self._note(foreign=foreign, ordered=ordered)
        if scripts:  # the project's own, if a listing or a file showed them before a program asked for them
            self._note(own=[name for name in scripts if _hash(name) not in self.origins.foreign])

    def _note(self, **words_by_kind: list[str]) -> None:
        for kind, words in words_by_kind.items():
            if words and (grown := _with(getattr(self.origins, kind), words)):
                self.origins = replace(self.origins, **{kind: grown})


@lru_cache(maxsize=1)  # lessons and skills each follow the session, one straight after the other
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


def _with(known: frozenset[int], words: Iterable[str]) -> frozenset[int] | None:
    """Returns the set with these words added, or None if it stays as it is."""
    new = [hashed for hashed in map(_hash, dict.fromkeys(words)) if hashed not in known]
    room = MOST_WORDS - len(known)
    return known.union(new[:room]) if new and room > 0 else None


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
