"""The program works here only under a runner, as seen just now or in earlier sessions.

Catches bare `pytest` failing, where `uv run pytest` has worked.
Ignores a test that fails: the program itself ran.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.differences import Difference
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past

_HABIT = 3
"""This many good runs under one runner show how the project is run."""
_WRONG_ENVIRONMENT = re.compile(
    r"(?i)(?:Import|Load)Error|no module named|(?:cannot|could not) (?:find|load) (?:module|gem|such file)"
)


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    command = failed.culprit
    if command is None or command.runners or command.program in programs.READERS:
        return None
    if failed.change:
        runner = _runner_added(failed.change)
        seen = ""
    else:
        runner, runs = _usual_runner(failed, command, past)
        seen = f" That has worked here {runs} time{'s' * (runs > 1)}."
    if not runner:
        return None
    fault = _instruction(command.program, runner)
    whole_program = CommandTrigger(command.program, without=("via:*",))
    narrow = replace(whole_program, subcommand=command.subcommand)
    proposal = failed.proposal(
        fault + seen, whole_program, narrow, portable=fault if runner in programs.RUNNERS else ""
    )
    return replace(proposal, fix=proposal.fix or CommandTrigger(command.program, having=(f"via:{runner}",)))


def _runner_added(change: Difference) -> str:
    """Any program is a runner if it is given the whole command, as `docker compose exec app` is."""
    bad, good = change.bad.typed, change.good.typed
    if len(good) > len(bad) and good[-len(bad) :] == bad:
        return " ".join(good[: -len(bad)])
    return "".join(change.good.runners[-1:]) if change.same_job else ""


def _instruction(program: str, runner: str) -> str:
    if runner in programs.ACTIVATORS:
        return f"Activate the project's environment before running {ticked(program)}."
    prefix = runner if runner.endswith("/") else f"{runner} "
    return f"Run {ticked(program)} as {ticked(prefix + program)}."


def _usual_runner(failed: FailedCall, command: Command, past: Past) -> tuple[str, int]:
    if failed.failure.cause is not Cause.NOT_INSTALLED and not _WRONG_ENVIRONMENT.search(failed.reason):
        return "", 0
    runs: Counter[str] = Counter()
    for line, count in past.history.commands(failed.episode.project).items():
        runner, found, _ = f"{line} ".partition(f" {command.program} ")
        # Any program may be a runner, but `brew install jq` does not run jq.
        if found and (runner in programs.RUNNERS or " " not in runner):
            runs[runner] += count
    runner, count = runs.most_common(1)[0] if runs else ("", 0)
    is_plain = failed.failure.cause is Cause.NOT_INSTALLED and runner in programs.RUNNERS
    return (runner, count) if is_plain or count >= _HABIT else ("", 0)
