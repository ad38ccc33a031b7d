"""`experience dashboard`."""

from __future__ import annotations

import os
import sys
import webbrowser

import click

from experience_engine.cli.terminal import json_option, print_json, say
from experience_engine.ipc.connection import Connection

open_option = click.option("--no-open", is_flag=True, help="Only print the link.")


@click.command()
@open_option
@json_option
def dashboard(no_open: bool, as_json: bool) -> None:
    """Open the dashboard in a browser, already signed in."""
    link = Connection().call("dashboard")
    if as_json:
        print_json(link)
    else:
        offer(link["url"], opens=not no_open)


def offer(url: str, *, opens: bool) -> None:
    say("This link signs you in. It works once, within five minutes.")
    click.echo(url)  # never wrapped, so that it can be clicked and copied
    # With no screen, `webbrowser` would spend the link on a text browser, which cannot run the page.
    if opens and (
        sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    ):
        webbrowser.open(url)
