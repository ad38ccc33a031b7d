"""Another program or subcommand did the same job on the same things.

Catches `npm install zod` failing, and `pnpm add zod` working.
Ignores another checker that passes after a red one: it has not done the first one's job.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.differences import Difference
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change
    if change is None or change.same_job or failed.failure.cause not in (Cause.OTHER, Cause.MISSING_PATH):
        return None
    if change.bad.only_looks or change.good.only_looks or change.bad.runs_own_code:
        return None
    good = change.good
    if change.bad.is_check and good.name.startswith(change.bad.name):
        return None  # a part of the check passed, as `lint:format` is of `lint`
    instead = ticked(" ".join((*good.wrappers[-1:], good.typed[0], *good.subcommand)))
    fault = f"Use {instead} here, not {command_name(change.base)}."
    verb = "".join(change.bad.subcommand[-1:])
    is_next_step = change.bad.program == good.program and not any(contains(arg, verb) for arg in good.args)
    narrower = [
        replace(change.base, having=(flag,)) for flag in failed.blamed_arguments if failed.names(flag)
    ]
    return failed.proposal(
        fault,
        *narrower[:1],
        *_candidates(change),
        portable="" if "/" in good.typed[0] else fault,
        doubt="the second command may only have been the next step" if is_next_step else "",
    )


def _candidates(change: Difference) -> Iterator[CommandTrigger]:
    """Triggers for a command that another took the place of, the likeliest first."""
    bad, good = change.bad, change.good
    if bad.program != good.program and bad.args == good.args:
        if good.program.startswith(bad.program):
            yield CommandTrigger(bad.program)  # the project's own launcher for it, or another version
        yield replace(change.base, subcommand=bad.subcommand[:1])
    yield change.base
