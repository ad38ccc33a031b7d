"""A lesson before it has been tried on the history."""

from __future__ import annotations

from dataclasses import dataclass

from experience_engine.core.lessons import Claim
from experience_engine.core.triggers import ErrorTrigger, Trigger


@dataclass(frozen=True, slots=True)
class Draft:
    triggers: tuple[Trigger, ...]
    """The most general first."""
    advice: str
    claim: Claim = Claim.FAILURE
    portable_advice: str = ""
    fix: Trigger | None = None
    error: ErrorTrigger | None = None
    everywhere: bool = False
    one_host: bool = False
    stated: bool = False
    unproven: bool = False
    """It stays silent until the mistake has been seen again."""
    outright: bool = False
    """A person named what they want changed, so the calls from before they spoke do not count against it."""
