"""`experience review`."""

from __future__ import annotations

import os
import sys

import click

from experience_engine.cli.lessons import Json, day, project_argument, project_label, short
from experience_engine.cli.terminal import count, fields, heading, json_option, print_json, say
from experience_engine.ipc.connection import Connection

_SHOWN = 20
_ALL = 100_000
_MOST_QUOTED = 3


@click.command()
@click.option("--accept", multiple=True, metavar="ID", help="Make this proposal one of your rules.")
@click.option("--reject", multiple=True, metavar="ID", help="Drop this proposal. It is not made again.")
@click.option("--project", default="", metavar="NAME", help="Only those of this project or folder.")
@click.option("--limit", type=click.IntRange(min=1), help=f"How many to show: {_SHOWN}, or with --json all.")
@json_option
def review(
    accept: tuple[str, ...], reject: tuple[str, ...], project: str, limit: int | None, as_json: bool
) -> None:
    """List the proposed lessons, the most valuable first. In a terminal, walk through them."""
    connection = Connection()
    if accept or reject:
        choices = [*(("accept", id) for id in accept), *(("reject", id) for id in reject)]
        decided = [_decide(connection, choice, id, quietly=as_json) for choice, id in choices]
        if as_json:
            print_json(decided)
        return
    limit = limit or (_ALL if as_json else _SHOWN)
    found = connection.call("proposals", project=project_argument(project), limit=limit, folder=os.getcwd())
    if as_json:
        print_json(found["proposals"])
    elif not found["total"]:
        say("Nothing waits for review.")
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _walk_through(connection, found["proposals"], found["total"])
    else:
        _list(found["proposals"], found["total"])


def _list(proposals: list[Json], total: int) -> None:
    for number, proposal in enumerate(proposals, 1):
        _show(proposal, number, total)
    more = (
        f" {total - len(proposals):,} more wait: raise --limit to see them." if total > len(proposals) else ""
    )
    say(f"\nDecide with `experience review --accept ID` or `--reject ID`.{more}")


def _walk_through(connection: Connection, proposals: list[Json], total: int) -> None:
    for number, proposal in enumerate(proposals, 1):
        _show(proposal, number, total)
        say("[a]ccept, [r]eject, [s]kip or [q]uit?", "bold")
        while (key := click.getchar().lower()) not in ("a", "r", "s", "q", "\r", " "):
            pass
        if key == "q":
            return
        if key in "ar":
            _decide(connection, "accept" if key == "a" else "reject", proposal["id"], quietly=False)
    if total > len(proposals):
        say(f"\n{total - len(proposals):,} more wait. Run `experience review` again to go on.")


def _decide(connection: Connection, choice: str, id: str, quietly: bool) -> Json:
    lesson: Json = connection.call(choice, id=id)
    name = short(lesson["id"])
    if not quietly and choice == "accept":
        say(f"Accepted {name}. `experience edit {name}` changes its words or its trigger.")
    elif not quietly:
        say(f"Rejected {name}. `experience restore {name}` brings it back.")
    return lesson


def _show(proposal: Json, number: int, total: int) -> None:
    heading(f"{number} of {total:,}: {short(proposal['id'])}, in {project_label(proposal['project'])}")
    rows = [
        ("Advice", proposal["advice"]),
        ("When", proposal["when"] or "at the start of each session"),
        ("Waits because", proposal["reason"]),
        *_evidence(proposal),
        ("History", proposal["preview"]),
        *(("", f"{day(call['at'])}  {call['text']}") for call in proposal["calls"][:2]),
    ]
    fields([row for row in rows if row[1]])


def _evidence(proposal: Json) -> list[tuple[str, str]]:
    if proposal["file"]:
        return [("From", proposal["file"])]
    if proposal["sources"]:
        quoted = [("", f'{day(one["at"])}  "{one["words"]}"') for one in proposal["sources"][-_MOST_QUOTED:]]
        return [("You said it", f"in {count(proposal['sessions'], 'session')}"), *quoted]
    return [("Seen", f"{day(one['at'])}  {one['bad']}") for one in proposal["examples"][-_MOST_QUOTED:]]
