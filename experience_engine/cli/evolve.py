"""`experience evolve`."""

from __future__ import annotations

import click

from experience_engine.cli.lessons import day, short
from experience_engine.cli.terminal import json_option, print_json, say, table
from experience_engine.ipc.connection import Connection


@click.command()
@click.option("--dry-run", is_flag=True, help="Show each change and its reason, and make none.")
@click.option("--log", is_flag=True, help="Show the changes that earlier runs made.")
@json_option
def evolve(dry_run: bool, log: bool, as_json: bool) -> None:
    """Promote, abstract, demote and archive lessons now. The daemon does this weekly by itself."""
    moves = Connection().call("log") if log else Connection().call("evolve", dry_run=dry_run)
    if as_json:
        print_json([{name: value for name, value in move.items() if name != "before"} for move in moves])
    elif not moves:
        say("No evolution has changed anything yet." if log else "Nothing needs to change.")
    else:
        rows = [
            (
                short(move["id"]),
                day(move["at"]),
                "undone" if move["undone"] else move["action"],
                f"{move['reason']}: {move['summary']}",
            )
            for move in moves
        ]
        first = 2 if dry_run and not log else 0
        table(
            ("Change", "Day", "Action", "Reason and lesson")[first:], (row[first:] for row in rows), lines=3
        )
        say("Nothing was changed." if first else "`experience restore CHANGE` undoes one.", "dim")
