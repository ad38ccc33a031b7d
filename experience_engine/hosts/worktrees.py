"""Works out which checkout a worktree belonged to once it has been removed, and its `.git` with it."""

from __future__ import annotations

import os
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from experience_engine.hosts.git_files import (
    LONGEST_PATH,
    is_checkout,
    known_branches,
    registered_worktrees,
    shared_git_folder,
)

_NESTED = re.compile(r"[/\\]\.(?:\w+[/\\])?worktrees[/\\]([^/\\]+)")
"""Inside the checkout: `shop/.worktrees/topic` and `shop/.claude/worktrees/topic`."""
_BESIDE = re.compile(r"(?P<pool>(?P<base>.*)/(?P<name>[^/]*[^/.])[-._]worktrees)/[^/]+")
"""`shop-worktrees/topic`."""
_POOLED = re.compile(
    r"(?P<pool>(?P<base>.*?)/(?:(?:\.\w+[-/]|\.)?worktrees|conductor/workspaces)/(?P<name>[^/]+))/[^/]+"
)
"""A tool's folder for all repositories: `.cursor/worktrees/shop/topic`."""
_LONG_LIVED_BRANCHES = frozenset(
    {"", "HEAD", "main", "master", "trunk", "dev", "develop", "staging", "gh-pages"}
)
_MOST_NEIGHBOURS = 500
_ASKS_FOR_CONSENT = frozenset({"Desktop", "Documents", "Downloads"})  # on macOS, for any look inside


class Worktree(NamedTuple):
    root: str
    owner: str
    """Another checkout of its repository or, if none is left, a folder that its siblings share."""


def nested_worktree(folder: str, branch: str = "") -> Worktree | None:
    """Recognises a worktree inside its main checkout by the path alone."""
    found = _NESTED.search(folder[:LONGEST_PATH])
    if not found or _is_home(owner := folder[: found.start()]):
        return None
    # One that is named after a branch such as `ada/topic` lies a level deeper.
    named_after_branch = branch and f"{folder[found.start(1) :]}/".startswith(f"{branch}/")
    end = found.start(1) + len(branch) if named_after_branch else found.end()
    return Worktree(root=folder[:end], owner=owner)


def removed_worktree(folder: str, branch: str) -> Worktree | None:
    """Recognises a folder that is gone as a worktree that lay outside its main checkout."""
    if not os.path.isabs(folder) or len(folder) > LONGEST_PATH or "\0" in folder:
        return None
    if found := _BESIDE.match(folder) or _POOLED.match(folder):
        owner = _only_repository(_checkouts_in(Path(found["pool"])))
        owner = owner or _checkout_named(found["name"], Path(found["base"] or "/"))
        return Worktree(root=found[0], owner=str(owner or found["pool"]))
    top = Path(folder)
    while not os.path.isdir(top.parent):
        top = top.parent
    owner = _sibling_that_owned(top, branch)
    return Worktree(root=str(top), owner=str(owner)) if owner else None


def _sibling_that_owned(gone: Path, branch: str) -> Path | None:
    """Finds the owner beside it. A similar name is not enough: `shop-admin` may be its own repository."""
    siblings = _checkouts_in(gone.parent)
    for sibling in siblings:
        if gone in registered_worktrees(shared_git_folder(sibling)):
            return sibling
    topics = set() if branch in _LONG_LIVED_BRANCHES else {branch}
    for sibling in sorted(siblings, key=lambda one: -len(one.name)):
        named = re.fullmatch(rf"{re.escape(sibling.name)}[-._+]+(.+)", gone.name)
        if named and _names_a_branch(named[1], topics | known_branches(shared_git_folder(sibling))):
            return sibling
    if not topics:
        return None
    return _only_repository([one for one in siblings if branch in known_branches(shared_git_folder(one))])


def _names_a_branch(suffix: str, branches: set[str]) -> bool:
    return any(suffix in (branch.replace("/", "-"), branch.rpartition("/")[2]) for branch in branches)


def _checkout_named(name: str, base: Path) -> Path | None:
    if is_checkout(base / name):
        return base / name
    folders = (one for one in _entries(base) if one.name not in _ASKS_FOR_CONSENT)
    return _only_repository([folder / name for folder in folders if is_checkout(folder / name)])


def _only_repository(checkouts: list[Path]) -> Path | None:
    return checkouts[0] if len(set(map(shared_git_folder, checkouts))) == 1 else None


def _checkouts_in(folder: Path) -> list[Path]:
    return [one for one in _entries(folder) if one.name not in _ASKS_FOR_CONSENT and is_checkout(one)]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(islice(folder.iterdir(), _MOST_NEIGHBOURS))
    except OSError:
        return []


def _is_home(folder: str) -> bool:
    """Whether a folder is a home, here or elsewhere. `~/.codex/worktrees` serves other repositories."""
    return folder == str(Path.home()) or bool(
        re.fullmatch(r"(?:\w:)?[/\\](?:Users|home)[/\\][^/\\]+", folder)
    )
