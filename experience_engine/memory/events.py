"""A store that announces what was done to it."""

from __future__ import annotations

from experience_engine.memory.base import (
    MemoryCategory,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    MemoryStore,
)
from experience_engine.memory.bus import EventBus

__all__ = ["MEMORY_ADDED", "MEMORY_CLEARED", "MEMORY_SEARCHED", "EventBus", "MemoryEventEmitter"]

MEMORY_ADDED = "memory:added"
MEMORY_SEARCHED = "memory:searched"
MEMORY_CLEARED = "memory:cleared"


class MemoryEventEmitter:
    """A wrapper that emits on `bus` after each operation that succeeds, except `get`."""

    def __init__(self, store: MemoryStore, bus: EventBus | None = None) -> None:
        self.store = store
        self.bus = bus or EventBus()

    async def add(self, item: MemoryItem) -> None:
        await self.store.add(item)
        await self.bus.emit(MEMORY_ADDED, item=item)

    async def get(self, item_id: str) -> MemoryItem | None:
        return await self.store.get(item_id)

    async def search(
        self,
        *,
        query: str = "",
        metadata: MemoryMetadata | None = None,
        memory_type: str | None = None,
        category: MemoryCategory | None = None,
        status: MemoryStatus | None = None,
        limit: int = 10,
    ) -> list[MemoryItem]:
        results = await self.store.search(
            query=query,
            metadata=metadata,
            memory_type=memory_type,
            category=category,
            status=status,
            limit=limit,
        )
        await self.bus.emit(MEMORY_SEARCHED, results=results, query=query)
        return results

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        count = await self.store.clear(metadata=metadata)
        await self.bus.emit(MEMORY_CLEARED, count=count, metadata=metadata)
        return count

    def __repr__(self) -> str:
        return f"MemoryEventEmitter(store={self.store!r})"
