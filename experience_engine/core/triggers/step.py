"""The trigger on a step that a session owes. The package `owed` works out when it does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from experience_engine.core.calls import ParsedCall
from experience_engine.core.triggers.phrases import clause, ticked, unless_asked_for

STEPS = "step"
"""The key under which every step trigger is filed."""


@dataclass(frozen=True, slots=True)
class StepTrigger:
    """A step that is owed: a command that must pass, or an edit that must be made.

    It depends on what the session has done so far, so no single call makes it fire. With neither `needs`
    nor `needs_edit`, it is a last check: the lesson's advice is given once the files have been edited.
    """

    after_edit: tuple[str, ...] = ()
    """Globs of the files whose editing makes the step owed; none for any file."""
    needs: str = ""
    """The command that must pass after the last such edit, such as `make lint`."""
    needs_edit: str = ""
    """A glob. A file that fits it must have been edited."""
    before: str = ""
    """The command before which the step is checked; empty for the end of the turn."""
    unless: tuple[str, ...] = ()
    """Globs of the files whose editing does not count."""
    kind: Literal["step"] = "step"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return STEPS

    @property
    def missing_path(self) -> str:
        return ""

    @property
    def is_last_check(self) -> bool:
        return not (self.needs or self.needs_edit)

    @property
    def is_owed_without_edits(self) -> bool:
        """A rule to test before pushing holds in a session that only pushes, too."""
        return bool(self.before and self.needs and not self.after_edit)

    def fires_on(self, parsed: ParsedCall) -> bool:
        return False

    def describe(self) -> str:
        moment = f"running `{self.before}`" if self.before else "ending the turn"
        edited = " or ".join(ticked(self.after_edit)) or "any file"
        edited += clause(" other than ", ticked(self.unless), ", ")
        if not self.is_owed_without_edits:
            moment += f" after editing {edited}"
        exempt = clause(" outside ", ticked(self.unless), ", ") if self.is_owed_without_edits else ""
        owed = [f"`{self.needs}` has not passed since the last edit{exempt}"] if self.needs else []
        owed += [f"`{self.needs_edit}` has not been edited"] if self.needs_edit else []
        return moment + clause(", if ", owed, " or ") + unless_asked_for(self.unless_asked)
