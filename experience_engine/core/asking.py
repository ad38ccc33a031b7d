"""Tells whether a person's message asks for something, as "commit this" asks for a commit."""

from __future__ import annotations

import re
from collections.abc import Collection

_MOST_READ = 4000
_CLAUSE_END = re.compile(r"[.!?;,\n]+(?:\s|$)|\n|\b(?:but|then)\b")
_NEGATION = re.compile(r"\b(?:no|not|never|without|stop|avoid|why|don['’]?t|shouldn['’]?t|didn['’]?t)\b")


def asks_for(message: str, words: Collection[str]) -> bool:
    """Whether a clause of the message holds one of the words, in any inflection, with no "not" before it."""
    if not words or not message:
        return False
    for clause in _CLAUSE_END.split(message[:_MOST_READ].lower()):
        for word in words:
            found = re.search(rf"(?<!\w){re.escape(word.lower())}(?:e?s|\w?ed|\w?ing|d)?(?!\w)", clause)
            if found and not _NEGATION.search(clause, 0, found.start()):
                return True
    return False
