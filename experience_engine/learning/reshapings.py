"""Triggers for a rewrite that lost no name: something was added, a sign changed, or a line moved inwards."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from experience_engine.core import code
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning.names import STRING, Name, best, enclosing_call, fresh, mentions, names_in
from experience_engine.learning.rewrites import Rewrite

_TOKEN = re.compile(r"\w+|[^\w\s]")
_CALL = re.compile(r"(?:\w+(?:\.|::|->))?\w+!?(?=\()")
_OPERATOR = re.compile(r"(?<= )[-+*/%<>=!&|?]+(?= )")
_KEEPS = re.compile(r"return|[\w .]+=")
_LEAVES = re.compile(r"\b(?:return|throw|raise|continue)\b")
_PUNCTUATION = frozenset("()[],;.:\"'")


@dataclass(frozen=True, slots=True)
class _Difference:
    """The first place in which a line and its rewriting differ."""

    old: str
    new: str
    tokens: list[re.Match[str]]
    start: int
    end: int
    """The old line's tokens from `start` up to here gave way to `put`."""
    put: str

    @property
    def at(self) -> int:
        return self.tokens[self.start].start() if self.start < len(self.tokens) else len(self.old)

    def span(self, first: int, last: int) -> str:
        tokens = self.tokens[max(first, 0) : last]
        return self.old[tokens[0].start() : tokens[-1].end()] if tokens else ""


def reshaped(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    if not rewrite.inserted:
        return
    old = rewrite.removed[0]
    new = max(rewrite.inserted, key=lambda line: SequenceMatcher(None, old.strip(), line.strip()).ratio())
    named = best([it for it in names_in([old]) if mentions(reason, it.text)], reason)
    if named and not old[0].isspace() and all(it[0].isspace() for it in rewrite.inserted if named.text in it):
        yield replace(base, all_of=(named.text,), unindented=True)
    elif difference := _difference(old, new):
        needed = best(fresh([new], [old]), reason)
        if _KEEPS.fullmatch(difference.put):  # its result is now kept, for the sake of another line
            needed = best(fresh(rewrite.inserted, [old, new]), reason) or needed
        if difference.start == difference.end:
            yield from _added(difference, needed, base)
        else:
            yield from _exchanged(difference, needed, base)
    elif not rewrite.undone:
        # The line itself is as it was, and has been put inside another.
        wrapper = best(fresh(rewrite.inserted, rewrite.bad), reason)
        if wrapper and (call := _CALL.search(old)):
            yield replace(base, all_of=(call[0],), absent=(wrapper.text,))


def left_out(rewrite: Rewrite, reason: str, base: CodeTrigger) -> Iterator[CodeTrigger]:
    """A line was missing. To blame is the call whose result it uses, or else the one that it now precedes."""
    needed = best(fresh(rewrite.inserted, rewrite.bad), reason)
    guards = bool(_LEAVES.search(" ".join(rewrite.inserted)))
    if needed is None or needed.is_common or len(rewrite.inserted) > 3:
        return
    base = replace(base, absent=(needed.text,))
    at = rewrite.good.index(rewrite.inserted[0]) if rewrite.inserted[0] in rewrite.good else 0
    first, inner, last = (*rewrite.good[at : at + 3], "", "")[:3]
    if (first, last) == rewrite.inserted and (enclosed := re.search(r"\w+(?:\.|->)\w+|\w+(?=\()", inner)):
        opening = best(fresh([first], rewrite.bad), reason) or needed
        yield replace(base, all_of=(enclosed[0],), absent=(opening.text,))  # it was put between the two
        return
    used = set(re.findall(r"\w+", " ".join(rewrite.inserted)))
    for line in rewrite.bad:
        results, equals, value = line.partition("=")
        if equals and not used.isdisjoint(re.findall(r"\w+", results)) and (call := _CALL.search(value)):
            yield replace(base, all_of=(call[0],))
            return
    if not guards and not mentions(reason, needed.text):
        return
    above, below = rewrite.good[:at][-1:], rewrite.good[at + len(rewrite.inserted) :][:1]
    for line in (*below, *above):
        if line.strip() in rewrite.added and (call := _CALL.search(line)):
            keyword = re.search(r"\b([a-z]+) [\w.]+\(", above[0]) if above and line not in above else None
            yield replace(base, all_of=(call[0],), near=(keyword[1],) if keyword else ())
            return


def just_as_it_was(rewrite: Rewrite, base: CodeTrigger) -> Iterator[CodeTrigger]:
    """Where nothing more general can be said of one changed line: the change itself, in its call."""
    if len(rewrite.removed) != 1 or len(rewrite.inserted) != 1:
        return
    change = _difference(rewrite.removed[0], rewrite.inserted[0])
    if not change or _string_around(change.old, change.at):
        return
    call = enclosing_call(change.old[: change.at], qualified=False)
    if rewrite.undone and call and change.old[: change.at].endswith("("):
        yield replace(base, all_of=(f"{call[0]}(",), unless=(f"{call[0]}({change.put})",))  # a setting
    elif call and change.start < change.end:
        yield replace(base, all_of=(*call, change.span(change.start, change.end + 1)))


def _difference(old: str, new: str) -> _Difference | None:
    was, now = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    one, other = ([it[0].replace("'", '"') for it in tokens] for tokens in (was, now))
    for action, start, end, new_start, new_end in SequenceMatcher(None, one, other, False).get_opcodes():
        if action != "equal":
            put = new[now[new_start].start() : now[new_end - 1].end()] if new_end > new_start else ""
            return _Difference(old, new, was, start, end, put)
    return None


def _added(change: _Difference, needed: Name | None, base: CodeTrigger) -> Iterator[CodeTrigger]:
    old, at = change.old, change.at
    if not change.start and _KEEPS.fullmatch(change.put) and (discarded := re.search(r"\w+(?=\()", old)):
        yield replace(base, all_of=(discarded[0],), unless=("=", "return"))  # its result was thrown away
    elif re.fullmatch(r"\w+(?: \w+)+", change.put) and change.start:
        yield replace(base, all_of=(change.span(change.start - 2, change.start),), absent=(change.put,))
    elif needed and needed.in_string and " " in _string_around(change.new, len(needed.before)):
        return  # a message was reworded
    elif lost := [it for it in _OPERATOR.findall(old) if it not in _OPERATOR.findall(change.new)]:
        # An operator gave way to a call.
        right = old.partition(f" {lost[0]} ")[2]
        if operand := _CALL.search(right) or _CALL.search(old) or re.search(r"\w+$", right.split(" ")[0]):
            yield replace(base, all_of=(operand[0], lost[0]))
    elif (
        needed
        and change.put.lstrip(".").startswith(f"{needed.text}(")
        and needed.before.endswith(".")
        and (link := re.match(r"\.?(\w+)", old[at:]))
    ):
        # A link was put into a chain of calls.
        head = re.search(r"\b([A-Z]\w+)(?:\.\w+)*\.?$", old[:at])
        yield replace(base, all_of=(*(head.groups() if head else ()), f".{link[1]}"), absent=(needed.text,))
    elif needed and change.put.endswith("=") and (kept := _CALL.match(old, at)):
        yield replace(base, all_of=(kept[0],), absent=(needed.text,))
    elif call := enclosing_call(old[: at + change.put.startswith("(")], qualified=needed is not None):
        # A long method says enough by itself, whichever variable it is called on.
        call = (re.sub(r"^[a-z]\w*(?=\.[a-z]\w{5})", "", call[0]),)
        if needed and change.span(change.start - 1, change.start).isdigit() and change.put[0] in "*.":
            bare = change.span(change.start - 2, change.start + 1)  # a number lacked its unit
            yield replace(base, all_of=(*call, bare), any_number=True)
        elif needed and needed.before.endswith("(") and needed.after[:2] in ('("', "('"):
            yield replace(base, all_of=(f'{call[0]}("',))
        elif needed:
            yield replace(base, all_of=call, absent=(needed.text,))
        elif old[at - 1 : at + 1] == "()":
            yield replace(base, all_of=(f"{call[0]}()",))
        else:
            yield from _in_a_string(change, base)
    elif needed and (wrapped := _CALL.search(old, at) or _CALL.search(old)):
        yield replace(base, all_of=(wrapped[0],), absent=(needed.text,))
    elif needed and (first := next(names_in([old]), None)):
        opening = change.span(change.start - 1, change.start + 1)
        bracket = (opening,) if opening[-1:] in ("[", "{", '"') else ()
        yield replace(base, all_of=(first.text, *bracket), absent=(needed.text,))
    elif re.fullmatch(r"\w\w+", word := change.span(change.start - 1, change.start)) and change.start == 1:
        yield replace(base, all_of=(word,), unless=(f"{word} {change.put}",))
    elif change.start:
        yield replace(base, all_of=(change.span(change.start - 3, change.start + 2),))


def _exchanged(change: _Difference, needed: Name | None, base: CodeTrigger) -> Iterator[CodeTrigger]:
    start, end, tokens = change.start, change.end, change.tokens
    gone = change.span(start, end)
    if re.search(r"\b\d", gone):
        call = enclosing_call(change.old[: change.at], qualified=False)
        if needed and re.search("[a-z]", gone):
            yield replace(base, all_of=(gone,), any_number=True)  # a format or a unit
        elif needed and call:
            yield replace(base, all_of=(*call, change.span(start - 1, end)), any_number=True)
        elif needed and start == 1:
            yield replace(base, all_of=(change.span(0, 1),), unless=(needed.text,))
        return
    if _string_around(change.old, change.at):
        yield from _in_a_string(change, base)
    elif re.search(r"\w\w", gone):
        return  # a name that is also elsewhere on the line
    elif end < len(tokens) and code.NAME.fullmatch(tokens[end][0]):
        yield replace(base, all_of=(change.span(start, end + 1),))
    elif start and (keyword := re.match(r"\s*(\w+) \w", change.old)):
        yield replace(base, all_of=(keyword[1], change.span(start - 1, end)))
    elif (call := enclosing_call(change.old[: change.at], qualified=False)) and start:
        yield replace(base, all_of=(*call, change.span(start - 1, end + 1)))
    else:
        yield replace(base, all_of=(change.span(start - 1, end + 1),))


def _in_a_string(change: _Difference, base: CodeTrigger) -> Iterator[CodeTrigger]:
    """The words of a string belong to the one call; its signs say how it was put together."""
    call = enclosing_call(change.old[: change.at], qualified=True)
    strings = (_string_around(line, change.at) or line for line in (change.old, change.new))
    old, new = (Counter(re.findall(r"[^\w\s]", it)) for it in strings)
    lost, gained = ([it for it in some if it not in _PUNCTUATION] for some in (old - new, new - old))
    if call and (lost or gained):
        yield replace(base, all_of=(*call, *lost[:1]), absent=() if lost else (gained[0],))
    elif (
        call and len(change.put) == 1 and not (sign := change.span(change.start - 1, change.start)).isalnum()
    ):
        yield replace(
            base, all_of=(*call, change.span(change.start - 1, change.end)), unless=(sign + change.put,)
        )


def _string_around(line: str, at: int) -> str:
    return next((it[0] for it in STRING.finditer(line) if it.start() <= at < it.end()), "")
