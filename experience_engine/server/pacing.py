"""Slows the daemon's bulk work down while agents are calling hooks."""

from __future__ import annotations

import time

_BUSY_FOR = 0.25
"""For how many seconds after a hook more of them are expected."""
_SHORTEST_RUN = 0.001
_REST_PER_RUN = 3
_LONGEST_REST = 0.01


class Pacer:
    """Learning shares the interpreter with the hooks' answers, and the cores with the hooks' processes.

    Its thread cannot simply have a low priority: it would be kept waiting while it holds the interpreter.
    """

    def __init__(self) -> None:
        self._busy_until = 0.0
        self._running_since = 0.0

    def note_hook(self) -> None:
        self._busy_until = time.monotonic() + _BUSY_FOR

    def pause(self) -> None:
        """Called between small steps of work. While hooks are coming, it rests three quarters of the time."""
        now = time.monotonic()
        if now >= self._busy_until:
            self._running_since = now
        elif (ran := now - self._running_since) >= _SHORTEST_RUN:
            time.sleep(min(ran * _REST_PER_RUN, _LONGEST_REST))
            self._running_since = time.monotonic()
