"""The trigger on a file or a folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.triggers.globs import fits
from experience_engine.core.triggers.phrases import clause, ticked, unless_asked_for

_VERBS = {
    "edit": "editing",
    "change": "changing what is already in",
    "read": "reading",
    "read whole": "reading all of",
    "any": "using",
}
_RANGES = frozenset({"limit", "offset", "pages", "start_line", "end_line"})


@dataclass(frozen=True, slots=True)
class PathTrigger:
    path: str
    """A file, a folder with all that is under it, or a glob; relative to the project."""
    access: Literal["edit", "change", "read", "read whole", "any"] = "edit"
    """`change` is an edit of a file that is already there."""
    missing: bool = False
    """The lesson is that the path does not exist."""
    unless: tuple[str, ...] = ()
    kind: Literal["path"] = "path"
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        fixed, star, _ = self.path.replace("?", "*").partition("*")
        return f"path:{fixed.rpartition('/')[0] if star else fixed.rstrip('/')}"

    @property
    def missing_path(self) -> str:
        return self.path if self.missing else ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[str]:
        for path in () if self.missing and parsed.is_probe else self._accessed(parsed):
            if fits(path, self.path) and not any(fits(path, exception) for exception in self.unless):
                yield path

    def _accessed(self, parsed: ParsedCall) -> Sequence[str]:
        if self.access == "change":
            created = {change.path for change in parsed.changes if not change.old}
            return [path for path in parsed.edits if path not in created]
        if self.access != "read whole":
            return {"edit": parsed.edits, "read": parsed.reads, "any": parsed.paths}[self.access]
        if parsed.call.kind == "read" and _RANGES.isdisjoint(parsed.call.arguments):
            return parsed.reads
        printing = [command for command in parsed.commands if command.program == "cat" and self.unless]
        return [parsed.relative(path) for command in printing for path in command.paths]

    def describe(self) -> str:
        return (
            f"{_VERBS[self.access]} `{self.path}`"
            + clause(", except ", ticked(self.unless), " or ")
            + unless_asked_for(self.unless_asked)
        )
