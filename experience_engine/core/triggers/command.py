"""The trigger on a shell command."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import describe_condition, meets, supplies
from experience_engine.core.shell import Command
from experience_engine.core.triggers.phrases import clause, unless_asked_for


@dataclass(frozen=True, slots=True)
class CommandTrigger:
    """A simple command. `having`, `without` and `unless` hold conditions (see `conditions`)."""

    program: str
    """Empty for any program."""
    subcommand: tuple[str, ...] = ()
    having: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    missing_path: str = ""
    """A path whose existence silences it."""
    kind: Literal["command"] = "command"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"command:{self.program}"

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[Command]:
        for command in parsed.commands:
            if self.program in ("", command.program) and command.runs(self.subcommand):
                folder = parsed.folder_of(command)
                wanted = all(meets(command, condition, folder) for condition in self.having)
                if wanted and not self._is_excused(command, folder):
                    yield command

    def _is_excused(self, command: Command, folder: str) -> bool:
        other_flags = (flag for flag in command.flags if flag not in self.having)
        return (
            any(flag.startswith("--help") or flag == "--version" for flag in other_flags)
            or any(meets(command, condition, folder) for condition in self.unless)
            or any(supplies(command, condition, folder) for condition in self.without)
        )

    def describe(self) -> str:
        name = f"`{' '.join((self.program, *self.subcommand))}`" if self.program else "a command"
        return (
            f"running {name}"
            + clause(" with ", map(describe_condition, self.having), " and ")
            + clause(" without ", map(describe_condition, self.without), " or ")
            + clause(", except with ", map(describe_condition, self.unless), " or ")
            + unless_asked_for(self.unless_asked)
        )
