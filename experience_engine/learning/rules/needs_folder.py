"""The same command worked in another folder.

Catches `cargo build` failing at the top, and `cd native && cargo build` working.
Ignores an agent that had only lost its way, and went back to the top.
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import REMOTE
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change
    if change is None or change.bad.args != change.good.args or not change.same_job:
        return None
    folders = (change.bad_folder, change.good_folder)
    if folders[0] == folders[1] or change.bad.only_looks or not all(map(_is_lasting, folders)):
        return None
    if change.good_folder == "." or failed.failure.cause is Cause.CHECK:
        return None
    trigger = replace(change.base, having=(f"in:{change.bad_folder}",))
    folder = change.good_folder.partition("/")[2] if change.good_folder.startswith(REMOTE) else folders[1]
    proposal = failed.proposal(f"Run {command_name(trigger)} in {ticked(folder)}.", trigger)
    return replace(proposal, fix=replace(change.base, having=(f"in:{change.good_folder}",)))


def _is_lasting(folder: str) -> bool:
    """Whether it is in the project or on another machine, and not some scratch folder."""
    return folder.startswith(REMOTE) or folder[:1] not in "/~$"
