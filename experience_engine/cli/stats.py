"""`experience stats`."""

from __future__ import annotations

import click

from experience_engine.cli.terminal import count, fields, heading, json_option, print_json, say
from experience_engine.connection import Connection


@click.command()
@click.option("--since", default="7d", show_default=True, help="A period such as 12h, 7d, 4w, or all.")
@json_option
def stats(since: str, as_json: bool) -> None:
    """See what the advice has saved, and what it has cost."""
    it = Connection().call("stats", since=since)
    if as_json:
        return print_json(it)
    say("Since the beginning" if since.lower() == "all" else f"In the last {since}", "bold")
    each = f", {1000 * it['seconds'] / it['hooks']:.0f} ms a hook" if it["hooks"] else ""
    fields(
        [
            (
                "Advice given",
                f"{count(it['advice'], 'time')} in {count(it['calls'], 'call')}, "
                f"{count(it['refusals'], 'refusal')}",
            ),
            ("Saves", f"{it['saves']:,} (stopped before it ran, and the fix worked)"),
            ("Assists", f"{it['assists']:,} (it failed, and the agent went straight to the fix)"),
            ("Came true", f"{it['confirmed']:,}"),
            ("False alarms", f"{it['false_alarms']:,}"),
            ("Ignored", f"{it['ignored']:,}"),
            ("Mistakes seen", f"{it['mistakes']:,}"),
            ("Tokens injected", f"about {it['tokens']:,}"),
            ("Time added", f"{it['seconds']:.1f} s{each}"),
        ]
    )
    heading("Active now")
    fields(
        [("T0 principles", it["principles"]), ("T1 reflexes", it["reflexes"]), ("T2 lessons", it["lessons"])]
    )
    return None
