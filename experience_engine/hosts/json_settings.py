"""Our entries in a host's JSON settings: hooks, in the shape that three hosts share, and the MCP server."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from experience_engine.hosts import json_text
from experience_engine.hosts.base import HOOK_PROGRAM, MCP_SERVER, FileEdit, Json
from experience_engine.hosts.files import BOM, left_alone, planned, read_settings
from experience_engine.hosts.json_text import Place


class Registered(NamedTuple):
    """One of our hooks, and where it stands."""

    event: str
    group: int
    position: int
    command: str


class JsonSettings:
    """A draft of one file. Nothing is written: `edits` says what would be."""

    def __init__(self, path: Path, *, comments: bool = False, last_commas: bool = False) -> None:
        self.path = path
        self._syntax = {"comments": comments, "last_commas": last_commas}
        self._before = read_settings(path)
        self._set_text(self._before)

    def edits(self) -> list[FileEdit]:
        return planned(self.path, self._before, self._text)

    def get(self, *place: str | int) -> Any:
        value: Any = self._data
        for key in place:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def our_hooks(self) -> list[Registered]:
        events = self.get("hooks")
        return [
            Registered(event, group, position, command)
            for event in (events if isinstance(events, dict) else ())
            for group in self._indexes("hooks", event)
            for position in self._indexes("hooks", event, group, "hooks")
            if isinstance(command := self.get("hooks", event, group, "hooks", position, "command"), str)
            and HOOK_PROGRAM in command
        ]

    def hook_command(self) -> str | None:
        return next((hook.command for hook in self.our_hooks()), None)

    def add_hooks(self, events: Iterable[str], command: str, timeout: int) -> JsonSettings:
        """Appends the missing entries. Old ones stay where they are: Codex trusts a hook by its place."""
        for event in events:
            ours = [hook for hook in self.our_hooks() if hook.event == event]
            for twin in reversed(ours[1:]):
                self._remove_hook(twin)
            if not ours:
                group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
                self._put(("hooks", event, len(self._indexes("hooks", event))), group)
            elif ours[0].command != command:
                self._put(("hooks", event, ours[0].group, "hooks", ours[0].position, "command"), command)
        return self

    def remove_hooks(self) -> JsonSettings:
        while ours := self.our_hooks():
            self._remove_hook(ours[-1])
        return self

    def add_server(self, table: str, entry: Json) -> JsonSettings:
        """Adds or updates our server. What the user added to its entry, such as a time-out, stays."""
        old = self.get(table, MCP_SERVER)
        if (new := {**old, **entry} if isinstance(old, dict) else entry) != old:
            self._put((table, MCP_SERVER), new)
        return self

    def remove_server(self, table: str) -> JsonSettings:
        if self.get(table, MCP_SERVER) is not None:
            self._remove((table, MCP_SERVER))
        return self

    def _indexes(self, *place: str | int) -> range:
        return range(len(items) if isinstance(items := self.get(*place), list) else 0)

    def _remove_hook(self, hook: Registered) -> None:
        group = ("hooks", hook.event, hook.group)
        is_shared = len(self.get(*group, "hooks")) > 1
        self._remove((*group, "hooks", hook.position) if is_shared else group)

    def _put(self, place: Place, value: object) -> None:
        outer: Any = self._data
        for depth, key in enumerate(place):
            if not isinstance(outer, list if isinstance(key, int) else dict):
                name, wanted = (
                    ".".join(map(str, place[:depth])),
                    "a list" if isinstance(key, int) else "an object",
                )
                raise left_alone(self.path, f"its `{name}` is not {wanted}")
            if key not in (range(len(outer)) if isinstance(outer, list) else outer):
                break
            outer = self.get(*place[: depth + 1])
        if self._text is not None and not _is_blank(self._text):
            self._set_text(json_text.put(self._text, place, value))
            return
        for key in reversed(place):
            value = [value] if isinstance(key, int) else {key: value}
        # Only a file of our making ends in a line break, so a blank one of the user's can be given back.
        document = json_text.render(value)
        self._set_text(document + "\n" if self._text is None else self._text + document)

    def _remove(self, place: Place) -> None:
        before = self._text or ""
        after = json_text.remove(before, place)
        self._set_text(None if after == "\n" and before.startswith("{") else after)

    def _set_text(self, text: str | None) -> None:
        try:
            data = {} if text is None or _is_blank(text) else json_text.parse(text, **self._syntax)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise left_alone(self.path, f"it is not valid JSON ({where}: {error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise left_alone(self.path, "it holds a value that is too deep or too long") from error
        if not isinstance(data, dict):
            raise left_alone(self.path, "it does not hold a JSON object")
        self._text, self._data = text, data


def _is_blank(text: str) -> bool:
    return not text.removeprefix(BOM).strip(" \t\r\n")
