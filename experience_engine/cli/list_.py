"""`experience list`."""

from __future__ import annotations

from typing import Any

import click

from experience_engine.cli.lessons import Json, day, lesson_table, project_argument, project_label
from experience_engine.cli.terminal import json_option, print_json, say, table
from experience_engine.ipc.connection import Connection

_STATUSES = ("active", "proposed", "silent", "archived", "superseded", "forgotten", "all")
_SCREENFUL = 50


@click.command("list")
@click.option("--project", default="", metavar="NAME", help="Only those that apply in a project or a folder.")
@click.option(
    "--tier", type=click.IntRange(0, 3), help="0 principles, 1 reflexes, 2 lessons, 3 raw mistakes."
)
@click.option(
    "--status", type=click.Choice(_STATUSES, case_sensitive=False), default="active", show_default=True
)
@click.option(
    "--limit", type=click.IntRange(0), help=f"How many; 0 is all.  [default: {_SCREENFUL}, or all as JSON]"
)
@json_option
def list_(project: str, tier: int | None, status: str, limit: int | None, as_json: bool) -> None:
    """List the lessons, the most trusted first."""
    wanted: dict[str, Any] = {
        "project": project_argument(project),
        "limit": (0 if as_json else _SCREENFUL) if limit is None else limit,
    }
    if tier == 3:
        found = Connection().call("mistakes", **wanted)
    else:
        found = Connection().call("list", tier=tier, status=None if status == "all" else status, **wanted)
    shown = found["mistakes" if tier == 3 else "lessons"]
    if as_json:
        print_json(shown)
    elif not shown:
        say(_why_empty(tier, is_narrowed=bool(project) or status not in ("active", "all")))
    elif tier == 3:
        table(("Day", "Project", "Detector", "Call"), map(_mistake_row, shown), lines=2)
    else:
        lesson_table(shown)
    if len(shown) < found["total"] and not as_json:
        say(f"{len(shown)} of {found['total']:,} shown. `--limit 0` shows all.", "dim")


def _why_empty(tier: int | None, *, is_narrowed: bool) -> str:
    if tier == 3:
        return "No raw mistake is kept. They expire after 30 days, and their lessons stay."
    if is_narrowed or tier is not None:
        return "No lesson matches. `experience list --status all` shows every one."
    return "Nothing here yet. `experience setup` learns from your agents; `remember` adds a rule."


def _mistake_row(mistake: Json) -> tuple[str, ...]:
    example = mistake["example"]
    return day(example["at"]), project_label(mistake["project"]), mistake["detector"], example["bad"]
