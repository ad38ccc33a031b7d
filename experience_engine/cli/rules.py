"""`experience rules`."""

from __future__ import annotations

import os
import sys

import click

from experience_engine.cli.lessons import Json, short
from experience_engine.cli.terminal import count, fields, json_option, print_json, say
from experience_engine.core.errors import ExperienceError
from experience_engine.ipc.connection import Connection

_STATES = {
    "active": "in force",
    "proposed": "waits for your trust",
    "forgotten": "you rejected it",
    "silent": "off for you, because it was found wrong",
    "archived": "put aside",
    "superseded": "replaced by a later rule",
}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """Show the rules that this project's team has committed in .agents/experience.toml."""
    if context.invoked_subcommand:
        return
    found = Connection().call("team_rules", folder=os.getcwd())
    (print_json if as_json else _print_file)(found)
    if found["fault"]:
        raise ExperienceError(f"{found['fault']} Until then, the last good rules stay.")


@rules.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every active lesson of this project.")
@json_option
def export(ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Write lessons to the file, for you to commit. With no ID, those that you wrote, accepted or pinned."""
    if ids and everything:
        raise click.UsageError("Give ids or --all, not both.")
    found = Connection().call("export_rules", folder=os.getcwd(), ids=ids, everything=everything)
    if as_json:
        print_json(found)
        return
    fields((short(rule["id"]), rule["advice"]) for rule in found["written"])
    for reason in found["skipped"]:
        say(f"Skipped: {reason}", "yellow")
    file = os.path.relpath(found["file"])
    if found["written"]:
        say(f"Wrote {count(len(found['written']), 'rule')} to {file}. Read it, then commit it.")
    elif found["unchanged"]:
        say(f"{file} is up to date.")
    elif not found["skipped"]:
        say(
            "This project has no rule of yours yet. Add one with `experience remember`, or give ids or --all."
        )


@rules.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def trust(ids: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Let the file's rules speak: all that wait, or those given. A rule that changes needs trust again."""
    connection = Connection()
    found = connection.call("team_rules", folder=os.getcwd())
    if found["fault"]:
        raise ExperienceError(found["fault"])
    waiting = [rule for rule in found["rules"] if rule["status"] == "proposed"]
    chosen = [_named(waiting, id) for id in ids] or [rule for rule in waiting if not rule["objection"]]
    if not as_json:
        _show_first(chosen, asks=not yes and sys.stdin.isatty())
    trusted = connection.call("trust_rules", versions={rule["id"]: rule["version"] for rule in chosen})
    if as_json:
        print_json(trusted)
    else:
        _print_trusted(len(trusted), [rule for rule in waiting if rule not in chosen])
        _print_left_out(found)


def _show_first(chosen: list[Json], *, asks: bool) -> None:
    for rule in chosen:
        _print_rule(rule, with_state=False)
    if chosen and asks:
        click.confirm(f"Trust {count(len(chosen), 'rule')}?", abort=True)


def _named(waiting: list[Json], id: str) -> Json:
    found = [rule for rule in waiting if rule["id"].startswith(id.lower())]
    if len(found) != 1:
        raise ExperienceError(f"{id!r} is not the id of one rule that waits. `experience rules` lists them.")
    return found[0]


def _print_trusted(trusted: int, still_waiting: list[Json]) -> None:
    if trusted:
        say(f"Trusted {count(trusted, 'rule')}. `experience forget ID` turns one off for you alone.")
    elif not still_waiting:
        say("No rule waits for your trust.")
    for rule in still_waiting:
        if rule["objection"]:
            name = short(rule["id"])
            say(
                f"{name} still waits: it {rule['objection']}. Read it, then give its id to trust it.",
                "yellow",
            )


def _print_file(found: Json) -> None:
    for rule in found["rules"]:
        _print_rule(rule, with_state=True)
    _print_left_out(found)
    file = os.path.relpath(found["file"])
    if waiting := sum(rule["status"] == "proposed" for rule in found["rules"]):
        say(f"Silent until you run `experience rules trust`: {count(waiting, 'rule')} of {file}.")
    elif not (found["rules"] or found["left_out"] or found["fault"]):
        say(f"This project has no rules in {file}. `experience rules export` writes yours there.")


def _print_rule(rule: Json, *, with_state: bool) -> None:
    fields(
        [
            (short(rule["id"]), rule["advice"]),
            *(("Or when" if later else "When", text) for later, text in enumerate(rule["conditions"])),
            ("Here", _STATES.get(rule["status"], rule["status"]) if with_state else ""),
            ("Changed", _change(rule)),
            ("Caution", rule["review_reason"].partition("; ")[2]),
        ]
    )
    say()


def _change(rule: Json) -> str:
    if not (words := rule.get("in_file")):
        return ""
    theirs = "has another trigger" if words == rule["advice"] else f'says "{words}"'
    return f"only for you, until `experience rules export {short(rule['id'])}`. The file {theirs}"


def _print_left_out(found: Json) -> None:
    for rule in found["left_out"]:
        say(f"The rule on line {rule['line']} is left out: {rule['reason']}.", "yellow")
