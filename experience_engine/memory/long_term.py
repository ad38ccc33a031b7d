"""Knowledge that outlasts a conversation, each piece kept once."""

from __future__ import annotations

from experience_engine.memory.base import MemoryCategory, MemoryItem, MemoryMetadata, MemoryStatus
from experience_engine.memory.dedup import MemUpdateChecker, UpdateDecision
from experience_engine.memory.filters import newest
from experience_engine.memory.orchestrator import (
    ExtractionTask,
    ExtractionType,
    Extractor,
    MemoryOrchestrator,
    OrchestratorConfig,
)
from experience_engine.memory.tasks import TaskStatus
from experience_engine.memory.volatile import VolatileStore

__all__ = [
    "ExtractionTask",
    "ExtractionType",
    "Extractor",
    "LongTermMemory",
    "MemoryOrchestrator",
    "OrchestratorConfig",
    "TaskStatus",
]


class LongTermMemory(VolatileStore):
    """A store that keeps out duplicates.

    Without an `update_checker`, skips an item whose content and type it already has.
    """

    def __init__(self, *, namespace: str = "default", update_checker: MemUpdateChecker | None = None) -> None:
        super().__init__()
        self.namespace = namespace
        self._checker = update_checker or MemUpdateChecker()

    async def add(self, item: MemoryItem) -> None:
        # An item is no duplicate of its own earlier version.
        others = [other for other in self._items.values() if other.id != item.id]
        verdict = await self._checker.check(item, others)
        if verdict.decision == UpdateDecision.SKIP:
            return
        if verdict.decision != UpdateDecision.ADD:
            for replaced in verdict.delete_ids:
                self._items.pop(replaced, None)
        if verdict.decision == UpdateDecision.MERGE and verdict.merged_content:
            item = item.model_copy(update={"content": verdict.merged_content})
        await super().add(item)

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
        """Returns the matching items, newest first."""
        found = self._find(metadata, query, memory_type=memory_type, category=category, status=status)
        return newest(found, limit)

    def __repr__(self) -> str:
        return f"LongTermMemory(namespace={self.namespace!r}, items={len(self)})"
