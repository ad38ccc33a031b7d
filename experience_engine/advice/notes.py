"""Matches lessons that have no trigger. With nothing exact to go on, it errs towards silence."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.lessons import Lesson
from experience_engine.core.words import terms

CLOSE_IN_MEANING = 0.5
_MOST_READ = 4000

Closeness = Callable[[str, Sequence[str]], Sequence[float]]
"""How near in meaning a query is to each text. Empty when no model can say so in time."""

_NAME = re.compile(r"`([\w./-]{4,})`|\b(\w*[a-z][A-Z_]\w+|\w{2,}[./]\w[\w./-]*\w)")
_RECOMMENDED = re.compile(r"(?i)(?<!never )(?<!not )(?<!n't )\b(?:use|prefer|run) \S+")


@lru_cache(maxsize=16384)
def rare_words(text: str) -> frozenset[str]:
    """Lists the names in a text. What the text recommends is left out: a call that has it is doing right."""
    names = (ticked or bare for ticked, bare in _NAME.findall(_RECOMMENDED.sub("", text)))
    return frozenset(term for name in names for term in terms(name.rstrip("/").rpartition("/")[2]))


def at_call(notes: Sequence[Lesson], parsed: ParsedCall) -> list[Lesson]:
    """A rule from a conversation is left out: its names are as likely to be what it asks for."""
    if not notes or not parsed.changes_something:
        return []
    added = (change.new[:_MOST_READ] for change in parsed.changes[:8])
    said = terms(" ".join((*(command.text for command in parsed.acts), *parsed.edits, *added)))
    kept = terms(" ".join(change.old[:_MOST_READ] for change in parsed.changes[:8]))
    return [note for note in notes if not note.sources and rare_words(note.advice) & (said - kept)]


def at_prompt(notes: Sequence[Lesson], prompt: str, closeness: Closeness) -> Lesson | None:
    """Finds the one that the prompt is plainly about."""
    asked = terms(prompt[:_MOST_READ])
    if not notes or len(asked) < 2:
        return None
    meanings = closeness(prompt[:_MOST_READ], [note.advice for note in notes]) or [0.0] * len(notes)
    scores = [
        max(meaning, CLOSE_IN_MEANING * (not rare_words(note.advice).isdisjoint(asked)))
        for note, meaning in zip(notes, meanings, strict=True)
    ]
    return notes[scores.index(max(scores))] if max(scores) >= CLOSE_IN_MEANING else None
