"""Remembers each set of folders that an agent was connected in, such as a second `CLAUDE_CONFIG_DIR`."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import Home
from experience_engine.hosts import HOSTS
from experience_engine.hosts.base import Environment, Host
from experience_engine.hosts.files import BOM, apply, planned, read_settings

_Recorded = dict[str, list[dict[str, str]]]
"""For each host's name, the variables of each of its profiles."""


@dataclass(frozen=True, slots=True)
class Profile:
    host: Host
    variables: dict[str, str]
    """Those of the host's variables that are set for it. The usual profile has none."""

    @property
    def env(self) -> Environment:
        others = {name: value for name, value in os.environ.items() if name not in self.host.variables}
        return others | self.variables

    @property
    def setup_command(self) -> str:
        settings = (f"{name}={shlex.quote(value)}" for name, value in self.variables.items())
        return " ".join([*settings, "experience", "setup", "--agent", self.host.name])


def current_profile(host: Host) -> Profile:
    """The one that this process's environment selects."""
    given = {name: value for name in host.variables if (value := os.environ.get(name))}
    return Profile(host, {name: os.path.abspath(v) if os.path.isdir(v) else v for name, v in given.items()})


def profiles_of(host: Host, home: Home) -> list[Profile]:
    """The host's connected profiles or, if it has none, the current one."""
    return _connected(host, home) or [current_profile(host)]


def every_profile(host: Host, home: Home) -> list[Profile]:
    """All that may hold something of ours, whatever state their settings are in."""
    found = _recorded_profiles(host, home)
    # Release 1 recorded none.
    for profile in (Profile(host, {}), current_profile(host)):
        if profile not in found:
            found.append(profile)
    return found


def history_folders(names: Iterable[str], home: Home) -> list[Path]:
    """Where these hosts keep their transcripts, in every profile."""
    profiles = (profile for name in names for profile in profiles_of(HOSTS[name], home))
    return list(dict.fromkeys(path for one in profiles for path in one.host.transcript_folders(one.env)))


def record_profiles(hosts: Iterable[Host], home: Home) -> bool:
    """Saves the profiles that these hosts are connected in now. Returns whether any is new."""
    before = _recorded(home)
    after = before | {host.name: [one.variables for one in _connected(host, home)] for host in hosts}
    if after != before:
        for edit in planned(_file(home), read_settings(_file(home)), json.dumps(after, indent=2)):
            apply(edit, home.settings_backups)
    return after != before


def forget_profiles(home: Home) -> None:
    _file(home).unlink(missing_ok=True)


def _connected(host: Host, home: Home) -> list[Profile]:
    recorded = _recorded_profiles(host, home)
    return [one for one in every_profile(host, home) if one in recorded or _has_our_hooks(one, home)]


def _recorded_profiles(host: Host, home: Home) -> list[Profile]:
    """Leaves out a profile whose folders have been deleted."""
    recorded = _recorded(home).get(host.name, [])
    return [Profile(host, one) for one in recorded if not one or any(map(os.path.exists, one.values()))]


def _has_our_hooks(profile: Profile, home: Home) -> bool:
    try:
        return str(home.hook_file) in shlex.split(profile.host.installed_command(profile.env) or "")
    except (ExperienceError, ValueError):
        return False


def _recorded(home: Home) -> _Recorded:
    try:
        return TypeAdapter(_Recorded).validate_json((read_settings(_file(home)) or "{}").removeprefix(BOM))
    except ValidationError:
        raise ExperienceError(
            f"{_file(home)} is damaged. Delete it, and run `experience setup` for each profile."
        ) from None


def _file(home: Home) -> Path:
    return home.folder / "profiles.json"
