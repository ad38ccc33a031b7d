"""`experience stats`."""

from __future__ import annotations

import click

from experience_engine.cli.terminal import count, figures, heading, json_option, print_json, say
from experience_engine.ipc.connection import Connection

_VERDICTS = ("saves", "assists", "confirmed", "false_alarms", "ignored")


@click.command()
@click.option("--since", default="7d", show_default=True, help="A period such as 12h, 7d, 4w, or all.")
@json_option
def stats(since: str, as_json: bool) -> None:
    """See what the advice has saved, and what it has cost."""
    found = Connection().call("stats", since=since)
    if as_json:
        return print_json(found)
    say("Since the beginning" if since.lower() == "all" else f"In the last {since}", "bold")
    each = f"{1000 * found['seconds'] / found['hooks']:.0f} ms a hook" if found["hooks"] else ""
    figures(
        [
            ("Saves", found["saves"], "stopped in time, and the fix or the owed step worked"),
            ("Assists", found["assists"], "it failed, and the agent went straight to the fix"),
            ("Came true", found["confirmed"], "the call ran, and the advice proved right"),
            ("False alarms", found["false_alarms"], "the advice was wrong"),
            ("Ignored", found["ignored"], "not followed, and nobody objected"),
            (
                "No verdict",
                found["advice"] - sum(found[name] for name in _VERDICTS),
                "not settled by what followed",
            ),
            (
                "Advice given",
                found["advice"],
                f"in {count(found['calls'], 'call')}, with {count(found['refusals'], 'refusal')}",
            ),
            ("Mistakes seen", found["mistakes"], ""),
            ("Tokens injected", found["tokens"], "estimated"),
            ("Time added", f"{found['seconds']:.1f} s", each),
        ]
    )
    heading("Active now")
    tiers = (("T0 principles", "principles"), ("T1 reflexes", "reflexes"), ("T2 lessons", "lessons"))
    figures((label, found[name], "") for label, name in tiers)
    if brain := found["brain"]:
        heading("Language model")
        figures(
            [
                ("Calls today", brain["calls_today"], f"of at most {brain['daily_cap']:,} (brain_daily_cap)"),
                ("Tokens today", brain["tokens_today"], f"of at most {brain['daily_tokens']:,}, estimated"),
                ("Waiting", brain["waiting"], "episodes, drafts and skills that it has not seen"),
                ("Accepted", brain["accepted"], "proposals that the verifier admitted"),
                ("Unchanged", brain["unchanged"], "answers that found nothing to change"),
                ("Rejected", brain["rejected"], "proposals or answers that failed a check"),
            ]
        )
    return None
