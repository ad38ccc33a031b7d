"""Guesses triggers from how lines of code were rewritten. It knows names and brackets, and no language."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.conditions import contains
from experience_engine.core.history import History
from experience_engine.core.quoting import ticked
from experience_engine.core.rewrites import Rewrite
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning.statements import clauses

_MOST_NAMES = 5
"""When more names than this went, no one of them can be called the mistake."""
_SETTINGS = frozenset({"cfg", "conf", "hcl", "ini", "properties", "tf", "toml", "yaml", "yml"})
_STRING = re.compile(r""""[^"]*"|'[^']*'""")
_CALL = re.compile(r"(?:\w+(?:\.|::|->))?\w+!?(?=\()")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_DECLARES_ROUTINE = re.compile(r"\b(?:def|fn|func|function|class|struct|type) +(?:\([^)]*\) )?$")
_DECLARES_VALUE = re.compile(r"\b(?:const|let|var|val) +$")


@dataclass(frozen=True, slots=True)
class Name:
    """One occurrence of a name, with what stands around it on its line."""

    text: str
    before: str
    after: str
    in_string: bool
    in_settings: bool = False
    """It is in a file of settings, where the first name on a line is a key and no variable."""

    @property
    def is_declared(self) -> bool:
        is_value = _DECLARES_VALUE.search(self.before) and self.after[:1] not in ("(", ".")
        return bool(is_value or _DECLARES_ROUTINE.search(self.before))

    @property
    def is_used(self) -> bool:
        """Whether it is called, or is a decorator, a type or a module, rather than a variable or a word."""
        if self.in_string or self.is_declared:
            return False
        is_applied = self.after.startswith(("(", "<", "!", ".", "::")) and self.after[:2] != "</"
        is_keyword = self.after[:1] == "=" and "(" in self.before
        is_keyword = is_keyword or (self.in_settings and not self.before.strip())
        # A capital alone may only begin a sentence.
        is_type = self.text[0].isupper() and not (self.text.istitle() and re.match(r" [a-z]", self.after))
        return is_applied or is_keyword or is_type or self.before.endswith(("@", "::", ".", "<"))

    def is_in(self, reason: str) -> bool:
        return len(self.text) > 2 and contains(reason, self.text)


@dataclass(frozen=True, slots=True, kw_only=True)
class CodeChange:
    trigger: CodeTrigger
    advice: str
    fix: CodeTrigger | None = None
    subject: str = ""
    """The type to which the mistake was applied."""
    is_swap: bool = False
    """A call, a type or a decorator went, as opposed to something being added or a sign changing."""
    is_named: bool = False
    """The reason names the code that went or came."""


def code_change(rewrite: Rewrite, reason: str) -> CodeChange | None:
    """`reason` is what the person, the error or the agent said about it."""
    if code.is_prose(rewrite.path) or rewrite.path[0] in "/~":
        return None
    gone = _only_in(rewrite.removed, rewrite.inserted, rewrite.path)
    if len({name.text for name in gone if not name.in_string}) > _MOST_NAMES:
        return None
    base = CodeTrigger(files=code.kindred(rewrite.path), in_tests=code.is_test(rewrite.path))
    old = _likeliest(gone, reason)
    new = (
        None
        if rewrite.undone
        else _likeliest(_only_in(rewrite.inserted, rewrite.removed, rewrite.path), reason)
    )
    if old:
        return _replacement(old, new, rewrite, reason, base)
    omission = _omission(new, rewrite, reason, base) if new else None
    # If something also went, what was added may only have taken its place.
    if omission and any(name.text.lower() not in code.COMMON_WORDS for name in gone):
        return replace(omission, is_named=False)
    return omission or _changed_signs(rewrite, base)


def is_own_name(trigger: CodeTrigger, history: History, project: str) -> bool:
    """Whether the project declares what it is about. Reworking its own functions is no mistake."""
    name = next(reversed(code.NAME.findall(trigger.all_of[0])), "")
    edits = (trace.text for trace in history.traces(project) if name in trace.text and not trace.tool)
    return any(one.is_declared for text in edits for one in _names(text.splitlines()) if one.text == name)


def _names(lines: Iterable[str], in_settings: bool = False) -> list[Name]:
    found = []
    for line in lines:
        strings = [string.span() for string in _STRING.finditer(line)]
        for name in code.NAME.finditer(line):
            in_string = any(left < name.start() < right for left, right in strings)
            found.append(Name(name[0], line[: name.start()], line[name.end() :], in_string, in_settings))
    return found


def _only_in(lines: Iterable[str], others: Iterable[str], path: str) -> list[Name]:
    kept = {name.text for name in _names(others)}
    return [name for name in _names(lines, code.extension(path) in _SETTINGS) if name.text not in kept]


def _likeliest(names: list[Name], reason: str) -> Name | None:
    """Prefers a name that the reason gives, and then one that is called."""
    telling = [
        name
        for name in names
        if name.is_used or (name.is_in(reason) and name.text.lower() not in code.COMMON_WORDS)
    ]
    forbidden = (
        " ".join(clause.text for clause in clauses(reason) if clause.forbids) if len(telling) > 1 else ""
    )

    def likelihood(name: Name) -> tuple[bool, bool, bool]:
        return name.is_used and name.is_in(reason), name.is_in(forbidden), name.is_used

    return max(telling, key=likelihood, default=None)


def _replacement(old: Name, new: Name | None, rewrite: Rewrite, reason: str, base: CodeTrigger) -> CodeChange:
    phrase = _phrase(old, reason)
    instead = _phrase(new, "") if new else ""
    kept = {name.text for name in _names(rewrite.inserted)}
    types = [name.text for name in _names([old.after]) if name.text[0].isupper() and name.text in kept]
    return CodeChange(
        trigger=replace(base, all_of=(phrase,)),
        advice=f"Use {ticked(instead)} here, not {ticked(phrase)}."
        if new
        else f"Avoid {ticked(phrase)} here.",
        fix=CodeTrigger((instead,), files=base.files) if new else None,
        subject=types[0] if types and old.after[:1] in "<(" else "",
        is_swap=old.is_used,
        is_named=_is_named(old, new, reason),
    )


def _is_named(old: Name, new: Name | None, reason: str) -> bool:
    """A plain word turns up in any sentence, so it counts only where the sentence forbids it."""
    if old.is_used:
        return old.is_in(reason) or bool(new and new.is_used and new.is_in(reason))
    is_forbidden = any(clause.forbids and old.is_in(clause.text) for clause in clauses(reason))
    is_signed = old.before[-1:] in tuple(":@#$") and old.before[-1] + old.text in reason
    return is_signed or (is_forbidden and not old.in_string)


def _phrase(name: Name, reason: str) -> str:
    """A name with its member or its sign, which tell this use of it from others."""
    if member := re.match(r"(?:\.|::)\w+", name.after):
        phrase = name.text + member[0]
        # People name a family of calls by what its members start with.
        family = [start for start in re.findall(r"\w+\.\w+", reason) if phrase.startswith(start)]
        names_owner = (
            name.is_in(reason) if name.text[0].isupper() else re.search(rf"{name.text}\.[<*]", reason)
        )
        if names_owner and not contains(reason, member[0].lstrip(".:")):
            return phrase.removesuffix(member[0].lstrip(".:"))
        return f"{family[0]}*" if family and family[0] != phrase else phrase
    if re.search(r"[a-z][A-Z]\w{3}|[a-z]_[a-z]{3}", name.text) and not name.before.endswith("@"):
        return name.text  # a name of several words says enough, whatever it is called on
    owner = re.search(r"(?:\b[A-Z]\w*\.|\w+::|[@.<:]|: )$", name.before)
    return (owner[0] if owner else "") + name.text + "(" * (name.after[:1] == "(" and len(name.text) < 6)


def _omission(new: Name, rewrite: Rewrite, reason: str, base: CodeTrigger) -> CodeChange | None:
    """Something was added. To blame is the call that it was added to, or else the one just above it."""
    above = [line for line in rewrite.good[: _position(rewrite)] if _CALL.search(line)]
    kept = "\n".join(rewrite.removed)
    calls = [call for call in _CALL.findall(new.before) if call in kept][-1:] or _CALL.findall(kept)[:1]
    calls = calls or _CALL.findall("".join(above[-1:]))[:1]
    if not calls:
        return None
    return CodeChange(
        trigger=replace(base, all_of=(calls[0],), absent=(new.text,)),
        advice=f"{ticked(calls[0])} needs {ticked(new.text)} here.",
        fix=CodeTrigger((new.text,), files=base.files),
        is_named=new.is_in(reason) and not new.in_string and (new.is_used or new.after[:1] == ":"),
    )


def _position(rewrite: Rewrite) -> int:
    return rewrite.good.index(rewrite.inserted[0]) if rewrite.inserted[0] in rewrite.good else 0


def _changed_signs(rewrite: Rewrite, base: CodeTrigger) -> CodeChange | None:
    """Where no telling name came or went: the tokens that changed, with one on each side."""
    if len(rewrite.removed) != 1 or len(rewrite.inserted) > 1:
        return None
    line = rewrite.removed[0]
    spans = list(_TOKEN.finditer(line))
    old, new = [span[0] for span in spans], _TOKEN.findall("".join(rewrite.inserted))
    changes = [
        change for change in SequenceMatcher(None, old, new, False).get_opcodes() if change[0] != "equal"
    ]
    if len(changes) != 1:
        return None
    around = spans[max(changes[0][1] - 1, 0) : changes[0][2] + 1]
    phrase = line[around[0].start() : around[-1].end()]
    if not code.NAME.search(phrase):
        return None
    instead = f" Write it like {ticked(rewrite.inserted[0].strip())}." if rewrite.inserted else ""
    return CodeChange(
        trigger=replace(base, all_of=(phrase,)), advice=f"Avoid {ticked(phrase)} here.{instead}"
    )
