"""Our entries in Cursor's `hooks.json`, which lists each event's hooks with no groups around them."""

from __future__ import annotations

from collections.abc import Iterable

from experience_engine.hosts.base import HOOK_PROGRAM, HOOK_SECONDS
from experience_engine.hosts.json_settings import JsonSettings

_VERSION_ALONE = '{\n  "version": 1\n}\n'
"""What is left of a file that we made, once our hooks are gone."""


class HookFile(JsonSettings):
    def command(self) -> str | None:
        commands = (self.get("hooks", event, position, "command") for event, position in self._places())
        return next((command.removeprefix("{ ").removesuffix("; }") for command in commands), None)

    def install(self, events: Iterable[str], command: str) -> HookFile:
        # Cursor may pass the payload by appending a here-document, which would reach only `|| true`.
        grouped = f"{{ {command}; }}"
        if self.get("version") is None:
            self._put(("version",), 1)
        for event in events:
            positions = [position for name, position in self._places() if name == event]
            if not positions:
                last = len(self._indexes("hooks", event))
                self._put(("hooks", event, last), {"command": grouped, "timeout": HOOK_SECONDS})
            elif self.get("hooks", event, positions[0], "command") != grouped:
                self._put(("hooks", event, positions[0], "command"), grouped)
        return self

    def uninstall(self) -> HookFile:
        places = self._places()
        for event, position in reversed(places):
            self._remove(("hooks", event, position))
        if places and self._text == _VERSION_ALONE:
            self._remove(("version",))
        return self

    def _places(self) -> list[tuple[str, int]]:
        """Finds the event and the position of each of our hooks."""
        events = self.get("hooks")
        return [
            (event, position)
            for event in (events if isinstance(events, dict) else ())
            for position in self._indexes("hooks", event)
            if isinstance(command := self.get("hooks", event, position, "command"), str)
            and HOOK_PROGRAM in command
        ]
