"""Reads facts about a repository from git's own files, because a hook cannot wait for a subprocess."""

from __future__ import annotations

import os
import re
from pathlib import Path

LONGEST_PATH = 4096
_LARGEST_FILE = 2**20
_REMOTE_SECTION = re.compile(r'\[\s*remote\s+"(.*)"\s*\]', re.IGNORECASE)
_URL_SETTING = re.compile(r'url\s*=\s*"?([^"]+?)"?(?:\s[;#].*)?', re.IGNORECASE)
_PACKED_BRANCH = re.compile(r" refs/(?:heads|remotes/[^/\s]+)/(\S+)")
_LOGGED_BRANCH = re.compile(r"\t(?:merge |checkout: moving from )([^\s:]+)")


def checkout_around(folder: str) -> Path | None:
    """Finds the top of the checkout that holds a folder, which need not exist any more."""
    if not os.path.isabs(folder) or len(folder) > LONGEST_PATH:
        return None
    # This runs for every folder that a call touches, where `pathlib` would cost more than the disk.
    start = candidate = os.path.normpath(folder)
    while not is_checkout(candidate):
        if candidate == (parent := os.path.dirname(candidate)):
            real = os.path.realpath(start) if os.path.isdir(start) else start
            return None if real == start else checkout_around(real)
        candidate = parent
    # A home that is under git holds settings, and is not the project of every folder in it.
    return None if candidate != start and Path(candidate) == Path.home() else Path(candidate)


def is_checkout(folder: Path | str) -> bool:
    git = f"{folder}/.git"
    return os.path.exists(git) and (os.path.isfile(git) or os.path.isfile(f"{git}/HEAD"))


def shared_git_folder(checkout: Path) -> Path:
    """Finds the folder that all of a repository's worktrees share. In those, `.git` only points to it."""
    git = checkout / ".git"
    if (pointer := _read(git)).startswith("gitdir:"):
        git = checkout / pointer.removeprefix("gitdir:").strip()
    return Path(os.path.normpath(git / _read(git / "commondir").strip()))


def remote_url(git: Path) -> str:
    """The address of `origin`, else of the first remote, else nothing."""
    urls = remote_urls(git)
    return urls.get("origin") or next(iter(urls.values()), "")


def remote_urls(git: Path) -> dict[str, str]:
    """The address of each remote, by its name."""
    urls: dict[str, str] = {}
    name = None
    for line in map(str.strip, _read(git / "config").splitlines()):
        if line.startswith("["):
            name = section[1] if (section := _REMOTE_SECTION.match(line)) else None
        elif name is not None and (setting := _URL_SETTING.fullmatch(line)):
            urls.setdefault(name, setting[1])
    return urls


def known_branches(git: Path) -> set[str]:
    """The branches that a repository has, here or on a remote, or remembers merging or leaving."""
    branches = {
        *_PACKED_BRANCH.findall(_read(git / "packed-refs")),
        *_LOGGED_BRANCH.findall(_read(git / "logs" / "HEAD")),
    }
    for top in (git / "refs" / "heads", *git.glob("refs/remotes/*")):
        for folder, _, names in os.walk(top):
            branches.update(os.path.relpath(os.path.join(folder, name), top) for name in names)
    return branches


def registered_worktrees(git: Path) -> set[Path]:
    """The worktrees that git still lists, which includes those deleted behind its back."""
    pointers = git.glob("worktrees/*/gitdir")
    return {Path(os.path.normpath(file.parent / _read(file).strip())).parent for file in pointers}


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LARGEST_FILE)
    except OSError:
        return ""
