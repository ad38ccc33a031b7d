"""The names on a line of code, and which of them a mistake is most likely to be about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from experience_engine.core import code
from experience_engine.core.conditions import contains

STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")

_NAME = re.compile(r"(?<![\w)])--?[a-z]\w*(?:-\w+)+|\b[^\W\d]\w+")
"""An option such as `-fno-common` is one name."""
_ROUTINE = r"\b(?:def|fn|func|function|class|struct) +(?:\([^)\n]*\) )?"
_VALUE = r"\b(?:type|const|let|var|val) +"
_DECLARATION = re.compile(rf"{_ROUTINE}(\w+)|{_VALUE}(\w++)(?![(.])|\b(\w+(?:, \w+){{0,3}}) :=")
_ASSIGNED = re.compile(r"(?:, \w+)* ?:?=(?!=)")


@dataclass(frozen=True, slots=True)
class Name:
    """One occurrence of a name, with what stands around it."""

    text: str
    before: str
    after: str
    in_string: bool

    @property
    def is_common(self) -> bool:
        return self.text.lower() in code.COMMON_WORDS and self.after[:1] != "("

    @property
    def is_compound(self) -> bool:
        """Made of several words, and so unlikely to mean something else elsewhere."""
        return bool(re.search(r"[a-z][A-Z]|[a-z]_[a-z]", self.text))

    def weight(self, reason: str) -> int:
        """How likely it is to be what the mistake is about, as opposed to what it was applied to."""
        used = self.after[:1] in ("(", "<", "!") or self.before.endswith("@") or self.text[0] == "-"
        used = used or (not self.before.strip() and re.match(r" [\w{:\"'-]", self.after) is not None)
        declared = self.text in declared_in([f"{self.before}{self.text}{self.after[:1]}"])
        own = declared or (_ASSIGNED.match(self.after) and "(" not in self.before)
        if self.is_common:
            return int(mentions(reason, self.text))
        return (
            3 * mentions(reason, self.text)
            + (self.is_compound and not self.before[-1:].isspace() and not self.in_string)
            + (self.is_compound and not self.before.strip())
            + 4 * (self.in_string and self.before[-1:] == "/" and f"/{self.text}/" in reason)
            + 2 * used
            + (self.after[:1] == "." or self.after[:2] == "::" or self.before[-1:] in (".", ":"))
            + self.text[0].isupper()
            - 2 * self.in_string
            - 6 * bool(own)
        )


def names_in(lines: Iterable[str]) -> Iterator[Name]:
    for line in lines:
        strings = [found.span() for found in STRING.finditer(line)]
        for found in _NAME.finditer(line):
            start, end = found.span()
            yield Name(
                found[0], line[:start], line[end:], any(left < start < right for left, right in strings)
            )


def fresh(lines: Iterable[str], others: Iterable[str]) -> list[Name]:
    known = {name.text for name in names_in(others)}
    return [name for name in names_in(lines) if name.text not in known]


def best(names: Iterable[Name], reason: str) -> Name | None:
    return max(names, key=lambda name: (name.weight(reason), len(name.text)), default=None)


def declared_in(texts: Iterable[str]) -> frozenset[str]:
    found = (groups for text in texts for groups in _DECLARATION.findall(text[:20_000]))
    return frozenset(name for groups in found for group in groups for name in code.NAME.findall(group))


def mentions(reason: str, name: str) -> bool:
    spaced = reason.replace("-", " ")
    named = contains(spaced, name) or contains(reason, name) or contains(spaced.lower(), f"{name}s")
    return len(name) > 2 and named


def enclosing_call(before: str, qualified: bool) -> tuple[str, ...]:
    """The call among whose arguments the text ends, if there is one."""
    depth = 0
    for at in range(len(before) - 1, -1, -1):
        depth += (before[at] == ")") - (before[at] == "(")
        if depth < 0:
            callee = re.search(r"(?:\w+\.)?\w+!?$" if qualified else r"\w+!?$", before[:at])
            return (callee[0],) if callee else ()
    return ()
