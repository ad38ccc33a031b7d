"""The `reflect` skill, with which a user has their own agent work through past sessions."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from experience_engine.hosts.base import Environment, FileEdit, Host
from experience_engine.hosts.files import planned, read_settings
from experience_engine.reflection.requests import instructions

_OURS = "<!-- Installed by Experience Engine."
_NAMES = ("reflect", "experience-reflect")
"""The second is for a user who has a `reflect` skill of their own."""


def plan_install(host: Host, env: Environment) -> list[FileEdit]:
    found = _found(host, env)
    ours = [path for path, text in found.items() if text and _OURS in text]
    free = [path for path in found if not path.parent.exists()]
    for path in (ours or free)[:1]:
        text = instructions("skill").replace("name: reflect", f"name: {path.parent.name}", 1)
        return planned(path, found[path], f"{text}\n")
    return []


def plan_removal(host: Host, env: Environment) -> list[FileEdit]:
    return [FileEdit(path, text, None) for path, text in _found(host, env).items() if text and _OURS in text]


def remove_folders(removed: list[FileEdit]) -> None:
    for edit in removed:
        with suppress(OSError):  # it holds something that is not ours
            edit.path.parent.rmdir()
            edit.path.parent.parent.rmdir()


def _found(host: Host, env: Environment) -> dict[Path, str | None]:
    paths = (host.skill_folder(env) / name / "SKILL.md" for name in _NAMES)
    return {path: read_settings(path) for path in paths}
