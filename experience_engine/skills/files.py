"""Skills as the `SKILL.md` folders that hosts load."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import make_id
from experience_engine.core.records import SHORT_ID
from experience_engine.hosts import files
from experience_engine.hosts.base import FileEdit

Result = Literal["written", "unchanged", "edited", "foreign"]

_SEAL = re.compile(r"<!-- Exported by Experience Engine: skill (\w+), seal (\w+)\. -->\n")
_LONGEST_NAME = 64 - 1 - SHORT_ID


def export(skill: Mapping[str, Any], folder: Path) -> tuple[Path, Result]:
    """Replaces only what we wrote for this skill, and only if nobody has changed it since."""
    path = _place(skill, folder)
    before, after = _read(path), _document(skill, path.parent.name)
    if _is_taken(path) and not _is_of(skill, path):
        return path, "foreign"
    if before is not None and before != _sealed(skill["id"], _SEAL.sub("", before)):
        return path, "edited"
    if before == after:
        return path, "unchanged"
    with tempfile.TemporaryDirectory() as backups:  # an export can be made again
        files.apply(FileEdit(path, before, after), Path(backups))
    return path, "written"


def _place(skill: Mapping[str, Any], folder: Path) -> Path:
    """A skill's name changes as cases come in, but it keeps the folder that it first had."""
    if earlier := next((path for path in sorted(folder.glob("*/SKILL.md")) if _is_of(skill, path)), None):
        return earlier
    name = "-".join(re.findall(r"[a-z0-9]+", skill["name"].lower()))[:_LONGEST_NAME].rstrip("-")
    plain = folder / name / "SKILL.md"
    if name and not _is_taken(plain):
        return plain
    return folder / f"{name or 'skill'}-{skill['id'][:SHORT_ID]}" / "SKILL.md"


def _is_taken(path: Path) -> bool:
    return path.parent.is_symlink() or path.parent.exists()


def _is_of(skill: Mapping[str, Any], path: Path) -> bool:
    seal = None if path.is_symlink() or path.parent.is_symlink() else _SEAL.search(_read(path) or "")
    return bool(seal and seal[1] == skill["id"])


def _read(path: Path) -> str | None:
    try:
        return files.read_settings(path)
    except ExperienceError:
        return None  # it is not ours, then


def _document(skill: Mapping[str, Any], name: str) -> str:
    description = json.dumps(f"{skill['name']}. {skill['description']}", ensure_ascii=False)
    note = f"These steps worked in {skill['sessions']} sessions. Fill in what is in angle brackets."
    text = f'---\nname: "{name}"\ndescription: {description}\n---\n\n# {skill["name"]}\n\n{note}\n\n'
    # On loading a skill, a host runs what is in backticks after an exclamation mark.
    return _sealed(skill["id"], re.sub(r"!(?=`)|(?<=```)!", " ! ", f"{text}{skill['content']}\n\n"))


def _sealed(id: str, text: str) -> str:
    return f"{text}<!-- Exported by Experience Engine: skill {id}, seal {make_id(text)}. -->\n"
