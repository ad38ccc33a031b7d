"""The options with which `remember` and `edit` spell out a trigger."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TypeVar

import click

from experience_engine.cli.lessons import Json

F = TypeVar("F", bound=Callable[..., None])

_KINDS = ("command", "code", "path", "tool", "step")
_OPTIONS = (
    ("--command", "LINE", False, "Speak before this command, such as 'git push --force'."),
    ("--code", "TEXT", False, "Speak when an edit adds this, such as requests.get."),
    ("--path", "PATH", False, "Speak when this file, folder or glob is edited."),
    ("--text", "TEXT", True, "Speak when an edit adds this, prose too. With --command: when it holds this."),
    ("--without", "TEXT", True, "With --command or --code: only if this is missing."),
    ("--files", "GLOB", True, "With --code or --text: only in these files."),
    ("--unless-asked", "WORD", True, "Stay quiet while your last message asks for this, such as commit."),
    ("--needs", "COMMAND", False, "A step: this command must pass after the last edit."),
    ("--needs-edit", "GLOB", False, "A step: such a file must have been edited too."),
    ("--after-edit", "GLOB", True, "The edits that make the step owed. Alone, it is a last check."),
    ("--before", "COMMAND", False, "Check the step before this command, not at the end of the turn."),
    ("--trigger", "JSON", False, "Any trigger, as `show --json` prints it."),
)


def trigger_options(command: F) -> F:
    for name, metavar, multiple, help in reversed(_OPTIONS):
        command = click.option(name, metavar=metavar, multiple=multiple, help=help)(command)
    return command


@dataclass(frozen=True, slots=True)
class TriggerOptions:
    command: str | None
    code: str | None
    path: str | None
    text: tuple[str, ...]
    without: tuple[str, ...]
    files: tuple[str, ...]
    unless_asked: tuple[str, ...]
    needs: str | None
    needs_edit: str | None
    after_edit: tuple[str, ...]
    before: str | None
    trigger: str | None

    def request(self) -> Json:
        """Returns the trigger's part of a request to the daemon; nothing if no option was given."""
        self._check_values()
        self._check_combination()
        request: Json = {"unless_asked": self.unless_asked} if self.unless_asked else {}
        if self.command:
            return request | {"command": self.command, "without": self.without, "holding": self.text}
        trigger = self._trigger()
        return request | {"trigger": trigger} if trigger else request

    @property
    def _is_step(self) -> bool:
        return bool(self.needs or self.needs_edit or self.after_edit or self.before)

    def _check_values(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            values = (value,) if isinstance(value, str) else value or ()
            if not all(text.strip() for text in values):
                raise click.UsageError(f"--{field.name.replace('_', '-')} cannot be empty.")

    def _check_combination(self) -> None:
        edit_text = self.text and not self.command
        kinds = (self.command, self.code, self.path, self.trigger, edit_text, self._is_step)
        if sum(map(bool, kinds)) > 1:
            raise click.UsageError(
                "Give only one of --command, --code, --path, --text, --trigger and a step's options."
            )
        if self.without and not (self.command or self.code):
            raise click.UsageError("--without needs --command or --code.")
        if self.files and not (self.code or edit_text):
            raise click.UsageError("--files needs --code or --text. A step takes --after-edit.")

    def _trigger(self) -> Json | None:
        if self._is_step:
            return {
                "kind": "step",
                "after_edit": list(map(_in_project, self.after_edit)),
                "needs": self.needs or "",
                "needs_edit": _in_project(self.needs_edit) if self.needs_edit else "",
                "before": self.before or "",
            }
        if self.code:
            return {"kind": "code", "all_of": [self.code], "absent": self.without, "files": self.files}
        if self.text:
            return {"kind": "code", "text": self.text, "files": self.files}
        if self.path:
            return {"kind": "path", "path": _in_project(self.path)}
        return _parse(self.trigger) if self.trigger else None


def _in_project(glob: str) -> str:
    return os.path.normpath(glob.strip())


def _parse(text: str) -> Json:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON ({error}).", param_hint="--trigger") from None
    if not (isinstance(parsed, dict) and parsed.get("kind") in _KINDS):
        raise click.BadParameter(f'it needs a "kind": {", ".join(_KINDS)}.', param_hint="--trigger")
    return parsed
