"""Tries each link between an agent and the store, for `doctor`."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from experience_engine.core.errors import ExperienceError
from experience_engine.environment.faults import explain
from experience_engine.environment.home import Home
from experience_engine.hosts import HOSTS, transcripts_under
from experience_engine.install.pattern_checks import check_patterns
from experience_engine.install.profiles import Profile, profiles_of
from experience_engine.ipc.connection import Connection
from experience_engine.settings import Settings, load_settings

_LOW_DISK = 50 * 2**20
_HARMLESS = ("port", "embedder", "watcher", "settings", "brain")
"""Troubles in spite of which advice is given."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    result: Literal["ok", "warn", "fail"]
    detail: str


def checks(home: Home) -> Iterator[Check]:
    """Tries every link. The list ends early if one fails that all the others need."""
    connection, name = Connection(home), "Home"
    try:
        yield _folder(home)
        name = "Settings"
        settings = load_settings(home.config_file)
        yield Check(name, "ok", str(home.config_file) if home.config_file.exists() else "the defaults")
        name = "Daemon"
        before, status = connection.status(), connection.start()
    except (ExperienceError, OSError) as error:
        yield Check(name, "fail", explain(error))
        return
    if before and before["version"] != status["version"]:
        yield Check(
            name, "warn", f"It was version {before['version']}, older than this package, so it was restarted."
        )
    yield from _daemon(status)
    yield from _agents(settings, connection)
    yield from (Check(*found) for found in check_patterns(settings, home))
    if status["open"]:
        yield _embedder(settings, connection)


def _folder(home: Home) -> Check:
    home.prepare()
    probe = home.folder / ".probe"
    probe.write_bytes(bytes(4096))
    probe.unlink()
    if (free := shutil.disk_usage(home.folder).free) < _LOW_DISK:
        return Check("Home", "warn", f"The disk of {home.folder} has {free >> 20} MB left. Free some space.")
    return Check("Home", "ok", str(home.folder))


def _daemon(status: dict[str, Any]) -> Iterator[Check]:
    yield Check("Daemon", "ok", f"pid {status['pid']}, version {status['version']}, port {status['port']}")
    if status["paused"]:
        yield Check("Advice", "warn", "It is paused. Run `experience resume`.")
    if "store" not in status["troubles"]:
        encrypted = ", encrypted" if status["encrypted"] else ""
        yield Check("Store", "ok", f"{status['lessons']:,} lessons, silent ones included{encrypted}")
    for part, trouble in status["troubles"].items():
        if part != "embedder":
            yield Check(part.capitalize(), "warn" if part in _HARMLESS else "fail", trouble)


def _embedder(settings: Settings, connection: Connection) -> Check:
    if trouble := connection.call("probe_embedder")["trouble"]:
        return Check("Embedder", "warn", f"{trouble} Triggers still work, and search goes by words.")
    return Check("Embedder", "ok", settings.embed_provider)


def _agents(settings: Settings, connection: Connection) -> Iterator[Check]:
    if not settings.agents:
        yield Check("Agents", "fail", "None is connected. Run `experience setup`.")
    for host in (HOSTS[name] for name in settings.agents):
        profiles = profiles_of(host, connection.home)
        for profile in profiles:
            places = ", ".join(profile.variables.values())
            name = f"{host.title} in {places}" if places and len(profiles) > 1 else host.title
            try:
                yield from _profile(name, profile, connection)
            except ExperienceError as error:
                yield Check(name, "fail", str(error))


def _profile(name: str, profile: Profile, connection: Connection) -> Iterator[Check]:
    """Raises `ExperienceError` at the first link that is broken."""
    host, env, remedy = profile.host, profile.env, f"Run `{profile.setup_command}`."
    command = host.installed_command(env)
    if command is None:
        raise ExperienceError(f"Its settings have no hook of ours. {remedy}")
    for word in shlex.split(command)[:4]:
        if word.startswith("/") and not os.path.exists(word):
            raise ExperienceError(f"Its hook needs {word}, which is gone. {remedy}")
    began = time.monotonic()
    if not _reaches_daemon(command, connection):
        raise ExperienceError(f"Its hook does not reach this daemon. {remedy}")
    milliseconds = 1000 * (time.monotonic() - began)
    folders = host.transcript_folders(env)
    found = sum(1 for folder in folders for _ in transcripts_under(folder))
    history = f"transcripts: {found:,}" if folders else "its history is not read"
    yield Check(name, "ok", f"its hook answers in {milliseconds:.0f} ms; {history}")
    if host.plan_install(env, command):
        yield Check(name, "warn", f"Some of our hooks are missing or out of date. {remedy}")
    for step in host.steps_left(env):
        yield Check(name, "warn", step)


def _reaches_daemon(command: str, connection: Connection) -> bool:
    """Runs the hook with an event of no host, which the daemon echoes and does not record."""
    probe = json.dumps({"experience_probe": connection.pid()}, separators=(",", ":"))
    done = subprocess.run(command, shell=True, input=probe, capture_output=True, text=True, check=False)
    return done.stdout == probe
