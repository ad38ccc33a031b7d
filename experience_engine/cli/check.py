"""`experience check`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from experience_engine.cli.lessons import Json, short, term_fields
from experience_engine.cli.terminal import fields, json_option, print_json, say
from experience_engine.ipc.connection import Connection

_LONGEST_FILE = 200_000


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
@click.option("--file", type=click.Path(dir_okay=False, path_type=Path), help="Check writing this file.")
@click.option("--text", help="With --file: what the edit adds.  [default: the file's content]")
@click.option("--read", is_flag=True, help="With --file: check reading it instead.")
@click.option("--last-message", default="", help="What you last said, for rules that hold unless you ask.")
@json_option
def check(
    command: tuple[str, ...],
    file: Path | None,
    text: str | None,
    read: bool,
    last_message: str,
    as_json: bool,
) -> None:
    """See what an agent would be told about a call in this folder, and why. Records nothing."""
    if bool(command) == bool(file):
        raise click.UsageError("Give either a command, in quotes, or --file.")
    if file and text is None and not read:
        text = file.read_text("utf-8-sig", "replace")[:_LONGEST_FILE] if file.is_file() else ""
        if not text and not as_json:
            say(f"{file} is empty or missing, so only its path is checked. --text gives its content.", "dim")
    found = Connection().call(
        "check",
        folder=os.getcwd(),
        command=command[0] if len(command) == 1 else shlex.join(command),
        path=str(file.absolute()) if file else "",
        text=None if read else text,
        prompt=last_message,
    )
    (print_json if as_json else _print_findings)(found)


def _print_findings(found: Json) -> None:
    if found["paused"]:
        say("Advice is paused. This is what would be said after `experience resume`.", "yellow")
    if not any(match["text"] for match in found["matches"]):
        say("Only steps bear on this call." if found["steps"] else "The agent would be told nothing.")
    for number, match in enumerate(found["matches"]):
        if number or not match["text"]:
            say()
        _print_match(match)
    for note in found["steps"]:
        say()
        say(note["text"], "bold")
        fields([("Rule", f"{note['lesson']['advice']} (id {short(note['lesson']['id'])})")])


def _print_match(match: Json) -> None:
    lesson = match["lesson"]
    if match["text"]:
        say(match["text"], "bold")
    else:
        say(f"Silent: {lesson['advice']} (id {short(lesson['id'])})", "dim")
    force = f"{match['force']}: {match['why']}"
    fields([("When", lesson["when"]), ("Force", force), ("Score", f"{match['score']:.2f}")])
    term_fields(match["terms"])
