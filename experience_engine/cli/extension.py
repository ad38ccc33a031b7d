"""`experience extension`."""

from __future__ import annotations

import os
from typing import Any

import click

from experience_engine.cli.terminal import ago, count, heading, json_option, print_json, say, table
from experience_engine.environment.shipped import shipped
from experience_engine.ipc.connection import Connection


@click.command()
@click.option("--revoke", metavar="ID", help="End a browser's pairing. `all` ends every one.")
@json_option
def extension(revoke: str | None, as_json: bool) -> None:
    """Load and pair the browser extension for the ChatGPT, Claude and Gemini web chats."""
    if revoke is None:
        reply = Connection().call("invite_browser", folder=os.getcwd())
        reply["folder"] = str(shipped("extension"))
    else:
        reply = Connection().call("revoke_browser", id=revoke.strip().lower())
    if as_json:
        print_json(reply)
    elif revoke is None:
        _print_instructions(reply)
    else:
        say(f"Revoked {count(len(reply['revoked']), 'browser')}.")


def _print_instructions(reply: dict[str, Any]) -> None:
    say("1. Open chrome://extensions, and switch on Developer mode.")
    say('2. Click "Load unpacked", and choose this folder:')
    click.echo(f"\n     {reply['folder']}\n")  # never wrapped, so that it can be copied
    say("3. Click the extension's icon, and enter this code. It works once, within ten minutes.")
    click.secho(f"\n     {reply['code']}\n", bold=True)
    say("4. Reload any chat that is already open.")
    if reply["browsers"]:
        heading("Paired already")
        rows = ((browser["id"], ago(browser["paired_at"]), browser["name"]) for browser in reply["browsers"])
        table(("ID", "Paired", "Browser"), rows)
        say("`experience extension --revoke ID` ends a pairing.", "dim")
