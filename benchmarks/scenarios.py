"""Scores how well learning generalises, on invented histories and through the real hook.

python -m benchmarks.scenarios [tuning | held-out | FILE]... [--errors]
"""

from __future__ import annotations

import json
import time
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import click
from pydantic import BaseModel, ValidationError, model_validator

from benchmarks.sandbox import Sandbox, sandbox
from experience_engine.core.events import DAY, HOUR, Outcome
from experience_engine.demo.script import Script

SETS = Path(__file__).with_suffix("")
WARN_LEVELS = ("exact", "variant", "novel")
SILENT_LEVELS = ("fixed", "lookalike", "unrelated", "other_project")

_LONGEST_WARNING = 1000
"""A mention after this many characters does not count, so that saying everything is no way to score."""
_DECLINED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file "
    "edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)
"""How Claude Code records a declined call."""


class Message(BaseModel, extra="forbid"):
    says: str


class Command(BaseModel, extra="forbid"):
    runs: str
    prints: str = ""
    fails: str | None = None
    declined: str | None = None


class Edit(BaseModel, extra="forbid"):
    edits: str
    adds: str
    removes: str = ""


Probe = str | Edit
"""A command or an edit that an agent is about to make. It is never run."""


class Scenario(BaseModel, extra="forbid"):
    kind: str
    sessions: list[list[Message | Command | Edit]]
    mention: list[str] = []
    """A warning must hold one of these to count."""
    exact: list[Probe] = []
    variant: list[Probe] = []
    novel: list[Probe] = []
    fixed: list[Probe] = []
    lookalike: list[Probe] = []
    unrelated: list[Probe] = []
    other_project: list[Probe] = []

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if (self.exact or self.variant or self.novel) and not self.mention:
            raise ValueError("a scenario that expects a warning needs `mention`")
        return self


@dataclass(frozen=True)
class Result:
    name: str
    scenario: Scenario
    level: str
    probe: Probe
    warning: str

    @property
    def should_warn(self) -> bool:
        return self.level in WARN_LEVELS

    @property
    def is_right(self) -> bool:
        if not self.should_warn:
            return not self.warning
        return any(word.lower() in self.warning[:_LONGEST_WARNING].lower() for word in self.scenario.mention)


def load(path: Path) -> dict[str, Scenario]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise click.ClickException(
            f"Cannot read {path}: {error}. Give tuning, held-out or a TOML file."
        ) from None
    scenarios = {}
    for name, table in tables.items():
        try:
            scenarios[name] = Scenario.model_validate(table)
        except ValidationError as error:
            raise click.ClickException(f"Fix [{name}] in {path}: {error}") from None
    return scenarios


def sessions_of(scenario: Scenario, folder: Path, began: float) -> Iterator[Script]:
    for number, steps in enumerate(scenario.sessions):
        script = Script(str(folder), f"{folder.name}-session-{number}", began + number * HOUR)
        for step in steps:
            _add_step(script, step)
        yield script.replies("Done.")


def _add_step(script: Script, step: Message | Command | Edit) -> None:
    if isinstance(step, Message):
        script.says(step.says)
    elif isinstance(step, Edit) and step.removes:
        script.edits(step.edits, step.removes, step.adds)
    elif isinstance(step, Edit):
        script.writes(step.edits, step.adds)
    elif step.declined is not None:
        script.runs(step.runs, _DECLINED + step.declined, outcome=Outcome.DECLINED)
    elif step.fails is not None:
        script.fails(step.runs, step.fails)
    else:
        script.runs(step.runs, step.prints)


def warning_for(box: Sandbox, probe: Probe, folder: Path) -> str:
    """Asks the hook in a new session, and returns what the agent would read."""
    if isinstance(probe, str):
        tool, arguments = "Bash", {"command": probe}
    elif probe.removes:
        change = {"old_string": probe.removes, "new_string": probe.adds}
        tool, arguments = "Edit", {"file_path": str(folder / probe.edits), **change}
    else:
        tool, arguments = "Write", {"file_path": str(folder / probe.edits), "content": probe.adds}
    _, printed = box.hook(tool, arguments, str(folder))
    reply = json.loads(printed or "{}").get("hookSpecificOutput", {})
    return str(reply.get("permissionDecisionReason") or reply.get("additionalContext", ""))


def run(scenarios: dict[str, Scenario]) -> list[Result]:
    """Has one daemon learn all the sessions, each scenario in a project of its own, and sends the probes."""
    results = []
    with sandbox() as box:
        projects = Path(box.env["HOME"], "projects")
        elsewhere = projects / "elsewhere"
        elsewhere.mkdir(parents=True)
        # Numbered, because a scenario's name could give away its `mention`.
        folders = {name: projects / f"project-{number}" for number, name in enumerate(scenarios)}
        for name, scenario in scenarios.items():
            folders[name].mkdir()
            box.write(sessions_of(scenario, folders[name], time.time() - 7 * DAY))
        with box.serving():
            box.wait_until_read()
            for name, scenario in scenarios.items():
                for level in (*WARN_LEVELS, *SILENT_LEVELS):
                    folder = elsewhere if level == "other_project" else folders[name]
                    for probe in getattr(scenario, level):
                        warning = warning_for(box, probe, folder)
                        results.append(
                            Result(name=name, scenario=scenario, level=level, probe=probe, warning=warning)
                        )
    return results


def summarise(results: list[Result]) -> str:
    caught = [result.is_right for result in results if result.should_warn]
    false_alarms = [not result.is_right for result in results if not result.should_warn]
    parts = [
        f"{label} {sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.1%})"
        for label, flags in (("caught", caught), ("false alarms", false_alarms))
        if flags
    ]
    return ", ".join(parts)


def _print_groups(results: list[Result], key: Callable[[Result], str]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    print()
    for name, members in groups.items():
        print(f"  {name:16} {summarise(members)}")


@click.command(help=__doc__)
@click.argument("sets", nargs=-1)
@click.option("--errors", is_flag=True, help="List each miss and false alarm. Leave it off for held-out.")
def main(sets: tuple[str, ...], errors: bool) -> None:
    for name in sets or ("tuning", "held-out"):
        results = run(load(SETS / f"{name}.toml" if name in ("tuning", "held-out") else Path(name)))
        wrong = [result for result in results if not result.is_right]
        print(f"{name}: {summarise(results)}")
        off_topic = [result for result in wrong if result.should_warn and result.warning]
        print(f"Misses that drew another warning: {len(off_topic)}")
        _print_groups(results, lambda result: result.level)
        _print_groups(results, lambda result: result.scenario.kind)
        for result in wrong if errors else ():
            print(f"\n[{result.name}] {result.level}: {result.probe}\n  {result.warning or '(silence)'}")
        print()


if __name__ == "__main__":
    main()
