"""`experience skills`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from experience_engine.cli.lessons import Json, day, project_argument, project_label, short
from experience_engine.cli.terminal import count, fields, heading, json_option, print_json, say, table
from experience_engine.core.errors import ExperienceError
from experience_engine.core.host_names import HOST_NAMES
from experience_engine.ipc.connection import Connection

_LATEST_CASES = 10
_NONE_YET = "No skills yet. One appears when the same kind of task has gone well three times."
_RESULTS = {
    "written": "Wrote {}",
    "unchanged": "Up to date: {}",
    "edited": "Left alone, because it was edited: {}. Delete its folder to export it again.",
    "foreign": "Left alone, because it is not ours: {}. Export to another folder with --to.",
}


@click.group(invoke_without_command=True)
@click.pass_context
def skills(context: click.Context) -> None:
    """Review the skills that were learned, and export them for your agents to load."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@skills.command("list")
@click.option("--project", default="", metavar="NAME", help="Only those of a project, folder or namespace.")
@json_option
def list_(project: str, as_json: bool) -> None:
    """List the skills. Only validated ones reach agents."""
    found = Connection().call("skills", project=project_argument(project))
    if as_json:
        print_json(found)
    elif found:
        rows = (
            (
                short(skill["id"]),
                skill["standing"],
                skill["sessions"],
                project_label(skill["project"]),
                skill["name"],
            )
            for skill in found
        )
        table(("ID", "Standing", "Sessions", "Project", "Skill"), rows, lines=2)
    else:
        say(_NONE_YET)


@skills.command()
@click.argument("id")
@json_option
def show(id: str, as_json: bool) -> None:
    """Show a skill with the cases behind it, or one case."""
    found = Connection().call("skill", id=id)
    (print_json if as_json else _print_skill if found["kind"] == "skill" else _print_case)(found)


@skills.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--project", default=".", metavar="NAME", help="Whose skills.  [default: this folder's]")
@click.option(
    "--agent", "agents", multiple=True, type=click.Choice(HOST_NAMES), help="[default: those set up]"
)
@click.option(
    "--to", type=click.Path(file_okay=False, path_type=Path), help="Write into this folder instead."
)
@json_option
def export(
    ids: tuple[str, ...], project: str, agents: tuple[str, ...], to: Path | None, as_json: bool
) -> None:
    """Write validated skills as SKILL.md folders, where agents load them in this checkout.

    A file that you wrote or edited is never replaced.
    """
    from experience_engine.skills import files

    if to and agents:
        raise click.UsageError("Give --to or --agent, not both.")
    chosen, done = _chosen(ids, project), []
    for folder in [to.absolute()] if to else _folders(agents) if chosen else []:
        for skill in chosen:
            path, result = files.export(skill, folder)
            done.append({"id": skill["id"], "path": str(path), "result": result})
    if as_json:
        return print_json(done)
    for entry in done:
        say(_RESULTS[entry["result"]].format(entry["path"]))
    if not done:
        say("This project has no validated skill. `experience skills list` shows those of all projects.")
    return None


@skills.command()
@click.argument("id")
def forget(id: str) -> None:
    """Delete a skill. Its cases stay, but do not yield it again."""
    skill = Connection().call("forget_skill", id=id)
    say(f'Deleted "{skill["name"]}". A file that you exported from it stays until you remove it.')


def _chosen(ids: tuple[str, ...], project: str) -> list[Json]:
    if not ids:
        found = Connection().call("skills", project=project_argument(project))
        return [skill for skill in found if skill["standing"] == "validated"]
    found = [Connection().call("skill", id=id) for id in ids]
    for skill in found:
        if skill.get("standing") != "validated":
            raise ExperienceError(
                f"{short(skill['id'])} is not a validated skill. `experience skills list` shows which are."
            )
    return found


def _folders(agents: tuple[str, ...]) -> list[Path]:
    from experience_engine.core.events import Session
    from experience_engine.environment.home import find_home
    from experience_engine.hosts import HOSTS
    from experience_engine.hosts.projects import find_project
    from experience_engine.settings import load_settings

    if not (names := agents or load_settings(find_home(os.environ).config_file).agents):
        raise ExperienceError("No agent is set up. Name one with --agent, or a folder with --to.")
    root = Path(find_project(Session("", "", os.getcwd())).root)
    return list(dict.fromkeys(HOSTS[name].skill_folder(os.environ, root) for name in names))


def _print_skill(skill: Json) -> None:
    proof = f"worked in {count(skill['sessions'], 'session')}, confidence {skill['confidence']:.2f}"
    fields(
        [
            ("Skill", f"{short(skill['id'])}, {skill['standing']}: {proof}"),
            ("Name", skill["name"]),
            ("When", skill["description"]),
            ("Project", skill["project"]),
        ]
    )
    heading("Steps")
    for number, step in enumerate(skill["steps"], 1):
        say(f"  {number}. {step}")
    if skill["pitfalls"]:
        heading("Pitfalls")
    for pitfall in skill["pitfalls"]:
        say(f"  - {pitfall}")
    cases = skill["drawn_from"][::-1]
    heading(f"Based on {count(len(cases), 'case')}{', the latest below' * (len(cases) > _LATEST_CASES)}")
    rows = ((short(case["id"]), day(case["at"]), f"{case['quality']:.2f}", case["intent"]) for case in cases)
    table(("ID", "Day", "Quality", "Task"), list(rows)[:_LATEST_CASES], lines=2)


def _print_case(case: Json) -> None:
    fields(
        [
            ("Case", f"{short(case['id'])}, of {day(case['at'])}"),
            ("Task", case["intent"]),
            ("Project", case["project"]),
            ("Quality", f"{case['quality']:.2f}: {'; '.join(case['evidence'])}"),
            ("Insight", case["insight"]),
        ]
    )
    heading("Approach")
    say(case["approach"])
