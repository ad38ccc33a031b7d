"""The `experience` command. A subcommand's module is imported only when that subcommand runs."""

from __future__ import annotations

import os
import sys
from importlib import import_module

import click
from click.shell_completion import CompletionItem

from experience_engine import __version__
from experience_engine.cli.terminal import clean
from experience_engine.core.errors import ExperienceError

SECTIONS = {
    "Set up": [
        ("setup", "setup", "Connect your agents and learn from their history."),
        ("demo", "demo", "Watch the whole loop in a throw-away home."),
        ("doctor", "doctor", "Prove that each link works, or say how to fix it."),
        ("extension", "extension", "Load and pair the browser extension for web chats."),
        ("uninstall", "uninstall", "Remove what setup added."),
        ("completion", "completion", "Print the script for tab completion in your shell."),
    ],
    "Look": [
        ("list", "list_", "List the lessons."),
        ("show", "show", "Show a lesson with its evidence."),
        ("search", "search", "Search lessons, notes, cases and skills."),
        ("check", "check", "See what an agent would be told about a call, and why."),
        ("stats", "stats", "See what the advice has saved, and what it has cost."),
        ("timeline", "show", "See how what is known about a topic has changed."),
        ("graph", "show", "Show the lessons that are linked to one."),
        ("dashboard", "dashboard", "Open the dashboard in a browser."),
    ],
    "Steer": [
        ("review", "review", "Accept or reject the lessons that are proposed."),
        ("remember", "steer", "Add a rule in your own words."),
        ("edit", "steer", "Change a lesson's words or trigger."),
        ("pin", "steer", "Keep a lesson, and let it refuse a call once."),
        ("feedback", "steer", "Say that a piece of advice was right or wrong."),
        ("forget", "steer", "Stop using a lesson, or erase it."),
        ("restore", "steer", "Bring back a lesson, or undo an evolution."),
        ("pause", "pause", "Stop giving advice."),
        ("resume", "pause", "Give advice again."),
    ],
    "Learn": [
        ("learn", "learn", "Learn from transcripts."),
        ("reflect", "reflect", "Have the configured model propose lessons now."),
        ("evolve", "evolve", "Promote, abstract and archive lessons now."),
        ("replay", "replay", "Measure what the engine would have caught in a history."),
        ("skills", "skills", "Review the skills that were learned."),
    ],
    "Exchange": [
        ("rules", "rules", "Read, trust or export the rules that your team commits."),
        ("share", "share", "Print a lesson, without your paths or evidence."),
        ("import", "import_", "Bring in a shared lesson or a whole store."),
        ("export", "export", "Write the store, or one project of it, as JSON Lines."),
        ("mcp", "mcp", "Serve the Model Context Protocol on standard input."),
    ],
    "Daemon": [
        ("start", "daemon", "Start the daemon in the background."),
        ("stop", "daemon", "Stop the daemon, and keep hooks from starting it."),
        ("status", "daemon", "Say whether the daemon runs, and what it is doing."),
        ("serve", "daemon", "Run the daemon in the foreground."),
        ("token", "daemon", "Print the bearer token for the REST API."),
        ("encrypt", "vault", "Encrypt the store."),
        ("decrypt", "vault", "Remove the store's encryption."),
        ("unlock", "vault", "Give the daemon the store's passphrase."),
    ],
}
"""Each command's name, its module in this package, and its line in `--help`."""

COMMANDS = {name: (module, summary) for rows in SECTIONS.values() for name, module, summary in rows}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")).values()
        return next(
            member for member in members if isinstance(member, click.Command) and member.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, rows in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, _, summary in rows])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [CompletionItem(name, help=COMMANDS[name][1]) for name in names] + options


@click.group("experience", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def experience() -> None:
    """Stops coding agents from repeating their mistakes. Begin with `experience setup`."""


def main() -> None:
    """The one boundary at which a failure becomes a message and an exit code."""
    if os.name == "nt":
        sys.exit("Error: Experience Engine needs Unix sockets and a POSIX shell. On Windows, run it in WSL.")
    try:
        experience(prog_name="experience")
    except ExperienceError as error:
        sys.exit(f"Error: {clean(str(error))}")
    except OSError as error:
        from experience_engine.environment.faults import explain

        sys.exit(f"Error: {clean(explain(error))}")
    except Exception as error:
        from experience_engine.environment.faults import bug_report

        sys.exit(f"{bug_report(error)}\nThis is a bug in Experience Engine. Please report the lines above.")
