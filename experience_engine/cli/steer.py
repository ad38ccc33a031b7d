"""The commands by which a person changes the memory."""

from __future__ import annotations

import os
from typing import Any

import click

from experience_engine.cli.explaining import explained, print_explained
from experience_engine.cli.lessons import Json, lesson_fields, project_argument, short
from experience_engine.cli.terminal import count, json_option, print_json, say
from experience_engine.cli.trigger_options import TriggerOptions, trigger_options
from experience_engine.ipc.connection import Connection


@click.command()
@click.argument("words", metavar="TEXT...", nargs=-1, required=True)
@click.option("--everywhere", is_flag=True, help="In every project, not only this folder's.")
@trigger_options
@json_option
def remember(words: tuple[str, ...], everywhere: bool, as_json: bool, **when: Any) -> None:
    """Add a rule in your own words. Its trigger is read from them, unless an option gives it."""
    project = "" if everywhere else os.getcwd()
    trigger = TriggerOptions(**when).request()
    _print_rule(Connection().call("remember", text=" ".join(words), project=project, **trigger), as_json)


@click.command()
@click.argument("id")
@click.option("--advice", help="What the agent is told.")
@trigger_options
@json_option
def edit(id: str, advice: str | None, as_json: bool, **when: Any) -> None:
    """Change a lesson's words or trigger."""
    trigger = TriggerOptions(**when).request()
    if advice is None and not trigger:
        raise click.UsageError("Say what to change, with --advice or an option for its trigger: see --help.")
    _print_rule(Connection().call("edit", id=id, advice=advice, **trigger), as_json)


@click.command()
@click.argument("id")
@click.option("--off", is_flag=True, help="Unpin it.")
@json_option
def pin(id: str, off: bool, as_json: bool) -> None:
    """Keep a lesson for good, and let it refuse a call once."""
    _print(Connection().call("pin", id=id, pinned=not off), as_json)


@click.command()
@click.argument("id")
@click.argument("verdict", type=click.Choice(["right", "wrong"], case_sensitive=False))
@json_option
def feedback(id: str, verdict: str, as_json: bool) -> None:
    """Say that a piece of advice was right or wrong. Wrong advice falls silent at once."""
    _print(
        Connection().call("feedback", id=id, verdict="confirmed" if verdict == "right" else "refuted"),
        as_json,
    )


@click.command()
@click.argument("id", required=False)
@click.option("--purge", is_flag=True, help="Erase it for good, from backups too.")
@click.option(
    "--project", metavar="NAME", help="With --purge: erase all that is stored about a project or a folder."
)
def forget(id: str | None, purge: bool, project: str | None) -> None:
    """Stop using a lesson. It is not learned again from the same history."""
    if bool(id) == bool(project) or (project and not purge):
        raise click.UsageError("Give a lesson's id, or --purge --project NAME.")
    if purge:
        erased = Connection().call("purge", id=id or "", project=project_argument(project or ""))
        say(f"Erased {count(erased, 'lesson')}, with the evidence.")
    else:
        name = short(Connection().call("forget", id=id)["id"])
        say(f"Forgot {name}. `experience restore {name}` brings it back.")


@click.command()
@click.argument("id")
def restore(id: str) -> None:
    """Bring back a lesson, or undo a change that `experience evolve --log` lists."""
    found = Connection().call("restore", id=id)
    if "lesson" in found:
        lesson_fields(found["lesson"])
    else:
        say(f"Undid the change ({found['move']['action']}) to: {found['move']['summary']}")


def _print(lesson: Json, as_json: bool) -> None:
    (print_json if as_json else lesson_fields)(lesson)


def _print_rule(lesson: Json, as_json: bool) -> None:
    lesson = explained(lesson)
    if as_json:
        return print_json(lesson)
    print_explained(lesson)
    if not lesson["triggers"]:
        name = short(lesson["id"])
        say(f"To have it enforced, give it a trigger: see `experience edit {name} --help`.", "dim")
    return None
