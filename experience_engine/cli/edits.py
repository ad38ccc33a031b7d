"""Shows changes to the user's files, and makes them."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import unified_diff

from experience_engine.cli.terminal import say
from experience_engine.environment.home import Home
from experience_engine.hosts.base import FileEdit
from experience_engine.hosts.files import apply


def show_diff(edit: FileEdit) -> None:
    """With no lines of context, which could hold the user's keys."""
    say(str(edit.path), "bold")
    lines = unified_diff((edit.before or "").splitlines(), (edit.after or "").splitlines(), n=0, lineterm="")
    for line in list(lines)[2:]:
        say(line, {"+": "green", "-": "red"}.get(line[0], "dim"))


def make(edits: list[FileEdit], home: Home, told: Sequence[FileEdit] = ()) -> bool:
    """Whether there was anything to do. The files of `told` have been named already."""
    for edit in edits:
        apply(edit, home.settings_backups)
        done = "Created" if edit.before is None else "Removed" if edit.after is None else "Changed"
        if all(edit.path != other.path for other in told):
            say(f"{done} {edit.path}")
    return bool(edits)
