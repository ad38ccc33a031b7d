"""The same command worked once it was given a flag or a variable, and nothing else had changed.

Catches `tofu plan` failing, and `tofu plan -var-file=dev.tfvars` working.
Ignores `pytest -k other` after a red `pytest`: running fewer checks fixes nothing.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from experience_engine.core import programs
from experience_engine.core.conditions import describe_condition
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.differences import Difference, conditions_of
from experience_engine.learning.failed_calls import FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name, is_portable

_CONFIGURES = re.compile(r"(?i)config|context|namespace|profile|region")
_RESUMING = ("--abort", "--amend", "--continue", "--skip")
"""Alone, one of these does a subcommand's job."""
_PLACE = re.compile(r"localhost|127\.0\.0\.1|(?:^|[:=])\d{4,5}\b")


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change if failed.change and failed.change.same_job else None
    if (
        change is None
        or change.dropped
        or (failed.failure.cause is Cause.TRANSIENT and not _redirects(change))
    ):
        return None
    added = _options_added(failed, change)
    named = [option for option in added if failed.names(option)]
    if not (named or (added and _is_only_change(change))):
        return None
    needed = (named or added)[-1]
    triggers = list(_candidates(failed, change, needed, past))
    fault = f"{command_name(change.base)} needs {describe_condition(needed)} here."
    return failed.proposal(
        fault,
        *triggers,
        portable=fault if is_portable(needed) else "",
        doubt=_doubt(failed, change, bool(named)),
    )


def _is_only_change(change: Difference) -> bool:
    """The project's own program changes between two runs, whatever it is given."""
    return not change.old_values and not change.bad.runs_own_code


def _options_added(failed: FailedCall, change: Difference) -> list[str]:
    """Leaves out runners, and the flags that only choose which checks run, unless the error asks for one."""
    options = [option for option in change.added if not option.startswith("via:")]
    if not change.bad.is_check:
        return options
    is_red = failed.failure.cause is Cause.CHECK
    return [one for one in options if one not in programs.SELECTORS or (failed.names(one) and not is_red)]


def _redirects(change: Difference) -> bool:
    """A refused connection passes by itself, unless the fix gave it another place to go to."""
    places = (*change.good.args, *change.good.variables)
    return any(_PLACE.search(place) and place not in change.bad.args for place in places)


def _doubt(failed: FailedCall, change: Difference, is_named: bool) -> str:
    if is_named:
        return ""
    if len(change.added) > 2 or change.new_values:
        return "several things changed at once, and the error names none of them"
    is_exploring = change.bad.only_looks and change.bad.program in (*programs.READERS, "git", "gh")
    return "the call only looked, and the error does not ask for it" if is_exploring else ""


def _candidates(failed: FailedCall, change: Difference, needed: str, past: Past) -> Iterator[CommandTrigger]:
    lacking = replace(change.base, without=(needed,), unless=_same_by_folder(change, needed))
    whole_program = replace(lacking, subcommand=())
    rest = change.bad.args[len(change.bad.subcommand) :]
    if len(rest) == 1 and rest[0] in _RESUMING:
        yield replace(lacking, having=rest)
    if not needed:  # an empty argument is the value of the flag before it
        yield replace(lacking, having=(change.good.args[change.good.args.index("") - 1],))
    if _is_for_whole_program(failed, change, needed, past):
        yield whole_program
    given_after = change.good.args[: _position(needed, change.good.args)]
    verbs = tuple(verb for verb in change.bad.subcommand if verb in given_after)
    if needed in change.good.flags and verbs != change.bad.subcommand:  # it went in front of a verb
        yield replace(lacking, subcommand=verbs)
    narrower = [replace(lacking, having=(argument,)) for argument in failed.blamed_arguments]
    # What the error names is the likelier reason, if it is a folder or there is no subcommand to go by.
    is_local = not change.bad.subcommand or any("/" in argument for argument in failed.blamed_arguments)
    yield from (*narrower, lacking) if is_local else (lacking, *narrower)
    yield whole_program


def _position(flag: str, args: tuple[str, ...]) -> int:
    return next((at for at, arg in enumerate(args) if arg.partition("=")[0] == flag), len(args))


def _is_for_whole_program(failed: FailedCall, change: Difference, needed: str, past: Past) -> bool:
    """Whether it configures the program, or has been given to other subcommands too."""
    if needed.lower().startswith(f"{change.bad.program}_") or _CONFIGURES.search(needed):
        return change.bad.program != "git"
    uses = past.history.backtest(CommandTrigger(change.bad.program, having=(needed,)), failed.episode.project)
    commands = (command for trace in uses.went_well for command in trace.parsed().commands)
    return len({command.name for command in commands if needed in conditions_of(command)}) > 1


def _same_by_folder(change: Difference, needed: str) -> tuple[str, ...]:
    """A flag that names a folder is not needed by a command that is run in that folder."""
    value = next((value for flag, value in pairwise(change.good.args) if flag == needed), "")
    if "/" in value or re.search(r"(?:dir|directory|prefix|cwd|^-C)$", needed):
        folder = posixpath.dirname(value) if posixpath.splitext(value)[1].islower() else value
        return (f"in:{posixpath.normpath(folder)}",) if folder and folder[0] not in "/~$" else ()
    return ()
