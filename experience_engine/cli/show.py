"""The commands that look at one lesson, or one topic."""

from __future__ import annotations

import click

from experience_engine.cli.lessons import day, lesson_fields, link_table, short, standing, term_fields
from experience_engine.cli.terminal import fields, heading, json_option, print_json, say, table
from experience_engine.connection import Connection


@click.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a lesson with its score, its evidence and its links."""
    lesson = Connection().call("show", id=id)
    if as_json:
        return print_json(lesson)
    lesson_fields(lesson)
    heading(f"Score {lesson['score']:.2f}")
    term_fields(lesson["terms"])
    for it in lesson["examples"]:
        heading(f"Seen on {day(it['at'])}")
        fields([("File", it["path"]), ("Mistake", it["bad"]), ("Fix", it["good"]), ("Reason", it["reason"])])
    if lesson["evidence"]:
        heading("Evidence")
        table(
            ("Day", "Verdict", "Session"),
            ((day(it["at"]), it["verdict"], it["session"]) for it in lesson["evidence"]),
        )
    if lesson["given"]:
        heading("Given")
        rows = ((day(it["at"]), it["kind"], it["verdict"] or "-", it["call"]) for it in lesson["given"])
        table(("Day", "As", "Outcome", "Call"), rows)
    if lesson["links"]:
        heading("Links")
        link_table(lesson["links"])
    return None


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
        rows = ((day(it["created_at"]), short(it["id"]), standing(it), it["advice"]) for it in lessons)
        table(("Learned", "ID", "Tier", "Advice"), rows)
    else:
        say("No lesson is about that. `experience search` casts a wider net.")
