"""The same command worked once a flag or a variable was dropped or swapped for another.

Catches `docker exec -it db psql` failing for want of a terminal, and `docker exec db psql` working.
Ignores a check that passes once it is less strict.
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.conditions import describe_condition
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name, is_portable

_NOT_THE_OPTION = (Cause.TRANSIENT, Cause.MISSING_PATH, Cause.SHELL)


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.rerun
    if change is None or not change.dropped or failed.failure.cause in _NOT_THE_OPTION:
        return None
    named = [option for option in change.dropped if failed.names(option)]
    is_only_change = len(change.dropped) == 1 and len(change.added) <= 1 and not change.old_values
    if not named and (not is_only_change or failed.failure.cause is Cause.CHECK):
        return None
    option = (named or change.dropped)[0]
    fault = f"{command_name(change.base)} fails here with {describe_condition(option)}."
    return failed.proposal(
        fault,
        replace(change.base, having=(option,)),
        portable=fault if is_portable(option) else "",
        doubt="" if named or not change.bad.is_check else "the check may only have become less strict",
    )
