"""Notices a session that keeps running into the same failure."""

from __future__ import annotations

import re
import threading

from cachetools import LRUCache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.failures import Cause
from experience_engine.core.lessons import make_id

LOOP_AT = 3
_MOST_FOLLOWED = 2048
_NUMBERS = re.compile(r"\d+")


class Loops:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # hooks and REST requests count on different threads
        self._streaks: LRUCache[tuple[str, str], tuple[str, int]] = LRUCache(_MOST_FOLLOWED)

    def count(self, who: str, parsed: ParsedCall) -> int:
        """Counts the times running that this call has failed in this way, for one agent of one session."""
        key = (who, parsed.fingerprint)
        with self._lock:
            last, times = self._streaks.pop(key, ("", 0))
        if not parsed.failure or parsed.failure.cause is Cause.SILENT or parsed.is_probe:
            return 0
        # The whole output counts: a test run in which less and less fails is progress.
        output = make_id(_NUMBERS.sub("", parsed.call.output))
        times = times + 1 if output == last else 1
        with self._lock:
            self._streaks[key] = (output, times)
        return times
