"""`experience search`."""

from __future__ import annotations

import click

from experience_engine.cli.lessons import project_label, short
from experience_engine.cli.terminal import clean, json_option, print_json, say, table
from experience_engine.ipc.connection import Connection

_CATEGORIES = ("semantic", "episodic", "user_profile")


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--category",
    type=click.Choice(_CATEGORIES, case_sensitive=False),
    help="semantic: lessons and skills. episodic: mistakes and cases. user_profile: your notes.",
)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@json_option
def search(query: tuple[str, ...], category: str | None, limit: int, as_json: bool) -> None:
    """Search lessons, notes, cases and skills, by words and by meaning."""
    found = Connection().call("search", query=" ".join(query), category=category, limit=limit)
    if found["trouble"]:
        click.echo(f"Searched by words alone. {clean(found['trouble'])}", err=True)
    if as_json:
        print_json(found["hits"])
    elif found["hits"]:
        rows = (
            (
                short(hit["id"]),
                hit["kind"],
                project_label(hit["project"]),
                _gist(hit["kind"], hit["title"], hit["text"]),
            )
            for hit in found["hits"]
        )
        table(("ID", "Kind", "Project", "Text"), rows)
    else:
        say("Nothing matches.")


def _gist(kind: str, title: str, text: str) -> str:
    return text if kind in ("lesson", "principle", "note") else title
