"""`experience doctor`."""

from __future__ import annotations

import sys
from dataclasses import asdict

import click

from experience_engine.cli.terminal import json_option, print_json, say, table
from experience_engine.environment.home import find_home
from experience_engine.install.checks import checks


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Prove that each link works, or say how to fix it. Exits with 1 if one is broken."""
    found = list(checks(find_home()))
    broken = any(check.result == "fail" for check in found)
    if as_json:
        print_json(list(map(asdict, found)))
    else:
        rows = ((check.result.replace("fail", "FAIL"), check.name, check.detail) for check in found)
        table(("Result", "Link", "Detail"), rows)
        if broken:
            say("Something is broken.", "red")
        elif any(check.result == "warn" for check in found):
            say("Nothing is broken, but see the warnings.", "yellow")
        else:
            say("Advice is reaching your agents.", "green")
    sys.exit(broken)
