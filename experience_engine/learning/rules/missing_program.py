"""The shell says that a program is not installed.

Catches `python gen.py` failing with "command not found", and `python3 gen.py` working.
Ignores `./gen.sh`: a missing script is about a folder, not about the machine.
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
    command, named = failed.culprit, failed.failure.named
    if failed.failure.cause is not Cause.NOT_INSTALLED or command is None:
        return None
    if "/" in named or not named.islower():
        return None
    if failed.change and failed.change.good.program == command.program:
        return None
    trigger = CommandTrigger(command.program, without=() if command.runners else ("via:*",))
    fault = f"{ticked(command.program)} is not installed on this machine."
    proposal = failed.proposal(
        fault, trigger, portable=fault, doubt="" if failed.change else "nothing was seen to work in its place"
    )
    return replace(proposal, scope=replace(proposal.scope, machine=failed.machine))
