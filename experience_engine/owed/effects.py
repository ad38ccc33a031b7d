"""What each command of a call did, as far as steps need to know it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from experience_engine.core.calls import ParsedCall, once_per_call
from experience_engine.core.shell import Command
from experience_engine.owed.edits import edits_in_place, files_edited, files_removed
from experience_engine.owed.passing import results
from experience_engine.owed.places import ELSEWHERE, runs_elsewhere
from experience_engine.owed.spelling import words_of

MAX_FILES = 1000


class Effect(NamedTuple):
    edited: Sequence[str]
    removed: Sequence[str]
    words: str
    """The command in its plainest spelling. Empty if it does not count as run."""
    passed: bool
    may_create: bool = False
    """The files that it edits may be new."""


@once_per_call
def effects_of(parsed: ParsedCall) -> list[Effect]:
    return [effect_of(command, parsed, passed) for command, passed in results(parsed)]


def effect_of(command: Command, parsed: ParsedCall, passed: bool | None) -> Effect:
    """`passed` is None where the call does not show how the command went."""
    words = "" if passed is None else " ".join(words_of(command))
    if words and runs_elsewhere(command, parsed):
        words += ELSEWHERE
    if passed is False:
        return Effect(edited=(), removed=(), words=words, passed=False)
    edited = files_edited(command, parsed)[:MAX_FILES]
    removed = files_removed(command, parsed)[:MAX_FILES]
    may_create = not (edits_in_place(command) or command.program == "find")
    return Effect(edited=edited, removed=removed, words=words, passed=True, may_create=may_create)
