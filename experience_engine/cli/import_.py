"""`experience import`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import click

from experience_engine.cli.lessons import short
from experience_engine.cli.terminal import count, json_option, print_json, say
from experience_engine.core.errors import ExperienceError
from experience_engine.ipc.connection import Connection

Json = dict[str, Any]

_LARGEST_FILE = 512 * 2**20
_MOST_LISTED = 10


@click.command("import")
@click.argument("path", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--from-node", is_flag=True, help="PATH is the Node engine's folder.  [default: ~/.experience]")
@json_option
def import_(path: Path | None, from_node: bool, as_json: bool) -> None:
    """Bring in what `share` or `export` wrote, from PATH or with - from standard input.

    Nothing that is already in the store is lost, and a second run changes nothing.
    """
    connection = Connection()
    if from_node:
        folder = (path or Path.home() / ".experience").absolute()
        found, report = connection.call("import_node", folder=str(folder)), _report_node
    elif principle := _principle_in(text := _read(path)):
        found, report = connection.request("POST", "/api/principles/import", principle), _report_principle
    else:
        found, report = connection.call("import_store", text=text), _report_store
    (print_json if as_json else report)(found)


def _read(path: Path | None) -> str:
    if path is None and sys.stdin.isatty():
        raise click.UsageError("Give a file, or --from-node.")
    if path and path.is_dir():
        raise ExperienceError(f"{path} is a folder. If it is the Node engine's, add --from-node.")
    with click.open_file(path or "-", "rb") as stream:
        data: bytes = stream.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise ExperienceError("That is over the limit of 512 MiB. Split it, with the header on each part.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise ExperienceError(f"{path or 'The input'} is not Unicode text. Save it as UTF-8.") from None


def _principle_in(text: str) -> Json | None:
    """Reads what `share` wrote, or the REST API's whole reply. None for anything else."""
    try:
        found = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines
            return None
        cause = f"it is not JSON ({error})" if text.strip() else "it is empty"
        raise ExperienceError(
            f"Nothing was imported: {cause}. Give just what `experience share` or `export` wrote."
        ) from None
    except (ValueError, RecursionError):
        return None
    found = found.get("shared", found) if isinstance(found, dict) else None
    return found if isinstance(found, dict) and found.keys() & {"principle", "solution"} else None


def _report_principle(found: Json) -> None:
    id, status = short(found["imported"]["id"]), found["imported"]["status"]
    say(f"Imported {id}: {found['imported']['principle']}")
    if status == "active":
        say("It advises in every project. It can refuse a call only once it has been confirmed here.")
    elif status == "proposed":
        say("It would fire on much of your work, so it waits in `experience review`.", "yellow")
    else:
        why = "is silent, as it fires on calls that went well here" if status == "silent" else f"was {status}"
        say(f"It {why}. `experience restore {id}` lets it speak.", "yellow")


def _report_store(found: Json) -> None:
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in found["added"].items())
    say(f"Imported {count(sum(found['added'].values()), 'record')}{kinds and f' ({kinds})'}.{_known(found)}")
    if found["left_out"]:
        say(f"Left out by `exclude` or `team_projects`: {', '.join(sorted(found['left_out']))}", "yellow")


def _report_node(found: Json) -> None:
    principles, reflexes, lessons = found["added"]
    say(
        f"Imported {count(principles, 'principle')}, {count(reflexes, 'reflex', 'reflexes')}, "
        f"{count(lessons, 'lesson')} and {count(found['edges'], 'edge')} from {found['folder']}."
        + _known(found)
    )
    if found["silent"]:
        ids = ", ".join(map(short, found["silent"]))
        say(
            f"Silent, for naming a web address or a way around a guard: {ids}. "
            "Read each with `experience show`; `experience restore` lets it speak.",
            "yellow",
        )
    if found["left_out"]:
        say(f"Left out by `exclude` or `team_projects`: {count(found['left_out'], 'lesson')}.", "yellow")
    for fault in found["unreadable"][:_MOST_LISTED]:
        say(f"Skipped: {fault}.", "yellow")
    if (more := len(found["unreadable"]) - _MOST_LISTED) > 0:
        say(f"Skipped {more:,} more. --json lists them.", "yellow")


def _known(found: Json) -> str:
    return f" Already here: {found['known']:,}." if found["known"] else ""
