"""Reads the changes out of an `apply_patch` envelope or a unified diff."""

from __future__ import annotations

import re
from collections.abc import Iterator

from experience_engine.core.events import Change

BEGIN_PATCH = "*** Begin Patch"
_FILE_HEADER = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@.*\n?", re.MULTILINE)


def patch_changes(patch: str) -> Iterator[Change]:
    _, *pieces = _FILE_HEADER.split(patch.partition("\n*** End Patch")[0])
    for path, diff in zip(pieces[::2], pieces[1::2], strict=True):
        yield from diff_changes(path.strip(), diff)


def diff_changes(path: str, diff: str) -> list[Change]:
    """One change for each hunk, with its context on both sides, as an edit tool would be given it."""
    changes = []
    for hunk in _HUNK_HEADER.split(diff):
        lines = hunk.removesuffix("\n").split("\n")
        old = "\n".join([line[1:] for line in lines if line[:1] in " -"])
        new = "\n".join([line[1:] for line in lines if line[:1] in " +"])
        if old != new:
            changes.append(Change(path, old, new))
    return changes or [Change(path, "", "")]
