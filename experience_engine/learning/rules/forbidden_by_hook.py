"""One of the project's own hooks or policies blocks a command, and says so by name.

Catches `terraform destroy` failing with "Blocked by policy hook: destroy is not allowed".
Ignores "Permission denied" and dropped connections, which are about the moment or the machine.
"""

from __future__ import annotations

import re

from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.differences import targets_of
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name

_POLICY = re.compile(r"(?i)\b(?:hook|policy|protected branch)\b")


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    command, line = failed.culprit, failed.failure.line
    if failed.failure.cause is not Cause.BLOCKED or not failed.is_fresh or command is None:
        return None
    named = [word for word in (*command.flags, *targets_of(command)) if contains(line, word)]
    names_command = contains(line, (command.subcommand or (command.program,))[-1])
    if not _POLICY.search(line) or not (named or names_command):
        return None
    trigger = CommandTrigger(command.program, command.subcommand, tuple(named[:1]))
    what = command_name(trigger) + "".join(f" with `{word}`" for word in named[:1])
    return failed.proposal(f"{what} is blocked here. Do not work around that: ask the user.", trigger)
