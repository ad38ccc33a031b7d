"""Decides what is too unsafe to recommend. A way around a guard often "works", and is never advice.

A fix is judged twice: by what refused the call (`refusals`), and by what the fix itself does (`evasions`,
`destruction`, `weakening`). Either is enough, so a bypass must be unknown on both sides to get through.
"""

from __future__ import annotations

from experience_engine.core.calls import ParsedCall, once_per_call
from experience_engine.core.guards.destruction import destruction
from experience_engine.core.guards.evasions import evasions
from experience_engine.core.guards.prose import mentions_evasion, recommends_evasion
from experience_engine.core.guards.refusals import refusal_of
from experience_engine.core.guards.weakening import adds_options, weakening

__all__ = [
    "destruction",
    "evades_guard",
    "evasions",
    "is_protection",
    "mentions_evasion",
    "recommends_evasion",
    "unsafe_fix",
]


@once_per_call
def is_protection(failed: ParsedCall) -> bool:
    """Whether a protection said no to the call. Nothing that then got past it may become advice.

    A hook that only passes on a linter's or a test's findings does not count: those can be fixed.
    """
    refusal = refusal_of(failed)
    return refusal is not None and refusal.final


def unsafe_fix(failed: ParsedCall | None, fix: ParsedCall) -> str:
    """Says why `fix` may not be recommended in place of the call that failed. Empty if it may."""
    if failed and (refusal := refusal_of(failed)) and (refusal.final or adds_options(failed, fix)):
        return f"{refusal.guard} stopped the call, and the fix got past it"
    if ways := evasions(fix):
        return f"the fix goes around a guard ({min(ways)})"
    if destroyer := destruction(fix):
        return f"the fix is destructive ({destroyer})"
    if failed and (change := weakening(failed, fix)):
        return f"the fix may switch a check off ({change})"
    return ""


def evades_guard(parsed: ParsedCall, before: ParsedCall | None = None) -> bool:
    """Whether the call gets around a guard; given `before`, in a way that that call did not."""
    return bool(evasions(parsed) - (evasions(before) if before else set()))
