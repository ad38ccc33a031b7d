"""Tells which host sent a hook's payload. Cursor runs Claude Code's hooks as well as its own."""

from __future__ import annotations

from experience_engine.hosts.base import Host, Json
from experience_engine.hosts.registry import HOSTS

_MOST_EVENTS = 256


class Senders:
    def __init__(self) -> None:
        self._first_hooks: dict[str, str] = {}
        """For recent events that may arrive twice, whose hook brought each."""

    def host_to_answer(self, registered_for: str, payload: Json) -> Host | None:
        """Finds the host whose format the payload has. None if our other hook has just brought it."""
        for host in HOSTS.values():
            if event := host.claim(payload):
                return None if self._is_second_copy(event, registered_for) else host
        return HOSTS.get(registered_for)

    def _is_second_copy(self, event: str, registered_for: str) -> bool:
        if self._first_hooks.pop(event, registered_for) != registered_for:
            return True
        self._first_hooks[event] = registered_for
        if len(self._first_hooks) > _MOST_EVENTS:
            del self._first_hooks[next(iter(self._first_hooks))]
        return False
