"""`experience reflect`."""

from __future__ import annotations

import click

from experience_engine.cli.lessons import Json, project_argument, project_label
from experience_engine.cli.terminal import clean, count, heading, json_option, print_json, say
from experience_engine.ipc.connection import Connection


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and its size. Send nothing.")
@click.option("--project", default="", metavar="NAME", help="Only this project or folder.")
@json_option
def reflect(dry_run: bool, project: str, as_json: bool) -> None:
    """Have the configured model read what has happened since it last did, and propose lessons."""
    connection, project = Connection(), project_argument(project)
    if dry_run:
        requests = connection.call("preview_requests", project=project)
        return print_json(requests) if as_json else _show(requests)
    total: Json = {"requests": 0, "changes": [], "rejected": 0}
    while (done := connection.call("reflect", project=project))["requests"]:
        total = {name: so_far + done[name] for name, so_far in total.items()}
        for change in () if as_json else done["changes"]:
            say(change)
    if as_json:
        return print_json(total | {"stopped": done["stopped"]})
    if total["requests"]:
        made = f"{count(total['requests'], 'request')} made {count(len(total['changes']), 'change')}"
        say(f"{made}. The verifier turned down {count(total['rejected'], 'proposal')}.", "bold")
    return say(done["stopped"] or "Nothing more waits for the model.")


def _show(requests: list[Json]) -> None:
    for number, request in enumerate(requests, 1):
        heading(f"Request {number} of {len(requests)}, for {project_label(request['project'])}")
        click.echo(clean(request["prompt"]))
    if not requests:
        say("Nothing would be sent.")
        return
    size = sum(len(request["prompt"].encode()) for request in requests)
    tokens = sum(request["tokens"] for request in requests)
    heading(
        f"{count(len(requests), 'request')}, {size / 1000:,.0f} kB, about {tokens:,} tokens. None was sent."
    )
    say("Later requests will also list what earlier ones teach, and each may get a second try.")
