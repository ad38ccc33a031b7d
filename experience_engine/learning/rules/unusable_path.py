"""A path is missing, or too large to read whole, and that has tripped up more than one session.

Catches `src/helpers.py` being guessed twice, or `conf/app.yml` once where the file is `conf/app.yaml`.
Ignores a path that is guessed once: most never come up again.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import Cause
from experience_engine.core.history import session_hash
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import PathTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past

_HINT = re.compile(r"Did you mean ([\w.-]+)\?")
_COMES_AND_GOES = re.compile(r"(?:^|/)(?:node_modules|\.venv|\.git|dist|build|target|tmp)(?:/|$)|\.local\.")
_MOST_LISTED = 4


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    if failed.failure.cause not in (Cause.MISSING_PATH, Cause.TOO_LARGE) or failed.call.is_probe:
        return None
    path = _path_at_fault(failed.call)
    if not path or path[0] in "/~$" or path == "." or re.search("[*:]", path) or _COMES_AND_GOES.search(path):
        return None
    if failed.failure.cause is Cause.TOO_LARGE:
        return _too_large(failed, path, past) if failed.is_fresh else None
    return _missing(failed, path, past)


def _too_large(failed: FailedCall, path: str, past: Past) -> Proposal | None:
    trigger = PathTrigger(re.sub(r"\d{4,}", "*", path), "read whole")
    if not _failed_elsewhere(failed, trigger, past):
        return None
    advice = f"{ticked(trigger.path)} is too large to read whole. Search it, or read a range of its lines."
    return replace(failed.proposal("", trigger), advice=advice, error=None)


def _missing(failed: FailedCall, path: str, past: Past) -> Proposal | None:
    meant = _meant_path(failed, path)
    if not failed.is_fresh and not meant:
        return None
    recurring = [
        trigger for trigger in _candidates(failed, path, past) if _failed_elsewhere(failed, trigger, past)
    ]
    stem, suffix = posixpath.splitext(path)
    is_misspelled = bool(meant and suffix) and posixpath.splitext(meant)[0] == stem
    if not recurring and not is_misspelled:
        return None
    trigger = recurring[-1] if recurring else PathTrigger(path, "read", missing=True)
    meant = meant if trigger.path == path else ""
    instead = f"Use {ticked(meant)}." if meant else _listing(posixpath.dirname(trigger.path), failed, past)
    return replace(
        failed.proposal("", trigger, doubt="" if instead else "nothing is known to look at instead"),
        advice=f"{ticked(trigger.path)} does not exist. {instead}".strip(),
        fix=PathTrigger(meant, "any") if meant else None,
        error=None,
    )


def _candidates(failed: FailedCall, path: str, past: Past) -> list[PathTrigger]:
    """The path, and its folder too if nothing under that has ever been found."""
    folder = posixpath.dirname(path)
    is_unknown = bool(folder) and not past.history.knows_folder(folder, failed.episode.project)
    return [PathTrigger(one, "read", missing=True) for one in ((path, folder) if is_unknown else (path,))]


def _failed_elsewhere(failed: FailedCall, trigger: PathTrigger, past: Past) -> bool:
    failures = past.history.failures(trigger, failed.episode.project)
    return any(trace.session != session_hash(failed.episode.session) for trace in failures)


def _path_at_fault(parsed: ParsedCall) -> str:
    if not parsed.commands:
        return parsed.reads[0] if len(parsed.reads) == 1 else ""
    if parsed.relative("") != ".":
        return ""  # the agent had lost track of its folder, which says nothing about the path
    named = posixpath.normpath(parsed.failure.named) if parsed.failure and parsed.failure.named else ""
    given = (path for command in parsed.commands for path in command.paths)
    return next((parsed.relative(path) for path in given if named and path.endswith(named)), "")


def _meant_path(failed: FailedCall, missing: str) -> str:
    """The file of the same name that the error hints at, or that the agent has just read instead."""
    folder, name = posixpath.split(missing)
    if hint := _HINT.search(failed.failure.line):
        return posixpath.join(folder, hint[1]) if failed.is_fresh else ""
    reads = failed.good.call.reads if failed.good and failed.good.call else ()
    stem = posixpath.splitext(missing)[0]
    for path in reads:
        is_namesake = posixpath.basename(path) == name or posixpath.splitext(path)[0] == stem
        if is_namesake and path != missing and path[0] not in "/~" and "." in posixpath.basename(path):
            return path
    return ""


def _listing(folder: str, failed: FailedCall, past: Past) -> str:
    names = past.history.files_in(folder, failed.episode.project)[:_MOST_LISTED]
    if not names:
        return ""
    place = ticked(folder) if folder else "The top folder"
    return f"{place} has {', '.join(map(ticked, names))}; list it to see the rest."
