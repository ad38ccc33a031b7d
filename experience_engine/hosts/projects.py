"""Says which project a session belongs to, from git's files alone: a hook cannot wait for a subprocess."""

from __future__ import annotations

import os
import re
import time
from functools import lru_cache
from pathlib import Path

from experience_engine.core.events import Project, Session

_CACHE_SECONDS = 30  # a repository can be created, or get its remote, while the daemon runs
_LARGEST_GIT_FILE = 2**20
_REMOTE_SECTION = re.compile(r'\[\s*remote\s+"(.*)"\s*\]', re.IGNORECASE)
_URL_SETTING = re.compile(r'url\s*=\s*"?([^"]+?)"?(?:\s[;#].*)?', re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.+)", re.IGNORECASE)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?([^/:]{2,}):(?!//)(.+)")


def find_project(session: Session) -> Project:
    return _find_project(session.folder, session.remote, int(time.monotonic() / _CACHE_SECONDS))


def normalise_remote(url: str) -> str:
    """`host/owner/name`, whatever the protocol and without credentials. Empty for a local path."""
    found = _URL.fullmatch(url.strip()) or _SCP_ADDRESS.fullmatch(url.strip())
    if not found:
        return ""
    path = re.split(r"[?#]", found[2])[0].strip("/").removesuffix(".git")
    return f"{found[1]}/{path}".lower()


@lru_cache(maxsize=1024)
def _find_project(folder: str, recorded_remote: str, _period: int) -> Project:
    checkout = _checkout(folder)
    if checkout is None:
        return Project(normalise_remote(recorded_remote) or _name(folder), folder)
    shared = _shared_git_folder(checkout)
    main = shared.parent if shared.name == ".git" else shared
    return Project(normalise_remote(_remote(shared)) or _name(str(main)), str(checkout))


def _checkout(folder: str) -> Path | None:
    if not os.path.isabs(folder):
        return None
    start = Path(folder)
    # A worktree that has been removed often lay inside its main checkout, which still tells its project.
    gone = not os.path.isdir(start)
    for candidate in (start, *start.parents):
        if os.path.isfile(candidate / ".git") or os.path.isfile(candidate / ".git" / "HEAD"):
            # A home that is under git holds settings, and is not the project of every folder in it.
            return None if candidate != start and candidate == Path.home() else candidate
    return None if gone or _real(folder) == str(start) else _checkout(_real(folder))


def _shared_git_folder(checkout: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that points to the real folder."""
    git = checkout / ".git"
    if (pointer := _read(git)).startswith("gitdir:"):
        git = checkout / pointer.removeprefix("gitdir:").strip()
    return Path(os.path.normpath(git / _read(git / "commondir").strip()))


def _remote(git: Path) -> str:
    urls: dict[str, str] = {}
    name = None
    for line in map(str.strip, _read(git / "config").splitlines()):
        if line.startswith("["):
            name = section[1] if (section := _REMOTE_SECTION.match(line)) else None
        elif name is not None and (setting := _URL_SETTING.fullmatch(line)):
            urls.setdefault(name, setting[1])
    return urls.get("origin") or next(iter(urls.values()), "")


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LARGEST_GIT_FILE)
    except OSError:
        return ""


def _name(folder: str) -> str:
    """An id is stored as text, and a folder's name may be any bytes."""
    return _real(folder).encode(errors="replace").decode()


def _real(folder: str) -> str:
    return os.path.realpath(folder) if os.path.isabs(folder) and os.path.isdir(folder) else folder
