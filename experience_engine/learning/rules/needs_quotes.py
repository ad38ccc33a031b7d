"""The same command worked once one argument was put in quotes.

Catches `pip install shop[dev]`, then `pip install 'shop[dev]'`.
Ignores a second try in which anything else changed too.
"""

from __future__ import annotations

from experience_engine.core.conditions import describe_condition
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change
    if change is None or change.bad.args != change.good.args or change.bad.program != change.good.program:
        return None
    requoted = [old for old, new in zip(change.bad.typed, change.good.typed, strict=True) if old != new]
    sign = next((sign for sign in "[*?" if len(requoted) == 1 and sign in requoted[0]), "")
    if not sign:
        return None
    condition = f"bare:*[{sign}]*"
    fault = f"Given to {ticked(change.bad.program)}, {describe_condition(condition)} must be put in quotes."
    return failed.proposal(fault, CommandTrigger(change.bad.program, having=(condition,)), portable=fault)
