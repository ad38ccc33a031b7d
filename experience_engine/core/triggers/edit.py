"""The trigger on what an edit adds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from experience_engine.core import code
from experience_engine.core.asking import asks_for
from experience_engine.core.calls import ParsedCall
from experience_engine.core.triggers.globs import fits
from experience_engine.core.triggers.phrases import clause, ticked, unless_asked_for

LINES_BEFORE = 4
LINES_AFTER = 8
"""What "nearby" means. It reaches further down, where arguments go on and resources are released."""
_NUMBER = re.compile(r"(?<=# )[0-9a-fA-F]{3,8}\b|\b\d+")


@dataclass(frozen=True, slots=True)
class CodeTrigger:
    """An edit that leaves more matching lines than it found.

    Each entry is a phrase of tokens, such as `requests.get` or `= null`. Spacing and comments do not count,
    and a `*` at either end stands for the rest of a name (`*Client`).
    """

    all_of: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    """One of these is on the line too."""
    absent: tuple[str, ...] = ()
    """None of these is nearby."""
    files: tuple[str, ...] = ()
    """Globs; none for any file but prose."""
    unless: tuple[str, ...] = ()
    """None of these is on the line."""
    near: tuple[str, ...] = ()
    """All of these are nearby."""
    unindented: bool = False
    """Only at the top level of a file."""
    in_tests: bool = True
    not_in: tuple[str, ...] = ()
    """Folders in which it does not apply."""
    any_number: bool = False
    """A number in a phrase stands for any."""
    kind: Literal["code"] = "code"
    text: tuple[str, ...] = ()
    """In place of phrases: one of these is anywhere in an added line, comments and prose included."""
    unless_asked: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        names = [
            name for phrase in self.all_of if not self._is_open(phrase) for name in code.NAME.findall(phrase)
        ]
        return f"code:{max(names, key=len, default='').lower()}"

    @property
    def missing_path(self) -> str:
        return ""

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(self.matches(parsed)) and not asks_for(parsed.prompt, self.unless_asked)

    def matches(self, parsed: ParsedCall) -> Iterator[str]:
        """Yields the lines that it fires on."""
        for change in parsed.changes:
            if self.covers(change.path) and (new := self.lines_in(change.new, change.path)):
                old = self.lines_in(change.old, change.path)
                if len(new) > len(old):
                    yield from code.lines_beyond(new, old)

    def covers(self, path: str) -> bool:
        if (not self.in_tests and code.is_test(path)) or any(fits(path, folder) for folder in self.not_in):
            return False
        return (
            any(fits(path, glob) for glob in self.files)
            if self.files
            else bool(self.text) or not code.is_prose(path)
        )

    def lines_in(self, text: str, path: str) -> list[str]:
        if self.text:
            parts = [part.lower() for part in self.text]
            lines = text[: code.MAX_LENGTH].splitlines()
            holding = (line for line in lines if _holds_any(line.lower(), parts))
            return [line for line in holding if not _holds_any(line, self.unless)]
        if not (self.all_of or self.any_of) or self.key[5:] not in text[: code.MAX_LENGTH].lower():
            return []
        return list(self._code_lines_in(text, path))

    def _code_lines_in(self, text: str, path: str) -> Iterator[str]:
        def fold(text: str) -> str:
            text = _NUMBER.sub("0", text) if self.any_number else text
            return text.lower() if code.ignores_case(path) else text

        all_of, any_of, absent, unless, near = (
            [fold(code.needle(phrase)) for phrase in phrases]
            for phrases in (self.all_of, self.any_of, self.absent, self.unless, self.near)
        )
        lines = code.code_lines(text, path)
        spaced = [fold(code.spaced(line)) for line in lines]
        for at, line in enumerate(spaced):
            if not _holds_all(line, all_of) or (any_of and not _holds_any(line, any_of)):
                continue
            if _holds_any(line, unless) or (self.unindented and self._is_nested(lines[at])):
                continue
            nearby = "".join(spaced[max(0, at - LINES_BEFORE) : at + LINES_AFTER + 1])
            if _holds_all(nearby, near) and not _holds_any(nearby, absent):
                yield lines[at]

    def _is_open(self, phrase: str) -> bool:
        """Tells whether its names need not be in a line that it matches."""
        return "*" in phrase or (self.any_number and "#" in phrase)

    def _is_nested(self, line: str) -> bool:
        """An edit may begin in the middle of a line, so a brace or an arrow counts as indentation does."""
        before = line.partition(self.all_of[0])[0] if self.all_of else ""
        return line[0].isspace() or before.count("{") > before.count("}") or "=>" in before

    def describe(self) -> str:
        choices = " or ".join(ticked(self.text or self.any_of))
        tokens = [*ticked(self.all_of), *([choices] if choices else [])]
        return (
            f"adding {' with '.join(tokens)}"
            + (" or the like with other numbers" if self.any_number else "")
            + (" at the top level" if self.unindented else "")
            + clause(" near ", ticked(self.near), " and ")
            + clause(" without ", ticked(self.absent), " or ", " nearby")
            + clause(" in ", ticked(self.files), " or ")
            + clause(" but not ", ticked(self.not_in), " or ")
            + ("" if self.in_tests else " outside tests")
            + clause(", except with ", ticked(self.unless), " or ")
            + unless_asked_for(self.unless_asked)
        )


def _holds_all(text: str, parts: Sequence[str]) -> bool:
    return all(part in text for part in parts)


def _holds_any(text: str, parts: Sequence[str]) -> bool:
    return any(part in text for part in parts)
