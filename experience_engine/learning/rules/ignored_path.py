"""Git refuses to add a path that it ignores, and names it.

Catches `git add out/app.js` failing with "paths are ignored by one of your .gitignore files".
Ignores whatever the agent did next: forcing it in is never advice.
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    if failed.failure.cause is not Cause.IGNORED or not failed.is_fresh:
        return None
    listed = failed.call.call.output.partition("ignored by")[2].splitlines()[1:2]
    if not listed or not (path := listed[0].strip()):
        return None
    proposal = failed.proposal("", CommandTrigger("git", ("add",), (path,)))
    return replace(proposal, advice=f"Git ignores {ticked(path)} here. Leave it out of commits.")
