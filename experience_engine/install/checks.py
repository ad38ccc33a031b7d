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

from experience_engine.connection import Connection
from experience_engine.core.errors import ExperienceError
from experience_engine.faults import explain
from experience_engine.home import Home
from experience_engine.hosts import HOSTS, transcripts_under
from experience_engine.hosts.base import Host
from experience_engine.settings import load_settings

_LOW_DISK = 50 * 2**20
_HARMLESS = ("port", "embedder", "watcher", "settings", "brain")
"""Troubles in spite of which advice is given."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    result: Literal["ok", "warn", "fail"]
    detail: str


def checks(home: Home) -> Iterator[Check]:
    """A link that everything else hangs on ends the list when it fails."""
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
    if not settings.agents:
        yield Check("Agents", "fail", "None is connected. Run `experience setup`.")
    for agent in settings.agents:
        try:
            yield from _agent(HOSTS[agent], connection)
        except ExperienceError as error:
            yield Check(HOSTS[agent].title, "fail", str(error))
    if status["open"]:
        trouble = connection.call("probe_embedder")["trouble"]
        detail = (
            f"{trouble} Triggers still work, and search goes by words."
            if trouble
            else settings.embed_provider
        )
        yield Check("Embedder", "warn" if trouble else "ok", detail)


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
        yield Check(
            "Store",
            "ok",
            f"{status['lessons']:,} lessons, silent ones included{', encrypted' * status['encrypted']}",
        )
    for part, trouble in status["troubles"].items():
        if part != "embedder":
            yield Check(part.capitalize(), "warn" if part in _HARMLESS else "fail", trouble)


def _agent(host: Host, connection: Connection) -> Iterator[Check]:
    command = host.installed_command(os.environ)
    if command is None:
        yield Check(
            host.title,
            "fail",
            f"Its settings have no hook of ours. Run `experience setup --agent {host.name}`.",
        )
        return
    if gone := [word for word in shlex.split(command)[:4] if word[:1] == "/" and not os.path.exists(word)]:
        yield Check(
            host.title, "fail", f"Its hook needs {gone[0]}, which is gone. Run `experience setup` again."
        )
        return
    # An event of no host, so that nothing is recorded; the daemon echoes it.
    probe, began = json.dumps({"experience_probe": connection.pid()}, separators=(",", ":")), time.monotonic()
    echo = subprocess.run(
        command, shell=True, input=probe, capture_output=True, text=True, check=False
    ).stdout
    took = time.monotonic() - began
    if echo != probe:
        yield Check(host.title, "fail", "Its hook does not reach this daemon. Run `experience setup` again.")
        return
    found = sum(1 for folder in host.transcript_folders(os.environ) for _ in transcripts_under(folder))
    yield Check(host.title, "ok", f"its hook answers in {1000 * took:.0f} ms; transcripts: {found:,}")
    if host.plan_install(os.environ, command):
        yield Check(
            host.title, "warn", "Some of our hooks are missing or out of date. Run `experience setup`."
        )
    for step in host.steps_left(os.environ):
        yield Check(host.title, "warn", step)
