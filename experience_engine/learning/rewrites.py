"""How a later edit changed what an earlier one had added."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.events import Change

MAX_REMOVED = 5
MAX_INSERTED = 8
"""A larger change is new work, not the mending of one mistake."""
_MAX_COMPARED = 600
_CONTEXT = 5
_IMPORT = re.compile(r"\s*(?:import|using|use|require|#include|from \S+ import)\b|\s*\"[\w./-]+\"$")


@dataclass(frozen=True, slots=True)
class Rewrite:
    path: str
    removed: tuple[str, ...]
    inserted: tuple[str, ...]
    bad: tuple[str, ...]
    """The lines around the change, as they were."""
    good: tuple[str, ...]
    added: frozenset[str]
    """The lines that the first edit brought in, without their indentation."""
    undone: bool = False
    """The lines are back as they were before the first edit."""


def undoing(first: Change) -> Rewrite | None:
    """For an edit that was taken back whole."""
    return rewrite_of(first, Change(first.path, first.new, first.old))


def rewrite_of(first: Change, second: Change) -> Rewrite | None:
    """None unless `second` makes a small change to what `first` brought in."""
    if first.path != second.path or not first.new:
        return None
    replaced = {line.strip() for line in second.old.splitlines()}
    if (
        second.old
        and second.old not in first.new
        and replaced.isdisjoint(map(str.strip, first.new.splitlines()))
    ):
        return None
    if not second.old:
        before, after = first.new, second.new
    elif second.old in first.new:
        before, after = first.new, first.new.replace(second.old, second.new, 1)
    else:
        before, after = second.old, second.new
    bad, good = (_lines(text, first.path) for text in (before, after))
    if max(len(bad), len(good)) > _MAX_COMPARED:
        return None
    hunks = [it for it in SequenceMatcher(None, bad, good, False).get_opcodes() if it[0] != "equal"]
    removed = [line for _, start, end, _, _ in hunks for line in bad[start:end]]
    inserted = [line for _, _, _, start, end in hunks for line in good[start:end]]
    if not hunks or len(removed) > MAX_REMOVED or len(inserted) > MAX_INSERTED:
        return None
    ours = {line.strip() for line in code.added_lines(first)}
    start, end = max(hunks[0][1] - _CONTEXT, 0), hunks[-1][2] + _CONTEXT
    touched = removed or bad[max(hunks[0][1] - 1, 0) : hunks[0][1] + 1]
    if end - start > 24 or not any(line.strip() in ours for line in touched):
        return None
    return Rewrite(
        first.path,
        tuple(line for line in removed if line.strip() in ours),
        tuple(inserted),
        tuple(bad[start:end]),
        tuple(good[max(hunks[0][3] - _CONTEXT, 0) : hunks[-1][4] + _CONTEXT]),
        frozenset(ours),
        undone=not code.lines_beyond(inserted, _lines(first.old, first.path)),
    )


def _lines(text: str, path: str) -> list[str]:
    """Imports only follow from the change that matters, unless there is nothing else."""
    lines = code.code_lines(text, path)
    return [line for line in lines if not _IMPORT.match(line)] or lines
