"""`experience share`."""

from __future__ import annotations

import click

from experience_engine.cli.terminal import print_json
from experience_engine.ipc.connection import Connection


@click.command()
@click.argument("id")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def share(id: str) -> None:
    """Print a lesson as JSON, without your paths or evidence. `experience import` reads it."""
    print_json(Connection().call("share", id=id))
