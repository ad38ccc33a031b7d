"""What the stores that live in a dictionary have in common."""

from __future__ import annotations

from experience_engine.memory.base import MemoryItem, MemoryMetadata
from experience_engine.memory.filters import IDS, filters, matching


class VolatileStore:
    """A store in memory.

    Holds the very objects that it is given, so a later change to one shows in the store.
    """

    def __init__(self) -> None:
        self._items: dict[str, MemoryItem] = {}

    async def add(self, item: MemoryItem) -> None:
        self._items[item.id] = item

    async def get(self, item_id: str) -> MemoryItem | None:
        return self._items.get(item_id)

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        removed = self._find(metadata)
        for item in removed:
            del self._items[item.id]
        return len(removed)

    def __len__(self) -> int:
        return len(self._items)

    def _ids(self) -> tuple[str, ...]:
        """Picks the metadata that a filter may look at."""
        return IDS

    def _find(
        self, metadata: MemoryMetadata | None, query: str = "", **fields: str | None
    ) -> list[MemoryItem]:
        return matching(self._items.values(), filters(metadata, self._ids(), **fields), query)
