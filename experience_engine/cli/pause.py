"""Switches advice off and on."""

from __future__ import annotations

import click

from experience_engine.cli.terminal import say
from experience_engine.environment.home import find_home


@click.command()
def pause() -> None:
    """Stop giving advice. Learning goes on."""
    home = find_home()
    home.prepare()
    home.paused_file.touch()
    say("Advice is paused, and learning goes on. Run `experience resume` to hear it again.")


@click.command()
def resume() -> None:
    """Give advice again."""
    find_home().paused_file.unlink(missing_ok=True)
    say("Advice is on.")
