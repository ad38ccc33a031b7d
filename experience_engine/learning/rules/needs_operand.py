"""A command that was given nothing to work on worked once it was given a file.

Catches `dotnet build` failing beside two solutions, and `dotnet build Shop.sln` working.
Ignores `pytest tests/test_a.py` after a red `pytest`: running fewer checks fixes nothing.
"""

from __future__ import annotations

import posixpath
from dataclasses import replace

from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.learning.differences import targets_of
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change
    if change is None or not change.only_adds or change.added or failed.failure.cause is not Cause.OTHER:
        return None
    if len(change.new_values) != 1 or targets_of(change.bad):
        return None
    suffix = posixpath.splitext(change.new_values[0])[1]
    if not suffix:
        return None
    return failed.proposal(
        f"{command_name(change.base)} must be told what to work on here.",
        replace(change.base, without=("*.*",)),
        replace(change.base, without=(f"*{suffix}",)),
    )
