"""`experience replay`."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import click

from experience_engine.advice.ledger import Kind
from experience_engine.cli.histories import transcripts
from experience_engine.cli.lessons import day
from experience_engine.cli.terminal import (
    count,
    figures,
    heading,
    json_option,
    print_json,
    progress,
    say,
    table,
)
from experience_engine.environment.home import find_home
from experience_engine.providers import make_brain
from experience_engine.providers.base import Brain
from experience_engine.replay import Replay, Report, from_files
from experience_engine.settings import Settings, load_settings

_WARNING_FIELDS = ("call_id", "lesson_id", "detector", "from_earlier_session", "text")
_ROWS = 8


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--project", default="", metavar="NAME", help="Treat the whole history as one project.")
@click.option("--jsonl", is_flag=True, help="Print one object for each warning given before a call.")
@click.option("--trace", is_flag=True, help="Print one object for each session, lesson and piece of advice.")
@click.option("--model", is_flag=True, help="Send the history to the configured model as it is replayed.")
@json_option
def replay(
    paths: tuple[Path, ...], project: str, jsonl: bool, trace: bool, model: bool, as_json: bool
) -> None:
    """Measure what the engine would have caught in a history. Your store and settings are not touched."""
    if trace and (jsonl or as_json):
        raise click.UsageError("Give only one of --trace, --jsonl and --json.")
    settings = load_settings(find_home().config_file)
    brain = _configured_model(settings) if model else None
    history = from_files(transcripts(paths, settings))
    run = Replay(
        settings,
        project=project,
        trace=(lambda line: click.echo(json.dumps(line))) if trace else None,
        brain=brain,
    )
    with closing(run.engine), progress("Replaying") as show:
        for given in run.run(history):
            show(run.transcripts_begun, len(history))
            if jsonl and given.kind is Kind.WARNING:
                click.echo(json.dumps({name: getattr(given, name) for name in _WARNING_FIELDS}))
    if as_json and not jsonl:
        print_json(asdict(run.report))
    elif not jsonl and not trace:
        _describe(run.report)


def _configured_model(settings: Settings) -> Brain:
    if brain := make_brain(settings):
        return brain
    raise click.UsageError("--model needs a language model. Choose one with `experience setup`.")


def _describe(report: Report) -> None:
    say(
        f"{count(report.sessions, 'session')}, {count(report.calls, 'call')}, "
        f"{count(report.failures, 'failure')} (counting those behind a pipe)",
        "bold",
    )
    figures(
        [
            ("Repeats caught", report.caught, "failed after a warning from an earlier session"),
            ("Wrong warnings", report.wrong, "the call went well"),
            ("Reminders", report.reminders, "of something that you had asked for"),
            ("Sent back", report.sent_back, "turns that owed a step"),
            ("Known fixes", report.fixes, "failures that were given one"),
            ("Solved before", report.fixed_before, f"failures; {report.fixed_before_helped:,} were told how"),
            ("Loops noticed", report.loops, ""),
            ("Offers", report.offers, f"of a note, skill or case, in {count(report.prompts, 'prompt')}"),
        ]
    )
    if report.growth:
        heading("Active memory")
        days = report.growth[:: -(len(report.growth) // _ROWS + 1)][::-1]
        rows = ((day(one.at), f"{one.mistakes:,}", one.lessons, one.principles) for one in days)
        table(("Day", "Mistakes so far", "Lessons", "Principles"), rows)
