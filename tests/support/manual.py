"""Writes docs/commands.md from the commands themselves: python -m tests.support.manual"""

import click

from experience_engine.cli import SECTIONS, experience
from tests.support.isolation import REPOSITORY

PAGE = REPOSITORY / "docs" / "commands.md"


def _help(command, name, parent):
    context = click.Context(command, parent, name, terminal_width=100, max_content_width=100)
    yield f"### {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _help(subcommand, child, context)


def commands_page():
    root = click.Context(experience, info_name="experience")
    parts = ["# Commands\n\nThis page is generated from `--help`.\n"]
    for title, rows in SECTIONS.items():
        parts.append(f"## {title}\n")
        for name, _, _ in rows:
            parts += _help(experience.get_command(root, name), name, root)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(commands_page(), "utf-8")
