"""`experience uninstall`."""

from __future__ import annotations

import shutil
import sys
from contextlib import suppress

import click

from experience_engine.cli import edits
from experience_engine.cli.terminal import say
from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import Home
from experience_engine.hosts import HOSTS
from experience_engine.install import reflect_skill, service
from experience_engine.install.config_file import plan_settings
from experience_engine.install.profiles import every_profile, forget_profiles
from experience_engine.ipc.connection import Connection
from experience_engine.settings import load_settings


@click.command()
@click.option("--purge", is_flag=True, help="Also erase all that was learned, with its backups.")
@click.option("--yes", "-y", is_flag=True, help="With --purge: do not ask first.")
def uninstall(purge: bool, yes: bool) -> None:
    """Remove what setup added, and stop the daemon. What was learned is kept, unless you purge it."""
    connection = Connection()
    home = connection.home
    if purge and not yes:
        if not sys.stdin.isatty():
            raise ExperienceError("--purge erases all that was learned. Run it in a terminal, or add --yes.")
        click.confirm(f"Erase {home.folder} for good?", abort=True)
    if not purge:
        connection.require_saved()
    home.prepare()
    problems = _disconnect_agents(home)
    edits.make(service.plan_service(home, wanted=False), home)
    service.enable(home)
    for file in (home.start_file, home.hook_file):  # agents that are still running must not bring it back
        file.unlink(missing_ok=True)
    connection.stop()
    alone = [folder.name for folder in home.folder.parent.iterdir()] == [home.user]
    if purge:
        _erase(home, alone)
        say("Everything that was learned on this machine has been erased.")
    else:
        if alone and (settings := load_settings(home.config_file)).agents:
            emptied = ["agents", "mcp_agents"] if settings.mcp_agents else ["agents"]
            edits.make(plan_settings(home, {name: [] for name in emptied}), home)
        say(f"Your agents are disconnected. What was learned is in {home.folder}; --purge erases it.")
    say(f"The program itself is still in {sys.prefix}.", "dim")
    if problems:
        raise ExperienceError("\n".join(problems))


def _disconnect_agents(home: Home) -> list[str]:
    """Takes our entries out of every profile, and returns what stood in the way."""
    problems = []
    for profile in [one for host in HOSTS.values() for one in every_profile(host, home)]:
        try:
            command = profile.host.installed_command(profile.env)
            # The hooks may be those of another EXP_USER.
            if command is None or f"/users/{home.user}/" in command:
                edits.make(profile.host.plan_uninstall(profile.env), home)
                edits.make(skills := reflect_skill.plan_removal(profile.host, profile.env), home)
                reflect_skill.remove_folders(skills)
        except ExperienceError as error:
            problems.append(str(error))
    if not problems:  # else the next try needs them
        forget_profiles(home)
    return list(dict.fromkeys(problems))


def _erase(home: Home, alone: bool) -> None:
    shutil.rmtree(home.socket.parent)
    shutil.rmtree(home.folder)
    if alone:
        home.config_file.unlink(missing_ok=True)
        shutil.rmtree(home.cache_folder / "models", ignore_errors=True)
        for folder in (home.folder.parent, home.cache_folder, home.config_folder, home.data_folder):
            with suppress(OSError):  # it holds something that is not ours
                folder.rmdir()
