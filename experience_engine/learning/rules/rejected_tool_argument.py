"""Another tool's error names one of its arguments, such as a skill that does not exist.

Catches `Skill` with `skill=ship` failing with "Unknown skill: ship".
Ignores an error that names nothing in the call.
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.events import CallKind
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import ToolTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    call, named = failed.call.call, failed.failure.named
    if call.kind is CallKind.SHELL or failed.failure.cause is not Cause.USAGE:
        return None
    retried = failed.good.call.call if failed.good and failed.good.call else None
    if retried and retried.tool != call.tool:
        return None
    if named in call.arguments:
        fault = f"{ticked(call.tool)} takes no {ticked(named)}."
        return failed.proposal(fault, ToolTrigger(call.tool, (named,)), portable=fault)
    key = next((key for key, value in call.arguments.items() if value == named), "")
    if not key:
        return None
    instead = retried.arguments.get(key, "") if retried else ""
    fault = f"There is no {key} {ticked(named)} here." + (f" {ticked(instead)} worked." if instead else "")
    proposal = failed.proposal(fault, ToolTrigger(call.tool, (f"{key}={named}",)))
    return replace(proposal, fix=ToolTrigger(call.tool, (f"{key}={instead}",)) if instead else None)
