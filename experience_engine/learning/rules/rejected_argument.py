"""The error names a flag, subcommand, field or script that the program does not have.

Catches `gh pr diff --stat` failing with "unknown flag: --stat".
Ignores `cargo run -- --nope`: a project's own program changes daily, and is given bad input on purpose.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.failures import Cause
from experience_engine.core.machines import describe_machine
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import Command, is_flag
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.blame import argument_named
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name, is_portable

_SUGGESTION = re.compile(r"(?i)(?:did you mean(?: this)?|most similar \w+ is)\W+?(-{0,2}[a-z][\w:-]{0,30})")
_REHEARSAL = re.compile(r"(?i)--?(?:dry-?run|no-?op|no-act|what-?if|simulate)")


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    command = failed.culprit
    if failed.failure.cause is not Cause.USAGE or command is None or command.runs_own_code:
        return None
    argument = argument_named(command, failed.failure.named)
    if not argument:
        return None
    if is_flag(argument):
        return _about_flag(failed, command, argument.partition("=")[0])
    trigger, fault = _about_operand(command, argument)
    # The fix may only add to the operand, which is then wrong as a whole and not as a part.
    whole = [replace(trigger, having=(f"any:{argument}",))] if trigger.having == (argument,) else []
    return failed.proposal(fault + _suggestion(failed), trigger, *whole, doubt=_doubt(failed))


def _about_flag(failed: FailedCall, command: Command, flag: str) -> Proposal:
    trigger = CommandTrigger(command.program, command.subcommand, (flag,))
    machine = failed.machine if command.program in programs.SYSTEM_TOOLS else ""
    where = f" on {describe_machine(machine)}" if machine else ""
    fault = f"{command_name(trigger)}{where} does not accept {ticked(flag)}."
    if failed.change and failed.change.good.program != command.program and command.is_check:
        failed = replace(failed, good=None, change=None)  # another checker has not done this one's job
    if _REHEARSAL.fullmatch(flag):
        fault += " Without it, the command runs for real."
        failed = replace(failed, good=None, change=None)
    is_scripted = command.program in programs.SCRIPT_RUNNERS | programs.INTERPRETERS
    travels = is_portable(flag) and not is_scripted and "/" not in command.typed[0]
    proposal = failed.proposal(
        fault + _suggestion(failed), trigger, portable=fault if travels else "", doubt=_doubt(failed)
    )
    return replace(proposal, scope=replace(proposal.scope, everywhere=travels, machine=machine))


def _about_operand(command: Command, operand: str) -> tuple[CommandTrigger, str]:
    if operand in command.verbs:
        trigger = CommandTrigger(command.program, command.verbs[: command.verbs.index(operand) + 1])
        return trigger, f"There is no {command_name(trigger)} here."
    if command.operands[:1] == [operand] and re.search("[./]", operand):
        trigger = CommandTrigger(command.program, having=("first:*[./]*",))
        return trigger, f"{command_name(trigger)} needs a subcommand before a path."
    trigger = CommandTrigger(command.program, command.subcommand, (operand,))
    return trigger, f"{command_name(trigger)} does not know {ticked(operand)}."


def _suggestion(failed: FailedCall) -> str:
    found = None if failed.change else _SUGGESTION.search(failed.call.call.output)
    return f" It suggests {ticked(found[1])}." if found else ""


def _doubt(failed: FailedCall) -> str:
    is_own_script = bool(failed.culprit and "/" in failed.culprit.typed[0])
    if not failed.change and (failed.call.is_probe or is_own_script):
        return "the agent may only have been trying it out"
    return ""
