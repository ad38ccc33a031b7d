"""Says which project a session belongs to, and which of its checkouts a call works in."""

from __future__ import annotations

import os
import posixpath
import re
import time
from functools import lru_cache
from pathlib import Path

from experience_engine.core.events import Call, CallKind, Project, Session
from experience_engine.core.remotes import normalise_remote
from experience_engine.hosts.git_files import (
    LONGEST_PATH,
    checkout_around,
    remote_url,
    remote_urls,
    shared_git_folder,
)
from experience_engine.hosts.worktrees import nested_worktree, removed_worktree

_CACHE_SECONDS = 30  # a repository can be created, or get its remote, while the daemon runs
_OPENING_CD = re.compile(r"""\s*cd\s+(?:"([^"$`]+)"|'([^']+)'|([^\s;&|$`~]+))\s*(?:&&|;|\n)""")


def find_project(session: Session) -> Project:
    return _find_project(session.folder, session.remote, session.branch, _period())


def project_at(project: Project, call: Call) -> Project:
    """The same project, rooted at the worktree that the call works in, which a session can enter or leave."""
    folder = _folder_of(call)
    if folder == project.root or len(folder) > LONGEST_PATH:
        return project
    return _project_at(project, folder, _period())


def remotes_of(project: Project) -> tuple[str, ...]:
    """Names all its remotes. A fork is named after its own, and holds the code of `upstream` too."""
    return _remotes_of(project.root, _period())


def _period() -> int:
    return int(time.monotonic() / _CACHE_SECONDS)


@lru_cache(maxsize=1024)
def _find_project(folder: str, recorded_remote: str, branch: str, _period: int) -> Project:
    checkout, worktree = checkout_around(folder), nested_worktree(folder, branch)
    if checkout:
        root = worktree.root if worktree and worktree.owner == str(checkout) else str(checkout)
        return Project(_id_of(checkout), root)
    if not worktree or os.path.isdir(worktree.owner):  # a folder that is here, and no checkout, owns none
        worktree = None if os.path.isdir(folder) else removed_worktree(folder, branch)
    if not worktree:
        return Project(normalise_remote(recorded_remote) or _name(folder), folder)
    owner = checkout_around(worktree.owner)
    guessed = _id_of(owner) if owner else _name(worktree.owner)
    return Project(normalise_remote(recorded_remote) or guessed, worktree.root)


@lru_cache(maxsize=4096)
def _project_at(project: Project, folder: str, _period: int) -> Project:
    roots = [project.root]
    if (checkout := checkout_around(folder)) and _id_of(checkout) == project.id:
        roots.append(str(checkout))
    # Where the files are gone, only the paths can tell.
    if began_in := nested_worktree(project.root):
        roots.append(began_in.owner)
    if (entered := nested_worktree(folder)) and entered.owner in roots:
        roots.append(entered.root)
    around = (root for root in roots if f"{folder}/".startswith((f"{root}/", f"{root}\\")))
    return Project(project.id, max(around, key=len, default=project.root))


@lru_cache(maxsize=1024)
def _remotes_of(root: str, _period: int) -> tuple[str, ...]:
    checkout = checkout_around(root)
    urls = remote_urls(shared_git_folder(checkout)).values() if checkout else ()
    return tuple(filter(None, map(normalise_remote, urls)))


def _folder_of(call: Call) -> str:
    if path := (call.changes[0].path if call.changes else next(iter(call.paths), "")):
        # A search is given a folder, which may be the top of a worktree.
        return path if call.kind is CallKind.SEARCH else posixpath.dirname(path) or path
    if moves := _OPENING_CD.match(call.command[:LONGEST_PATH]):
        return posixpath.normpath(posixpath.join(call.cwd, moves[1] or moves[2] or moves[3]))
    return call.cwd


def _id_of(checkout: Path) -> str:
    shared = shared_git_folder(checkout)
    main = shared.parent if shared.name == ".git" else shared
    return normalise_remote(remote_url(shared)) or _name(str(main))


def _name(folder: str) -> str:
    """Makes a folder's path an id, which is stored as text though a path may be any bytes."""
    real = os.path.realpath(folder) if os.path.isabs(folder) and os.path.isdir(folder) else folder
    return real.encode(errors="replace").decode()
