"""What changed between a bad command and the one that took its place."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from experience_engine.core import programs
from experience_engine.core.calls import ParsedCall
from experience_engine.core.shell import Command, is_flag, takes_value
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.blame import same_job


@dataclass(frozen=True, slots=True, kw_only=True)
class Difference:
    bad: Command
    good: Command
    added: tuple[str, ...]
    """The flags, variables and runners that only the good command has, by name, as conditions."""
    dropped: tuple[str, ...]
    old_values: tuple[str, ...]
    """The operands and values that only the bad command has, leaving out those of dropped flags.

    A variable's value is in none of these fields: compare `bad.variables` with `good.variables`.
    """
    new_values: tuple[str, ...]
    bad_folder: str
    good_folder: str

    @property
    def same_job(self) -> bool:
        return same_job(self.bad, self.good)

    @property
    def only_adds(self) -> bool:
        """Whether the same job was run on the same things, with something more."""
        return self.same_job and not self.dropped and not self.old_values

    @property
    def is_empty(self) -> bool:
        return not self.added and (self.bad.text, self.bad_folder) == (self.good.text, self.good_folder)

    @property
    def base(self) -> CommandTrigger:
        """Fires on the bad command's program and subcommand."""
        # An option with a value may hide the subcommand, as in `migrate -path db up`.
        hidden = tuple(word for word in targets_of(self.bad) if word in programs.CHANGING_VERBS)[:1]
        subcommand = self.bad.subcommand or (hidden if self.bad.runs(hidden) else ())
        return CommandTrigger(self.bad.program, subcommand)

    @property
    def fix(self) -> CommandTrigger:
        """Fires on the good command, whatever its values. If only a value changed, on the bad one too."""
        if self.same_job and not self.added:
            return CommandTrigger(self.good.program, self.good.subcommand, without=self.dropped)
        return CommandTrigger(self.good.program, self.good.subcommand, self.added[:2])


def difference(bad: Command, bad_call: ParsedCall, good: Command, good_call: ParsedCall) -> Difference:
    before, after = conditions_of(bad), conditions_of(good)
    return Difference(
        bad=bad,
        good=good,
        added=tuple(condition for condition in after if condition not in before),
        dropped=tuple(condition for condition in before if condition not in after),
        old_values=_values_beyond(bad, good),
        new_values=_values_beyond(good, bad),
        bad_folder=bad_call.folder_of(bad),
        good_folder=good_call.folder_of(good),
    )


def conditions_of(command: Command) -> list[str]:
    """How a command is run, as opposed to what it is run on: its flags, variables and runners."""
    variables = [f"{variable.partition('=')[0]}=" for variable in command.variables]
    runners = [f"via:{runner}" for runner in command.runners]
    toolchain = [arg for arg in command.args[:1] if arg.startswith("+")]
    empty = [arg for arg in command.args if not arg]
    return list(dict.fromkeys((*runners, *variables, *toolchain, *command.flags, *empty)))


def targets_of(command: Command) -> list[str]:
    """The operands that are neither its subcommand nor, by the look of it, a flag's value."""
    return [
        arg
        for previous, arg in pairwise(("", *command.args))
        if arg and arg[0] != "-" and arg not in command.subcommand and not takes_value(previous)
    ]


def _values_beyond(one: Command, other: Command) -> tuple[str, ...]:
    found = []
    for previous, arg in pairwise(("", *one.args)):
        is_own_flag = is_flag(arg) and arg.partition("=")[0] not in other.flags
        follows_own_flag = takes_value(previous) and previous not in other.args
        if arg not in (*other.args, "--", "") and not is_own_flag and not follows_own_flag:
            found.append(arg)
    return tuple(found)
