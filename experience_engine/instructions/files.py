"""Finds and reads the instruction files of a project and of the user."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts.files import chosen_path, user_home

LARGEST_FILE = 128 * 1024
PROJECT_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")

Files = dict[str, Path]
"""By the name under which a lesson shows each."""


def user_files(env: Mapping[str, str]) -> Files:
    home = user_home(env)
    opencode = chosen_path(env, "XDG_CONFIG_HOME", home / ".config") / "opencode"
    paths = (
        chosen_path(env, "CLAUDE_CONFIG_DIR", home / ".claude") / "CLAUDE.md",
        chosen_path(env, "CODEX_HOME", home / ".codex") / "AGENTS.md",
        chosen_path(env, "GEMINI_CLI_HOME", home) / ".gemini" / "GEMINI.md",
        chosen_path(env, "OPENCODE_CONFIG_DIR", opencode) / "AGENTS.md",
    )
    return {f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path): path for path in paths}


def project_files(root: str, env: Mapping[str, str]) -> Files:
    """Leaves out a link that leads out of the checkout, and the user's own file when the project is home."""
    top = Path(os.path.realpath(root))
    found = {name: top / name for name in PROJECT_FILES if os.path.exists(top / name)}
    own = {os.path.realpath(path) for path in user_files(env).values()} if found else set()
    return {
        name: path
        for name, path in found.items()
        if Path(real := os.path.realpath(path)).is_relative_to(top) and real not in own
    }


def stamps(files: Files) -> dict[str, tuple[int, int]]:
    """Gives the time and size of each regular file, by which a change is noticed."""
    found = {}
    for name, path in files.items():
        with suppress(OSError):
            if stat.S_ISREG((status := path.stat()).st_mode):
                found[name] = status.st_mtime_ns, status.st_size
    return found


def read(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ExperienceError(
                f"{path} is larger than {LARGEST_FILE // 1024} kB, so its rules are not read. Shorten it."
            )
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ExperienceError(f"{path} is not UTF-8, so its rules are not read. Save it as UTF-8.") from None
    except OSError as error:
        raise ExperienceError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from None
