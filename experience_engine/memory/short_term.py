"""The conversation so far, in a shape that a model will accept."""

from __future__ import annotations

from experience_engine.memory.base import (
    AIMemory,
    MemoryCategory,
    MemoryError,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    ToolMemory,
)
from experience_engine.memory.volatile import VolatileStore

_SCOPES = {
    "user": ("agent_id", "user_id"),
    "session": ("agent_id", "user_id", "session_id"),
    "task": ("agent_id", "user_id", "session_id", "task_id"),
}


class ShortTermMemory(VolatileStore):
    """A store for the current conversation.

    `scope` says which of a filter's ids count. `max_rounds` limits what a search sees; 0 is no limit.
    """

    def __init__(self, *, scope: str = "task", max_rounds: int = 0) -> None:
        if scope not in _SCOPES:
            raise MemoryError(f"Invalid scope {scope!r}. Use one of: {', '.join(_SCOPES)}.")
        super().__init__()
        self.scope = scope
        self.max_rounds = max_rounds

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
        """Returns the first `limit` items of the window, oldest first."""
        found = self._find(metadata, query, memory_type=memory_type, category=category, status=status)
        return _without_loose_ends(_last_rounds(found, self.max_rounds))[: max(limit, 0)]

    def _ids(self) -> tuple[str, ...]:
        return _SCOPES[self.scope]

    def __repr__(self) -> str:
        return f"ShortTermMemory(scope={self.scope!r}, max_rounds={self.max_rounds}, items={len(self)})"


def _last_rounds(items: list[MemoryItem], rounds: int) -> list[MemoryItem]:
    starts = [at for at, item in enumerate(items) if item.memory_type == "human"]
    first = starts[-rounds] if 0 < rounds < len(starts) else 0
    return [item for at, item in enumerate(items) if at >= first or item.memory_type == "system"]


def _without_loose_ends(items: list[MemoryItem]) -> list[MemoryItem]:
    """Providers refuse a conversation that ends in a call with no result, or a result with no call."""
    calls: list[object] = []
    end = 0
    for length, item in enumerate(items, 1):
        if isinstance(item, AIMemory) and item.tool_calls:
            calls += [call.get("id") for call in item.tool_calls]
        elif not isinstance(item, ToolMemory) or item.tool_call_id in calls:
            end = length
    return items[:end]
