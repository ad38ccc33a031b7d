"""Installs the extras that the settings call for."""

from __future__ import annotations

import importlib
import importlib.util
import shlex
import subprocess
from collections.abc import Callable

from experience_engine.core.errors import ExperienceError
from experience_engine.environment.extras import MODULES, install_command
from experience_engine.providers import BRAIN_PRESETS, EMBED_PRESETS
from experience_engine.settings import Settings


def needed_extras(settings: Settings) -> list[str]:
    extras = {EMBED_PRESETS[settings.embed_provider].extra, BRAIN_PRESETS[settings.brain_provider].extra}
    if settings.database_url:
        extras.add("postgres")
    return sorted(extras & MODULES.keys())


def install_missing_extras(settings: Settings, say: Callable[[str], None]) -> None:
    for extra in needed_extras(settings):
        if importlib.util.find_spec(MODULES[extra]):
            continue
        say(f"Installing the `{extra}` extra, which these settings need.")
        command = install_command(extra)
        # From the root folder, so that a `pip.py` in the user's project is not what runs.
        done = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise ExperienceError(
                f"The `{extra}` extra could not be installed:\n{done.stderr.strip()}\n"
                f"Fix that, then run: {shlex.join(command)}"
            )
        importlib.invalidate_caches()
