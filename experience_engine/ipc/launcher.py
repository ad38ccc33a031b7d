"""How hooks reach the daemon, and how it is started when nobody is at a terminal."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from experience_engine.environment.home import Home
from experience_engine.environment.shipped import shipped
from experience_engine.hosts import HOSTS

_PLACES = (
    *("EXPERIENCE_HOME", "EXP_USER", "EXP_SERVER_PORT", "FASTEMBED_CACHE_PATH", "HOME"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *(variable for host in HOSTS.values() for variable in host.variables),
)


def own_command(*arguments: str) -> list[str]:
    """The flags keep a project's folder and PYTHONPATH from supplying our modules."""
    return [sys.executable, "-E", "-P", "-m", "experience_engine", *arguments]


def places(home: Home) -> dict[str, str]:
    """The variables that say where things are. An agent's environment may have none of them."""
    found = {name: os.environ[name] for name in _PLACES if os.environ.get(name)}
    if "EXPERIENCE_HOME" in found:
        found["EXPERIENCE_HOME"] = str(home.data_folder)
    return found


def hook_command(home: Home, host: str) -> str:
    """It names our own copy of the hook, so it stays the same across upgrades and stays trusted."""
    words = [sys.executable, "-I", "-S", str(home.hook_file), host, str(home.socket)]
    return f"{shlex.join(words)} 2>/dev/null || true"


def write_launcher(home: Home) -> None:
    home.prepare()
    given = places(home)
    unset = [word for name in dict.fromkeys(_PLACES) if name not in given for word in ("-u", name)]
    settings = [f"{name}={value}" for name, value in given.items()]
    command = shlex.join(["env", *unset, *settings, *own_command("serve", "--detached")])
    _replace(home.start_file, f"#!/bin/sh\n# Hooks run this to bring the daemon back.\nexec {command}\n")
    _replace(home.hook_file, shipped("hooks/experience_hook.py").read_text("utf-8"))


def _replace(path: Path, text: str) -> None:
    """A hook may be reading it at this moment."""
    data = os.fsencode(text)
    if not path.exists() or path.read_bytes() != data:
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        draft.write_bytes(data)
        draft.replace(path)
