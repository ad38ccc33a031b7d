"""The commands that start, stop and describe the daemon."""

from __future__ import annotations

import fcntl
import os
import sys
import time
from typing import TYPE_CHECKING

import click

from experience_engine.cli.terminal import ago, count, fields, json_option, print_json, say
from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import Home, find_home
from experience_engine.ipc.connection import Connection

if TYPE_CHECKING:
    from experience_engine.server.daemon import Daemon


@click.command()
def start() -> None:
    """Start the daemon in the background. Hooks and other commands also start it when they need it."""
    status = Connection().start()
    say(f"The daemon is running (pid {status['pid']}).")
    for trouble in status["troubles"].values():
        say(trouble, "yellow")


@click.command()
@click.option("--force", is_flag=True, help="Stop even if a change of yours could not be saved.")
def stop(force: bool) -> None:
    """Stop the daemon. Hooks leave it stopped until a command starts it again."""
    connection = Connection()
    if not force:
        connection.require_saved()
    if connection.home.folder.exists():
        connection.home.prepare()
        connection.home.stopped_file.touch()
    say("The daemon has stopped." if connection.stop() else "The daemon was not running.")


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the daemon runs, and what it is doing. Exits with 3 if it does not run."""
    found = Connection().status()
    if as_json:
        print_json({"running": bool(found), **(found or {})})
    elif not found:
        say("The daemon is not running. Run `experience start`.")
    else:
        backlog = found.get("backlog", {"done": 0, "found": 0})
        reading = f"{backlog['done']:,} of {count(backlog['found'], 'transcript')}"
        fields(
            [
                ("Daemon", f"running, pid {found['pid']}, version {found['version']}"),
                (
                    "Advice",
                    "paused; run `experience resume`"
                    if found["paused"]
                    else "on"
                    if found["open"]
                    else "off",
                ),
                ("Agents", ", ".join(found["agents"]) or "none; run `experience setup`"),
                ("Reading", reading if backlog["done"] < backlog["found"] else ""),
                ("Last hook", ago(max(found["last_hook"].values())) if found["last_hook"] else ""),
                ("Lessons", f"{found['lessons']:,}, silent ones included" if "lessons" in found else None),
                ("Evolved", ago(found.get("last_evolution", 0))),
                (
                    "Skipped",
                    (found.get("skipped_lines") and count(found["skipped_lines"], "broken line")) or "",
                ),
                ("Store", f"{found.get('store', '')}{' (encrypted)' if found.get('encrypted') else ''}"),
                ("REST API", f"http://127.0.0.1:{found['port']}"),
                ("Log", found["log"]),
                *(("Trouble", trouble) for trouble in found["troubles"].values()),
            ]
        )
    sys.exit(0 if found else 3)


@click.command()
@click.option("--no-auth", is_flag=True, help="Let any local program use the REST API without the token.")
@click.option("--detached", is_flag=True, hidden=True)
def serve(no_auth: bool, detached: bool) -> None:
    """Run the daemon in the foreground."""
    home = find_home()
    os.umask(0o077)
    if not _take_lock(home):
        if detached:
            return
        raise ExperienceError("The daemon is already running. Run `experience stop` first.")
    home.stopped_file.unlink(missing_ok=True)
    os.chdir("/")

    def ready(daemon: Daemon) -> None:
        if detached:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            return
        say(f"Serving on http://127.0.0.1:{daemon.port}{', with no token needed' if no_auth else ''}.")
        for trouble in daemon.troubles.values():
            say(trouble, "yellow")

    # Imported only now, so that the losers of a race to start cost next to nothing.
    from experience_engine.server import serving

    serving.serve(home, needs_token=not no_auth, detached=detached, ready=ready)


@click.command()
def token() -> None:
    """Print the bearer token for the REST API."""
    click.echo(find_home().token())


def _take_lock(home: Home) -> bool:
    """Held until the process ends, however it ends."""
    home.prepare()
    descriptor = os.open(home.lock_file, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(5):  # a command that only asks who holds the lock has it for an instant
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            os.pwrite(descriptor, b"%10d" % os.getpid(), 0)
            return True
    return False
