"""The program works here only under a runner, as seen just now or in earlier sessions.

Catches bare `pytest` failing, where `uv run pytest` has worked.
Ignores a test that fails: the program itself ran.
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past

_HABIT = 3
"""This many good runs under one runner show how the project is run."""
_ENVIRONMENT_FAULTS = (Cause.NOT_INSTALLED, Cause.OTHER)


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    command = failed.culprit
    if command is None or _runner_of(command):
        return None
    if failed.change:
        runner = _runner_of(failed.change.good) if failed.change.same_job else ""
        seen = ""
    else:
        runner, runs = _usual_runner(failed, command, past)
        seen = f" That has worked here {runs} times."
    if not runner:
        return None
    fault = f"Run {ticked(command.program)} as {ticked(f'{runner} {command.program}')}."
    whole_program = CommandTrigger(command.program, without=("via:*",))
    narrow = replace(whole_program, subcommand=command.subcommand)
    proposal = failed.proposal(fault + seen, whole_program, narrow, portable=fault)
    return replace(proposal, fix=CommandTrigger(command.program, having=(f"via:{runner}",)))


def _runner_of(command: Command) -> str:
    return next((wrapper for wrapper in command.wrappers if wrapper in programs.RUNNERS), "")


def _usual_runner(failed: FailedCall, command: Command, past: Past) -> tuple[str, int]:
    if failed.failure.cause not in _ENVIRONMENT_FAULTS:
        return "", 0
    runs = dict.fromkeys(programs.RUNNERS, 0)
    for line, count in past.history.commands(failed.episode.project).items():
        runner = f"{line} ".partition(f" {command.program} ")[0]
        if runner in runs:
            runs[runner] += count
    runner = max(sorted(runs), key=runs.__getitem__)
    needed = 1 if failed.failure.cause is Cause.NOT_INSTALLED else _HABIT
    return (runner, runs[runner]) if runs[runner] >= needed else ("", 0)
