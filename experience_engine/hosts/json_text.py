"""Edits JSON, with or without comments, as text: every byte that an edit is not about stays as it is.

`remove` undoes `put` exactly. An object or list that was empty before `put` gets a blank line before its
closing bracket, by which `remove` tells it from one that `put` made.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from experience_engine.hosts.files import BOM, newline_of

Place = Sequence[str | int]
"""Keys and indexes from the top of the document."""

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*"'
_COMMENT = r"//[^\r\n]*+|/\*[\s\S]*?(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(f'({_STRING}|"[^\n]*+)|{_COMMENT}')
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING}|\"[^\n]*+|[\[{{]\s*+,)|,(?=\s*+[\]}}])")
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|[\[\]{{}},:]|[\w.+-]++)")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_SPACE = " \t\r\n"


@dataclass(slots=True)
class _Item:
    key: str | int
    start: int
    value: int
    end: int
    comma: int | None = None


@dataclass(slots=True)
class _Container:
    opening: int
    closing: int
    items: list[_Item]

    def find(self, key: str | int) -> _Item | None:
        return next((item for item in reversed(self.items) if item.key == key), None)


def parse(text: str, *, comments: bool = False, last_commas: bool = False) -> Any:
    """Parses the text. A `json.JSONDecodeError` has the line and column of the text as given."""

    def blanked(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    text = text.removeprefix(BOM)
    if comments:
        text = _STRING_OR_COMMENT.sub(blanked, text)
    return json.loads(_STRING_OR_LAST_COMMA.sub(blanked, text) if last_commas else text)


def render(value: object, like: str = "", indent: str = "") -> str:
    return json.dumps(value, indent=_unit(like), ensure_ascii=False).replace("\n", newline_of(like) + indent)


def put(text: str, place: Place, value: object) -> str:
    """Sets a value, making the objects and lists on the way. An index that a list lacks appends to it."""
    start = _top(text)
    for depth, key in enumerate(place):
        container = _container(text, start)
        if (item := container.find(key)) is None:
            for inner in reversed(place[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, container, key, value)
        start = item.value
    assert item is not None
    return text[:start] + render(value, text, _indent_at(text, item.start)) + text[item.end :]


def remove(text: str, place: Place) -> str:
    """Removes a value, and with it the objects and lists that `put` made for it, the top one included."""
    container = _container(text, _top(text))
    for key in place[:-1]:
        outer = container.find(key)
        assert outer is not None
        container = _container(text, outer.value)
    item = container.find(place[-1])
    assert item is not None
    head, tail = text[: item.start], text[item.end :]
    if item.comma is not None:
        tail = text[item.end : item.comma] + text[item.comma + 1 :]
    elif len(container.items) > 1 and (comma := container.items[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    if len(container.items) == 1:
        padding = _padding(text, container)
        if tail.startswith(padding):
            tail = tail.removeprefix(padding)
        elif not (head[container.opening + 1 :] + text[item.end : container.closing]).strip(_SPACE):
            rest = text[: container.opening] + text[container.closing + 1 :]
            return remove(text, place[:-1]) if place[:-1] else rest
    bare = head.rstrip(_SPACE)
    # The line break before the item may be what ends a comment.
    ends_comment = "\n" in head[len(bare) :] and _ends_in_comment(bare)
    return (head if ends_comment and not tail.lstrip(" \t").startswith(("\r", "\n")) else bare) + tail


def _ends_in_comment(text: str) -> bool:
    return any(token[0].startswith("//") and token.end() == len(text) for token in _TOKEN.finditer(text))


def _append(text: str, container: _Container, key: str | int, value: object) -> str:
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    at = len(text[: container.closing].rstrip(_SPACE))
    if not container.items:
        indent = _indent_at(text, container.opening) + _unit(text)
        added = newline_of(text) + indent + label + render(value, text, indent) + _padding(text, container)
        return text[:at] + added + text[at:]
    last = container.items[-1]
    if "\n" in text[container.opening : last.start] or "\n" in text[last.end : container.closing]:
        indent = _indent_at(text, last.start)
        added = newline_of(text) + indent + label + render(value, text, indent)
    else:
        added = " " + label + json.dumps(value, ensure_ascii=False)
    if last.comma is not None:
        return f"{text[:at]}{added},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{added}{text[at:]}"


def _padding(text: str, container: _Container) -> str:
    return 2 * newline_of(text) + _indent_at(text, container.opening)


def _indent_at(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[1])


def _top(text: str) -> int:
    return next(_tokens(text, 0)).start()


def _container(text: str, opening: int) -> _Container:
    """The object or list that opens here, in a text that parses."""
    items: list[_Item] = []
    tokens = _tokens(text, opening + 1)
    while (token := next(tokens))[0] not in "]}":
        if token[0] == ",":
            items[-1].comma = token.start()
            continue
        start, key = token.start(), len(items)
        if text[opening] == "{":
            key, _, token = json.loads(token[0]), next(tokens), next(tokens)
        value, depth = token.start(), int(token[0] in "[{")
        while depth:
            token = next(tokens)
            depth += (token[0] in "[{") - (token[0] in "]}")
        items.append(_Item(key, start, value, token.end()))
    return _Container(opening, token.start(), items)


def _unit(text: str) -> str:
    return found[0] if (found := _INDENT.search(text)) else "  "
