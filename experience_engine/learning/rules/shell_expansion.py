"""The shell took an argument for a pattern, and the error names it.

Catches `grep -r x --include=*.rb .` failing with "no matches found".
Ignores `ls *.log`: a real pattern that matches nothing today may match tomorrow.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.conditions import describe_condition
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past

_NEVER_A_PATTERN = {
    r"(--[\w-]+=).*": r"bare:\1*",
    r"=.*": "bare:==*",
    r".*\?\w+=.*": "bare:*[?]*=*",
    r".*\w\[[\w,]+\]": "bare:*[[]*]",
}
"""The look of an argument that nobody means as a pattern, and the condition that recognises its like."""


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    if failed.failure.cause is not Cause.SHELL or failed.culprit is None:
        return None
    for look, template in _NEVER_A_PATTERN.items():
        if found := re.fullmatch(look, failed.failure.named):
            condition = found.expand(template)
            fault = f"This shell expands {describe_condition(condition)}. Put it in quotes."
            proposal = failed.proposal(fault, CommandTrigger("", having=(condition,)), portable=fault)
            return replace(proposal, scope=replace(proposal.scope, everywhere=True, machine=failed.machine))
    return None
