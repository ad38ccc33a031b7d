"""The login service, which has the daemon learning and evolving before any agent has started it."""

from __future__ import annotations

import os
import plistlib
import sys
from pathlib import Path

from experience_engine.environment.home import Home
from experience_engine.environment.shipped import shipped
from experience_engine.hosts.base import FileEdit
from experience_engine.hosts.files import chosen_path, planned, read_settings


def plan_service(home: Home, wanted: bool) -> list[FileEdit]:
    path = _path(home)
    return planned(path, read_settings(path), _text(home) if wanted else None)


def enable(home: Home) -> None:
    """Links the unit as `systemctl --user enable` would, which also works with no session bus."""
    link = _path(home).parent / "default.target.wants" / _path(home).name
    if sys.platform == "darwin":
        return
    link.unlink(missing_ok=True)
    if _path(home).exists():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(_path(home))


def _name(home: Home) -> str:
    return (
        "experience-engine" if home.user == "default" else f"experience-engine-{home.user.replace('@', '_')}"
    )


def _path(home: Home) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{_name(home)}.plist"
    config = chosen_path(os.environ, "XDG_CONFIG_HOME", Path.home() / ".config")
    return config / "systemd" / "user" / f"{_name(home)}.service"


def _text(home: Home) -> str:
    start = str(home.start_file)
    if sys.platform == "darwin":
        agent = plistlib.loads(shipped("config/experience-engine.plist").read_bytes())
        return plistlib.dumps(agent | {"Label": _name(home), "ProgramArguments": ["/bin/sh", start]}).decode()
    escaped = start.translate({ord("\\"): "\\\\", ord('"'): '\\"', ord("%"): "%%", ord("$"): "$$", 10: "\\n"})
    return shipped("config/experience-engine.service").read_text("utf-8").replace("@START@", f'"{escaped}"')
