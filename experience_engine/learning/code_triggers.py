"""Derives triggers from how bad lines were rewritten. It knows tokens and brackets, and no language."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.marks import contains
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning.rewrites import Rewrite

_TOKEN = re.compile(r"\w+|[^\w\s]")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_DECLARES = re.compile(r"\b(?:def|fn|func|function|class|type|struct|const|let|var|val)\s+(?:\([^)]*\) )?$")
_DECLARATION = re.compile(
    r"\b(?:def|fn|func|function|class|type|struct|const|let|var|val) +(?:\([^)\n]*\) )?(\w+)"
    r"|\b(\w+(?:, \w+){0,3}) :="
)
_MOST_NAMES = 4
_ASSIGNED = re.compile(r"(?:, \w+)* ?:?=(?!=)")
_QUALIFIER = re.compile(r"\w+(?:\.|::|->)$")
_MEMBERS = re.compile(r"(?:(?:\.|::|->)\w+)+(?=[(<])")
_VARIABLE = re.compile(r"[a-z]+(?:[A-Z_][a-z]+)+")
_CALL = re.compile(r"(?:\w+(?:\.|::|->))?\w+!?(?=\()")
_SETTING = re.compile(r"""\s*["']?([\w.-]+)["']?\s*[=:]\s*["']?([\w.-]+)["']?,?""")


@dataclass(frozen=True, slots=True)
class Name:
    """One occurrence of a name, with what stands around it."""

    text: str
    before: str
    after: str
    in_string: bool

    def weight(self, reason: str) -> int:
        """How likely it is to be what the mistake is about, as opposed to what it was applied to."""
        used = self.after[:1] in ("(", "<", "!") or self.before.endswith("@")
        own = _DECLARES.search(self.before) or (_ASSIGNED.match(self.after) and "(" not in self.before)
        return (
            3 * _mentions(reason, self.text)
            + 2 * used
            + (self.after[:1] == "." or self.after[:2] == "::" or self.before[-1:] in (".", ":"))
            + self.text[0].isupper()
            - 2 * self.in_string
            - 6 * bool(own)
        )


def code_triggers(rewrite: Rewrite, reason: str) -> Iterator[CodeTrigger]:
    """The most general first."""
    base = CodeTrigger(files=code.kindred(rewrite.path), in_tests=code.is_test(rewrite.path))
    for trigger in _derive(rewrite, reason, base):
        yield trigger
        if subject := subject_of(rewrite, trigger):
            yield replace(trigger, all_of=(*trigger.all_of, subject))


def following(rewrite: Rewrite, reason: str) -> CodeTrigger | None:
    """Recognises an edit that is written the good way."""
    best = _best(_fresh(rewrite.inserted, rewrite.removed or rewrite.bad), reason)
    return (
        CodeTrigger((best.text,), files=code.kindred(rewrite.path)) if best and not rewrite.undone else None
    )


def declared_in(texts: Iterable[str]) -> frozenset[str]:
    found = (groups for text in texts for groups in _DECLARATION.findall(text[:20_000]))
    return frozenset(name for groups in found for group in groups for name in code.NAME.findall(group))


def is_sweeping(rewrite: Rewrite) -> bool:
    """So many names came or went that no one of them can be called the mistake."""
    gone, new = _fresh(rewrite.removed, rewrite.inserted), _fresh(rewrite.inserted, rewrite.bad)
    return (
        len({name.text for name in gone}) > _MOST_NAMES or len({name.text for name in new}) > 2 * _MOST_NAMES
    )


def subject_of(rewrite: Rewrite, trigger: CodeTrigger) -> str:
    """The type that the changed call was given, before and after."""
    key = code.NAME.findall(" ".join(trigger.all_of))
    kept = {name.text for name in _names(rewrite.inserted)}
    for name in _names(rewrite.removed):
        is_type = name.text[0].isupper() and not name.text.isupper() and not name.in_string
        if key and is_type and contains(name.before, key[-1]) and name.text in kept:
            return name.text
    return ""


def _derive(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    gone = _fresh(rewrite.removed, rewrite.inserted)
    if len(rewrite.removed) == 1 and (setting := _SETTING.fullmatch(rewrite.removed[0])):
        yield replace(base, all_of=(setting[1], setting[2]))
    elif best := _best(gone, reason):
        alone = len({name.text for name in gone}) == 1
        if best.weight(reason) >= (0 if alone or best.in_string else 2) and not _is_renaming(best, rewrite):
            yield _replaced(best, rewrite, reason, base)
    elif rewrite.removed and not gone:
        yield from _reshaped(rewrite, reason, base)
    elif not rewrite.removed:
        yield from _left_out(rewrite, reason, base)


def _is_renaming(name: Name, rewrite: Rewrite) -> bool:
    """Part of an address was changed, or the same member was asked of another variable."""
    if name.in_string:
        return "://" in name.before
    member = _MEMBERS.match(name.after)
    return bool(member and _VARIABLE.fullmatch(name.text) and member[0] in "".join(rewrite.inserted))


def _replaced(name: Name, rewrite: Rewrite, reason: str, base: CodeTrigger) -> CodeTrigger:
    if name.in_string:
        return replace(base, all_of=(*_enclosing_call(name.before, qualified=False), name.text))
    if name.before.endswith("@"):
        bare = not name.after.startswith("(")
        return replace(base, all_of=("@", name.text), unless=(f"{name.text}(",) if bare else ())
    phrase = name.text
    if members := _MEMBERS.match(name.after):
        phrase = re.findall(r"\w+\W+\w+$", name.text + members[0])[0]
    elif name.after[:1] == ".":
        phrase += "."
    elif (qualifier := _QUALIFIER.search(name.before)) and qualifier[0].rstrip(".:->") not in "".join(
        rewrite.inserted
    ):
        phrase = qualifier[0] + name.text
    elif (argument := re.match(r"\((\w+)", name.after)) and _mentions(reason, argument[1]):
        phrase += argument[0] if argument[1][0].isupper() else ""
    # People name a family of calls by what its members start with.
    family = [it for it in re.findall(r"\w+\.\w+", reason) if phrase.startswith(it) and it != phrase]
    return replace(base, all_of=(f"{family[0]}*" if family else phrase,))


def _reshaped(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    """Every name was kept: something was added to the line, a sign changed, or the line moved inwards."""
    if not rewrite.inserted:
        return
    old = rewrite.removed[0]
    new = max(rewrite.inserted, key=lambda line: SequenceMatcher(None, old.strip(), line.strip()).ratio())
    named = _best([it for it in _names([old]) if _mentions(reason, it.text)], reason)
    if named and not old[0].isspace() and all(it[0].isspace() for it in rewrite.inserted if named.text in it):
        yield replace(base, all_of=(named.text,), unindented=True)
        return
    was, now = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    diff = SequenceMatcher(None, [it[0] for it in was], [it[0] for it in now], False).get_opcodes()
    change = next((it for it in diff if it[0] != "equal"), None)
    if change is None:
        return
    action, start, end, new_start, new_end = change
    if action != "insert":
        yield from _other_signs(old, was, start, end, base)
        return
    at = was[start].start() if start < len(was) else len(old)
    put = new[now[new_start].start() : now[new_end - 1].end()]
    needed = _best(_fresh([new], [old]), reason)
    if re.fullmatch(r"\w+(?: \w+)+", put) and start:
        yield replace(base, all_of=(old[was[max(start - 2, 0)].start() : at].strip(),), absent=(put,))
    elif call := _enclosing_call(old[:at], qualified=needed is not None):
        if (
            needed
            and needed.in_string
            and " " in new[at:].partition(")")[0].rpartition('"')[0].rpartition('"')[2]
        ):
            return  # a message was reworded
        if needed:
            yield replace(base, all_of=call, absent=(needed.text,))
        elif old[at - 1 : at + 1] == "()":
            yield replace(base, all_of=(f"{call[0]}()",))
    elif needed and (wrapped := _CALL.search(old, at) or _CALL.search(old)):
        yield replace(base, all_of=(wrapped[0],), absent=(needed.text,))


def _other_signs(
    line: str, tokens: list[re.Match[str]], start: int, end: int, base: CodeTrigger
) -> Iterator[CodeTrigger]:
    if any(token[0][0].isalnum() for token in tokens[start:end]):
        return  # only a number or a repeated name
    if end < len(tokens) and code.NAME.fullmatch(tokens[end][0]):
        yield replace(base, all_of=(line[tokens[start].start() : tokens[end].end()],))
    elif start and (keyword := re.match(r"\s*(\w+) \w", line)):
        yield replace(base, all_of=(keyword[1], line[tokens[start - 1].start() : tokens[end - 1].end()]))


def _left_out(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    """A line was missing. The call to blame is the one whose result that line uses."""
    needed = _best(_fresh(rewrite.inserted, rewrite.bad), reason)
    used = set(re.findall(r"\w+", " ".join(rewrite.inserted)))
    if needed is None or needed.weight(reason) < 1 or len(rewrite.inserted) > 2:
        return
    for line in rewrite.bad:
        results, equals, value = line.partition("=")
        if equals and not used.isdisjoint(re.findall(r"\w+", results)) and (call := _CALL.search(value)):
            yield replace(base, all_of=(call[0],), absent=(needed.text,))
            return


def _enclosing_call(before: str, qualified: bool) -> tuple[str, ...]:
    depth = 0
    for at in range(len(before) - 1, -1, -1):
        depth += (before[at] == ")") - (before[at] == "(")
        if depth < 0:
            callee = re.search(r"(?:\w+\.)?\w+$" if qualified else r"\w+$", before[:at])
            return (callee[0],) if callee else ()
    return ()


def _names(lines: tuple[str, ...] | list[str]) -> Iterator[Name]:
    for line in lines:
        strings = [found.span() for found in _STRING.finditer(line)]
        for found in code.NAME.finditer(line):
            start, end = found.span()
            yield Name(
                found[0], line[:start], line[end:], any(left < start < right for left, right in strings)
            )


def _fresh(lines: tuple[str, ...] | list[str], others: tuple[str, ...] | list[str]) -> list[Name]:
    known = {name.text for name in _names(others)}
    return [name for name in _names(lines) if name.text not in known]


def _best(names: list[Name], reason: str) -> Name | None:
    return max(names, key=lambda name: (name.weight(reason), len(name.text)), default=None)


def _mentions(reason: str, name: str) -> bool:
    spaced = reason.replace("-", " ")
    return len(name) > 2 and (contains(spaced, name) or contains(spaced.lower(), f"{name}s"))
