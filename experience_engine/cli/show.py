"""The commands that look at one lesson, or one topic."""

from __future__ import annotations

import click

from experience_engine.cli.explaining import explained, print_explained
from experience_engine.cli.lessons import Json, day, link_table, short, standing, term_fields
from experience_engine.cli.terminal import fields, heading, json_option, print_json, say, table
from experience_engine.ipc.connection import Connection


@click.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show what a lesson does, with its score, its evidence and its links."""
    lesson = explained(Connection().call("show", id=id))
    if as_json:
        return print_json(lesson)
    print_explained(lesson)
    heading(f"Score {lesson['score']:.2f}")
    term_fields(lesson["terms"])
    if lesson["sources"]:
        heading("You said")
        fields((day(source["at"]), source["words"]) for source in lesson["sources"])
    for seen in lesson["examples"]:
        heading(f"Seen on {day(seen['at'])}")
        labels = {"File": "path", "Mistake": "bad", "Fix": "good", "Reason": "reason"}
        fields((label, seen[key]) for label, key in labels.items())
    if lesson["evidence"]:
        heading("Evidence")
        rows = ((day(piece["at"]), piece["verdict"], piece["session"]) for piece in lesson["evidence"])
        table(("Day", "Verdict", "Session"), rows)
    if lesson["given"]:
        heading("Given")
        table(("Day", "As", "Outcome", "Call"), map(_given_row, lesson["given"]))
    if lesson["links"]:
        heading("Links")
        link_table(lesson["links"])
    return None


def _given_row(entry: Json) -> tuple[str, str, str, str]:
    call = entry["call"]
    if entry["found"]:
        call += f". The check found something: {entry['found']}"
    elif entry["step"] and entry["verdict"] == "save":
        call += ". The step was taken, and found nothing wrong."
    return day(entry["at"]), entry["kind"], entry["verdict"] or "-", call


@click.command()
@click.argument("id")
@json_option
def graph(id: str, as_json: bool) -> None:
    """Show the lessons that are linked to one."""
    links = Connection().call("show", id=id)["links"]
    if as_json:
        print_json(links)
    elif links:
        link_table(links)
    else:
        say("No lesson is linked to this one.")


@click.command()
@click.argument("topic", nargs=-1, required=True)
@json_option
def timeline(topic: tuple[str, ...], as_json: bool) -> None:
    """See how what is known about a topic has changed, the latest first."""
    lessons = Connection().call("timeline", topic=" ".join(topic))
    if as_json:
        print_json(lessons)
    elif lessons:
        rows = (
            (day(lesson["created_at"]), short(lesson["id"]), standing(lesson), lesson["advice"])
            for lesson in lessons
        )
        table(("Learned", "ID", "Tier", "Advice"), rows)
    else:
        say("No lesson is about that. `experience search` casts a wider net.")
