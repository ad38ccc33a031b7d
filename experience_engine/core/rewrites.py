"""How a later edit changed what an earlier one had added."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.events import Change

MAX_REMOVED = 5
MAX_INSERTED = 8
"""A larger change is new work, not the fixing of one mistake."""
_MAX_SPAN = 24
"""The most lines between the first difference and the last. It bounds the cost of comparing them."""
_CONTEXT = 5
_IMPORT = re.compile(r"\s*(?:import|using|use|require|#include|from \S+ import)\b|\s*\"[\w./-]+\"$")


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewrite:
    path: str
    removed: tuple[str, ...]
    inserted: tuple[str, ...]
    bad: tuple[str, ...]
    """The lines around the change, as they were."""
    good: tuple[str, ...]
    undone: bool = False
    """The lines are back as they were before the first edit."""


def undoing(first: Change) -> Rewrite | None:
    """Describes an edit that was taken back whole."""
    return rewrite_of(first, Change(first.path, first.new, first.old))


def rewrite_of(first: Change, second: Change) -> Rewrite | None:
    """Returns None unless `second` makes a small change to what `first` brought in."""
    texts = _before_and_after(first, second)
    if texts is None:
        return None
    bad, good = (_lines(text, first.path) for text in texts)
    start, bad_end, good_end = _differing_span(bad, good)
    if max(bad_end, good_end) - start > _MAX_SPAN:
        return None
    removed, inserted = _changed_lines(bad[start:bad_end], good[start:good_end])
    if not (removed or inserted) or len(removed) > MAX_REMOVED or len(inserted) > MAX_INSERTED:
        return None
    added = {line.strip() for line in code.added_lines(first)}
    touched = removed or bad[max(start - 1, 0) : start + 1]
    if not any(line.strip() in added for line in touched):
        return None
    top = max(start - _CONTEXT, 0)
    return Rewrite(
        path=first.path,
        removed=tuple(line for line in removed if line.strip() in added),
        inserted=tuple(inserted),
        bad=tuple(bad[top : bad_end + _CONTEXT]),
        good=tuple(good[top : good_end + _CONTEXT]),
        undone=not code.lines_beyond(inserted, _lines(first.old, first.path)),
    )


def _before_and_after(first: Change, second: Change) -> tuple[str, str] | None:
    """The text that `second` changed, with as much around it as the two edits show."""
    if first.path != second.path or not first.new:
        return None
    if not second.old:
        return first.new, second.new
    if second.old in first.new:
        return first.new, first.new.replace(second.old, second.new, 1)
    replaced = {line.strip() for line in second.old.splitlines()}
    return None if replaced.isdisjoint(map(str.strip, first.new.splitlines())) else (second.old, second.new)


def _differing_span(old: list[str], new: list[str]) -> tuple[int, int, int]:
    """Where the first difference starts, and where the last one ends in each."""
    start, old_end, new_end = 0, len(old), len(new)
    while start < min(old_end, new_end) and old[start] == new[start]:
        start += 1
    while min(old_end, new_end) > start and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    return start, old_end, new_end


def _changed_lines(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    removed: list[str] = []
    inserted: list[str] = []
    for action, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if action != "equal":
            removed += old[start:end]
            inserted += new[new_start:new_end]
    return removed, inserted


def _lines(text: str, path: str) -> list[str]:
    """Imports only follow from the change that matters, unless there is nothing else."""
    lines = code.code_lines(text, path)
    return [line for line in lines if not _IMPORT.match(line)] or lines
