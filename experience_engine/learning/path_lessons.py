"""Drafts lessons about paths that are missing, too large, or folders."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import Cause, Failure
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import ErrorTrigger, PathTrigger
from experience_engine.learning.drafts import Draft
from experience_engine.learning.failed_calls import meant_path, path_at_fault

_MOST_LISTED = 4
_COMES_AND_GOES = re.compile(r"(?:^|/)(?:node_modules|\.venv|\.git|dist|build|target|tmp)(?:/|$)|\.local\.")
_HINT = re.compile(r"Did you mean ([\w.-]+)\?")


def about_a_path(bad: ParsedCall, good: ParsedCall | None, failure: Failure) -> Draft | None:
    path = path_at_fault(bad)
    if path[0] in "/~$" or path == "." or "*" in path or ":" in path or _is_doubled(path):
        return None
    if failure.cause is Cause.TOO_LARGE:
        family = re.sub(r"\d{4,}", "*", path)
        advice = f"{ticked(family)} is too large to read whole. Search it, or read a range of its lines."
        return Draft((PathTrigger(family, "read whole"),), advice)
    if failure.cause is Cause.FOLDER:
        advice = f"{ticked(path)} is a folder, not a file. List it, and read the files in it."
        return Draft((PathTrigger(path, "read whole", unless=(f"{path}/*",)),), advice, unproven=True)
    meant = meant_path(path, good) if good else ""
    if not meant and (hint := _HINT.search(failure.line)):
        meant = posixpath.join(posixpath.dirname(path), hint[1])
    # Mostly a guess is made once. It is worth a word if we know better, or if it will be made again.
    worth_it = bool(meant or _is_conventional(path))
    lost = meant.endswith(f"/{path}")
    return Draft(
        tuple(PathTrigger(it, "read", missing=True) for it in (*_imagined_folder(path, meant), path)),
        f"{ticked(path)} does not exist.",
        fix=PathTrigger(meant, "any") if meant else None,
        error=ErrorTrigger(failure.signature) if failure.named else None,
        unproven=bad.is_probe or lost or not worth_it or bool(_COMES_AND_GOES.search(path)),
    )


def path_advice(missing: str, draft: Draft, files_in: Callable[[str], list[str]]) -> str:
    """For the path that the backtest chose. The history may know what its folder really holds."""
    folder, name = posixpath.split(missing)
    if isinstance(draft.fix, PathTrigger):
        if missing == draft.triggers[-1].missing_path:
            return f"{draft.advice} Use {ticked(draft.fix.path)}."
        return f"There is no folder {ticked(missing)}. Look one level up, where {ticked(draft.fix.path)} is."
    others = [it for it in files_in(folder) if it != name][:_MOST_LISTED]
    if len(others) > (0 if folder else 1):
        place = ticked(folder) if folder else "The project"
        return f"{draft.advice} {place} has {', '.join(map(ticked, others))}; list it to see the rest."
    return f"{draft.advice} List {ticked(folder) if folder else 'the project'} before guessing a name."


def _is_conventional(path: str) -> bool:
    """What most projects of the kind would have: a tool's settings file, or a folder's namesake."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return stem == posixpath.basename(folder) if folder else "." in name and not code.is_prose(name)


def _is_doubled(path: str) -> bool:
    """The agent had forgotten which folder it was in."""
    parts = path.split("/")
    return parts[-2:-1] == parts[-1:] or (len(parts) > 2 and "/".join(parts[:2]) in "/".join(parts[1:]))


def _imagined_folder(path: str, meant: str) -> tuple[str, ...]:
    """A file that is found one level up was looked for in a folder that is probably not there."""
    folder, name = posixpath.split(path)
    return (folder,) if folder and meant == posixpath.join(posixpath.dirname(folder), name) else ()
