"""What a search's arguments mean, for every store."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter

from experience_engine.memory.base import MemoryItem, MemoryMetadata

IDS = ("user_id", "session_id", "task_id", "agent_id")

Filters = dict[str, str]
"""The value that each of an item's fields must have, by dotted name: `status`, `metadata.user_id`."""


def filters(metadata: MemoryMetadata | None, ids: Sequence[str] = IDS, **fields: str | None) -> Filters:
    fields |= {f"metadata.{name}": getattr(metadata, name) for name in ids if metadata}
    return {name: str(value) for name, value in fields.items() if value}


def mentions(content: str, query: str) -> bool:
    return query.lower() in content.lower()


def matching(items: Iterable[MemoryItem], wanted: Filters, query: str = "") -> list[MemoryItem]:
    return [
        item
        for item in items
        if all(attrgetter(name)(item) == value for name, value in wanted.items())
        and mentions(item.content, query)
    ]


def newest(items: Iterable[MemoryItem], limit: int) -> list[MemoryItem]:
    return sorted(items, key=attrgetter("created_at"), reverse=True)[: max(limit, 0)]
