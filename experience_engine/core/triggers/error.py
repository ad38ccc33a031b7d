"""The trigger on a failure."""

from __future__ import annotations

from dataclasses import dataclass

from experience_engine.core.calls import ParsedCall


@dataclass(frozen=True, slots=True)
class ErrorTrigger:
    """A failure, for help after the fact."""

    signature: str
    program: str = ""
    """Set where the same words from another program would mean something else."""

    @property
    def key(self) -> str:
        return f"error:{self.signature}"

    def fires_on(self, parsed: ParsedCall) -> bool:
        if not parsed.failure or parsed.failure.signature != self.signature:
            return False
        return not self.program or any(command.program == self.program for command in parsed.commands)

    def describe(self) -> str:
        return f'{f"`{self.program}`" if self.program else "a call"} failing with "{self.signature}"'
