"""Matches the patterns of `exclude` and `team_projects` against folders and remotes."""

from __future__ import annotations

import fnmatch
import glob
import os
import posixpath
import re
import time
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from experience_engine.core.remotes import normalise_remote

_CACHE_SECONDS = 30  # a link can be made or moved while the daemon runs
_MOST_FOLDERS = 1000
_ALL_BELOW = re.compile(r"(?<=[^*/])(?:/\*+)+/?$")
_LISTED_REMOTE = re.compile(r"(?:\S+\s+)?(\S+)\s+\((?:fetch|push)\)")
"""A line of `git remote -v`."""


def matches(patterns: Iterable[str], names: Iterable[str]) -> bool:
    """Tells whether a pattern covers a name. It covers what lies below it, and a bare one any depth."""
    period = int(time.monotonic() / _CACHE_SECONDS)
    globs = [one for pattern in patterns for one in _globs(pattern, period)]
    spellings = (spelling for name in names for spelling in _spellings(name, period))
    return any(fnmatch.fnmatchcase(spelling, one) for spelling in spellings for one in globs)


def folders_of(pattern: str) -> list[str]:
    """Lists the files and folders that a pattern names on this machine, if it is an absolute path."""
    path = _expanded(pattern)
    if not os.path.isabs(path) or "\0" in path:
        return []
    return sorted(islice(glob.iglob(_with_plain_brackets(path)), _MOST_FOLDERS))


@lru_cache(maxsize=1024)
def _globs(pattern: str, _period: int) -> frozenset[str]:
    """Lists each thing that a pattern may mean. To leave out too much is the safer mistake."""
    path = _expanded(pattern)
    meanings = {path, _with_plain_brackets(path)}
    meanings.update(glob.escape(os.path.realpath(folder)) for folder in folders_of(pattern))
    if os.path.isabs(path) and "\0" not in path:  # for a folder that is gone, or is yet to come
        meanings.add(_with_plain_brackets(os.path.realpath(path)))
    listed = _LISTED_REMOTE.fullmatch(path)
    meanings.add(normalise_remote(listed[1] if listed else path))
    # `shop/*` and `shop/**` name all that `shop` holds, so they cover a session that starts at its top.
    meanings = {_ALL_BELOW.sub("", meaning) for meaning in meanings}
    trimmed = (_folded(posixpath.normpath(meaning)).strip("/").removesuffix(".git") for meaning in meanings)
    return frozenset(f"*/{meaning}/*" for meaning in trimmed if meaning not in ("", "."))


@lru_cache(maxsize=1024)
def _spellings(name: str, _period: int) -> frozenset[str]:
    real = os.path.realpath(name) if os.path.isabs(name) and name.isprintable() else name
    return frozenset(f"/{_folded(spelling)}/" for spelling in (name, real))


def _expanded(pattern: str) -> str:
    pattern = pattern.strip().removeprefix("file://")
    return pattern if "\0" in pattern else os.path.expanduser(os.path.expandvars(pattern))


def _with_plain_brackets(path: str) -> str:
    return path.replace("[", "[[]")


def _folded(text: str) -> str:
    """Evens out slashes, letter case and accents, which macOS stores apart from their letters."""
    return unicodedata.normalize("NFC", text).replace("\\", "/").lower()
