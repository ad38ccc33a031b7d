"""A trigger as the fields of a form, and back. Every field is text; a list has one entry on each line."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from experience_engine.core.errors import ExperienceError
from experience_engine.core.triggers import (
    CodeTrigger,
    CommandTrigger,
    PathTrigger,
    StepTrigger,
    ToolTrigger,
    Trigger,
)
from experience_engine.learning.plain_bans import command_trigger

Values = Mapping[str, str]
"""A form's fields by name. `kind` is a key of `KINDS`."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    example: str = ""
    type: Literal["text", "list", "check", "choice"] = "list"
    is_advanced: bool = False
    choices: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Kind:
    label: str
    trigger: type[Any]
    fields: tuple[Field, ...]
    needs_one_of: tuple[str, ...]
    if_empty: str


_UNLESS_ASKED = Field("unless_asked", "Unless your last message asks for", "commit")
_RARELY_ASKED = replace(_UNLESS_ASKED, example="", is_advanced=True)
_FILES = Field("files", "In these files", "*.py")
_PLACES = (
    Field("unless", "Except on a line with", is_advanced=True),
    Field("not_in", "Except in these folders", "vendor", is_advanced=True),
    _RARELY_ASKED,
    Field("in_tests", "In tests too", type="check", is_advanced=True),
)
_ACCESSES = (
    ("edit", "Edits or creates it"),
    ("change", "Changes what is already in it"),
    ("read", "Reads it"),
    ("read whole", "Reads all of it at once"),
    ("any", "Does anything with it"),
)

KINDS = {
    "command": Kind(
        label="The agent runs a command",
        trigger=CommandTrigger,
        fields=(
            Field("line", "Command", "git push --force", "text"),
            Field("without", "Only if it lacks", "--dry-run"),
            Field("holding", "Only if its quoted text holds", "Co-Authored-By"),
            _UNLESS_ASKED,
            Field("having", "Other conditions", "*.sln, CI=, via:uv run, in:packages/ui", is_advanced=True),
            Field("unless", "Except with", is_advanced=True),
            Field("missing_path", "Only while this path is missing", type="text", is_advanced=True),
        ),
        needs_one_of=("line", "having", "holding"),
        if_empty="Give the command. With none, the rule would fire on every command.",
    ),
    "step": Kind(
        label="The agent has skipped a step",
        trigger=StepTrigger,
        fields=(
            Field("after_edit", "After it edits", "*.go, or empty for any file"),
            Field("needs", "This command must pass", "make lint", "text"),
            Field("needs_edit", "This file must be edited too", "CHANGELOG.md", "text"),
            Field("before", "Before it runs", "git commit, or empty for the end of the turn", "text"),
            Field("unless", "Edits that do not count", "*.md", is_advanced=True),
            _RARELY_ASKED,
        ),
        needs_one_of=("after_edit", "needs", "needs_edit", "before"),
        if_empty="Say what is owed, or after which edits.",
    ),
    "code": Kind(
        label="An edit adds code",
        trigger=CodeTrigger,
        fields=(
            Field("all_of", "Code on one line", "requests.get"),
            Field("absent", "Only if this is not nearby", "timeout"),
            _FILES,
            Field("any_of", "With one of these on the line", is_advanced=True),
            Field("near", "With all of these nearby", is_advanced=True),
            *_PLACES,
            Field("unindented", "Only at the top level of a file", type="check", is_advanced=True),
            Field("any_number", "A number stands for any number", type="check", is_advanced=True),
        ),
        needs_one_of=("all_of", "any_of"),
        if_empty="Give the code to look for.",
    ),
    "text": Kind(
        label="An edit adds text, in prose or comments too",
        trigger=CodeTrigger,
        fields=(Field("text", "Text", "TODO"), _FILES, *_PLACES),
        needs_one_of=("text",),
        if_empty="Give the text to look for.",
    ),
    "path": Kind(
        label="The agent touches a file",
        trigger=PathTrigger,
        fields=(
            Field("path", "File, folder or glob", "src/generated", "text"),
            Field("access", "When the agent", type="choice", choices=_ACCESSES),
            Field("unless", "Except these paths", is_advanced=True),
            _RARELY_ASKED,
            Field("missing", "Only while the path does not exist", type="check", is_advanced=True),
        ),
        needs_one_of=("path",),
        if_empty="Give the file, folder or glob.",
    ),
    "tool": Kind(
        label="The agent calls another tool",
        trigger=ToolTrigger,
        fields=(
            Field("tool", "Tool", "WebFetch", "text"),
            Field("having", "Only with these arguments", "name, or name=value"),
            Field("without", "Only if it lacks"),
            Field("unless", "Except with", is_advanced=True),
            _RARELY_ASKED,
        ),
        needs_one_of=("tool",),
        if_empty="Give the tool's name.",
    ),
}
DEFAULTS: Values = {"kind": "command", "in_tests": "on", "access": "edit"}


def values_of(trigger: Trigger) -> dict[str, str]:
    kind = "text" if isinstance(trigger, CodeTrigger) and trigger.text else trigger.kind
    special = _command_values(trigger) if isinstance(trigger, CommandTrigger) else {}
    values: dict[str, str] = {"kind": kind}
    for field in KINDS[kind].fields:
        value = special[field.name] if field.name in special else getattr(trigger, field.name)
        values[field.name] = (
            "\n".join(value) if field.type == "list" else "on" if value is True else value or ""
        )
    return values


def trigger_from(values: Values) -> Trigger:
    if (kind := KINDS.get(values.get("kind", ""))) is None:
        raise ExperienceError(f"A trigger's kind must be one of {', '.join(KINDS)}.")
    given = {field.name: _read(field, values.get(field.name, "")) for field in kind.fields}
    if not any(given[name] for name in kind.needs_one_of):
        raise ExperienceError(kind.if_empty)
    if kind.trigger is CommandTrigger:
        return _command_from(given)
    if kind.trigger is PathTrigger:
        given["path"] = posixpath.normpath(given["path"])
    trigger: Trigger = kind.trigger(**given)
    return trigger


def _read(field: Field, text: str) -> Any:
    if field.type == "list":
        return tuple(line.strip() for line in text.splitlines() if line.strip())
    if field.type == "choice" and text not in dict(field.choices):
        raise ExperienceError(f"{field.name} must be one of {', '.join(dict(field.choices))}.")
    return bool(text) if field.type == "check" else text.strip()


def _command_from(given: dict[str, Any]) -> CommandTrigger:
    line, holding, having = given.pop("line"), given.pop("holding"), given.pop("having")
    plain = command_trigger(line) if line else CommandTrigger("")
    return replace(plain, having=(*plain.having, *having, *(f"text:{text}" for text in holding)), **given)


def _command_values(trigger: CommandTrigger) -> dict[str, Any]:
    """Writes the conditions into the command line, as a person would type it, if that reads back the same."""
    holding = [condition[5:] for condition in trigger.having if condition.startswith("text:")]
    others = tuple(condition for condition in trigger.having if not condition.startswith("text:"))
    name = [trigger.program, *trigger.subcommand]
    variables = [condition[4:] for condition in others if condition.startswith("env:")]
    arguments = [one.removeprefix("any:").partition("|")[0] for one in others if not one.startswith("env:")]
    line = shlex.join([*variables, *name, *arguments])
    with suppress(ExperienceError):
        is_plain = not any(":" in argument for argument in arguments)
        if is_plain and command_trigger(line) == CommandTrigger(trigger.program, trigger.subcommand, others):
            return {"line": line, "holding": holding, "having": ()}
    return {"line": " ".join(name).strip(), "holding": holding, "having": others}
