"""Reads and changes a host's settings files without ever losing what they held."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts.base import Environment, FileEdit

LARGEST_SETTINGS = 32 * 2**20
BOM = "\ufeff"


def user_home(env: Environment) -> Path:
    return Path(env.get("HOME") or Path.home())


def chosen_path(env: Environment, variable: str, usual: Path) -> Path:
    return Path(env[variable]).absolute() if env.get(variable) else usual


def is_present(env: Environment, program: str, folder: Path) -> bool:
    """Whether a host is here. An editor's extension keeps the same folder and puts nothing on the path."""
    return folder.is_dir() or shutil.which(program, path=env.get("PATH", "")) is not None


def left_alone(path: Path, problem: str) -> ExperienceError:
    return ExperienceError(f"{path} was left alone: {problem}. Correct that and run the command again.")


def read_settings(path: Path) -> str | None:
    """The text with its own line endings and byte order mark. None if there is no such file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise left_alone(path, "it is not a regular file")
        if status.st_size > LARGEST_SETTINGS:
            raise left_alone(path, f"it is larger than {LARGEST_SETTINGS >> 20} MB")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise left_alone(path, "it is not saved as UTF-8") from error
    except OSError as error:
        raise left_alone(path, f"it cannot be read ({error.strerror})") from error


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def planned(path: Path, before: str | None, after: str | None) -> list[FileEdit]:
    return [] if before == after else [FileEdit(path, before, after)]


def apply(edit: FileEdit, backups: Path) -> Path | None:
    """Makes the change, and returns where the old content is kept, if there was any."""
    target = Path(os.path.realpath(edit.path))
    try:
        _check_unchanged(edit)
        if edit.before is not None and not os.access(target, os.W_OK):
            raise left_alone(edit.path, "it is read-only")
        backup = None if edit.before is None else _back_up(edit.path, edit.before, backups)
        if edit.after is None:
            target.unlink(missing_ok=True)
        else:
            _replace(target, edit, edit.after)
    except OSError as error:
        place = error.filename or target
        raise left_alone(edit.path, f"{place} cannot be written ({error.strerror})") from error
    return backup


def _check_unchanged(edit: FileEdit) -> None:
    if read_settings(edit.path) != edit.before:
        raise ExperienceError(f"{edit.path} has just changed, so it was left alone. Run the command again.")


def _back_up(path: Path, text: str, backups: Path) -> Path:
    backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    prefix = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-"
    return _private_file(backups, prefix, f"-{path.parent.name.lstrip('.')}-{path.name}", text)


def _replace(target: Path, edit: FileEdit, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _private_file(target.parent, f".{target.name}.", ".tmp", text)
    try:
        if edit.before is not None:
            status = target.stat()
            if status.st_uid != draft.stat().st_uid:
                os.chown(draft, status.st_uid, status.st_gid)
            draft.chmod(stat.S_IMODE(status.st_mode))
        _check_unchanged(edit)  # a running host writes these files too
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _private_file(folder: Path, prefix: str, suffix: str, text: str) -> Path:
    descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        os.unlink(name)
        raise
    return Path(name)
