"""The trigger on a tool that is neither the shell nor an editor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.triggers.phrases import clause, ticked, unless_asked_for


@dataclass(frozen=True, slots=True)
class ToolTrigger:
    """A call to any other tool. An argument is written `name`, or `name=value`."""

    tool: str
    having: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    kind: Literal["tool"] = "tool"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"tool:{self.tool}"

    @property
    def missing_path(self) -> str:
        return ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        given = {
            *parsed.call.arguments,
            *(f"{name}={value}" for name, value in parsed.call.arguments.items()),
        }
        wanted = parsed.call.tool == self.tool and given.issuperset(self.having)
        excused = not given.isdisjoint((*self.without, *self.unless))
        return wanted and not excused and not asks_for(parsed.prompt, self.unless_asked)

    def describe(self) -> str:
        return (
            f"calling `{self.tool}`"
            + clause(" with ", ticked(self.having), " and ")
            + clause(" without ", ticked(self.without), " or ")
            + clause(", except with ", ticked(self.unless), " or ")
            + unless_asked_for(self.unless_asked)
        )
