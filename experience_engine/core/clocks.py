"""Times that came from a clock which was wrong."""

from __future__ import annotations

import math

from experience_engine.core.events import DAY


def is_ahead(at: float, now: float) -> bool:
    """Tells whether a recorded time lies further in the future than two machines' clocks would differ."""
    return at > now + DAY


def age(at: float, now: float) -> float:
    """Says how long ago something was. What is dated ahead counts as long past, so nothing waits for it."""
    return math.inf if is_ahead(at, now) else now - at
