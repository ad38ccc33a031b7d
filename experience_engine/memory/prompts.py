"""Memories as a model reads them, and a model's replies as we read them."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

Model = Callable[[str], Awaitable[str]]


class Text(Protocol):
    """A `MemoryItem`, or anything else that can be shown as one."""

    @property
    def content(self) -> str: ...

    @property
    def memory_type(self) -> str: ...


def line(item: Text) -> str:
    return f"[{item.memory_type.upper()}]: {item.content}"


def fill(prompt: str, items: Iterable[Text]) -> str:
    """Puts the items in place of `{content}`. Other braces may be single, or doubled as for format."""
    content = "\n".join(map(line, items))
    try:
        return prompt.format(content=content)
    except (LookupError, ValueError, AttributeError, TypeError):
        return prompt.replace("{content}", content)


def json_in(reply: str) -> object:
    """Parses a reply as JSON, with or without a code fence. Returns None if it is not JSON."""
    text = reply.strip().strip("`").strip()
    if text[:4].lower() == "json":
        text = text[4:]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
