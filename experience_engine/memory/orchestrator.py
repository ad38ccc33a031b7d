"""Has a model draw lasting knowledge from a conversation, and stores it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol, runtime_checkable

from experience_engine.memory.base import MemoryItem, MemoryMetadata, MemoryStore
from experience_engine.memory.prompts import fill
from experience_engine.memory.tasks import Task, TaskQueue, TaskStatus


class ExtractionType(StrEnum):
    USER_PROFILE = "user_profile"
    AGENT_EXPERIENCE = "agent_experience"
    FACTS = "facts"


_PROMPTS = {
    ExtractionType.USER_PROFILE: (
        "List the user's preferences, habits and background as this conversation shows them.\n\n{content}"
    ),
    ExtractionType.AGENT_EXPERIENCE: (
        "List the lessons in this conversation: what the agent tried, what worked, what failed.\n\n{content}"
    ),
    ExtractionType.FACTS: "List the factual statements and decisions in this conversation.\n\n{content}",
}


@runtime_checkable
class Extractor(Protocol):
    async def extract(self, prompt: str, /) -> str: ...


@dataclass(frozen=True)
class OrchestratorConfig:
    extraction_types: tuple[ExtractionType, ...] = tuple(ExtractionType)
    prompts: Mapping[ExtractionType, str] = field(default_factory=dict)
    min_items: int = 3
    """For the caller to consult: `submit` takes any number."""

    def get_prompt(self, extraction_type: ExtractionType) -> str:
        return self.prompts.get(extraction_type, _PROMPTS[extraction_type])


@dataclass
class ExtractionTask(Task):
    extraction_type: ExtractionType
    source_items: list[MemoryItem]
    metadata: MemoryMetadata | None = None


class MemoryOrchestrator(TaskQueue[ExtractionTask]):
    def __init__(self, store: MemoryStore, *, config: OrchestratorConfig | None = None) -> None:
        super().__init__()
        self.store = store
        self.config = config or OrchestratorConfig()

    def submit(
        self,
        items: Sequence[MemoryItem],
        *,
        extraction_type: ExtractionType | None = None,
        metadata: MemoryMetadata | None = None,
    ) -> list[ExtractionTask]:
        """Queues one task for `extraction_type`, or one for each configured type."""
        kinds = [extraction_type] if extraction_type else self.config.extraction_types
        return [self.add_task(ExtractionTask(ExtractionType(kind), list(items), metadata)) for kind in kinds]

    async def process(
        self, task_id: str, extractor: Extractor, *, metadata: MemoryMetadata | None = None
    ) -> ExtractionTask:
        """Stores the answer under `metadata`, else under the task's. An exception only fails the task."""
        task = self.get_task(task_id)
        if task is None:
            raise KeyError(f"No task has the id {task_id!r}.")
        with task.running():
            prompt = fill(self.config.get_prompt(task.extraction_type), task.source_items)
            text = await extractor.extract(prompt)
            owner = metadata or task.metadata or MemoryMetadata()
            await self.store.add(
                MemoryItem(content=text, memory_type=task.extraction_type.value, metadata=owner)
            )
            task.complete(text)
        return task

    async def process_all(
        self, extractor: Extractor, *, metadata: MemoryMetadata | None = None
    ) -> list[ExtractionTask]:
        return [
            await self.process(task.task_id, extractor, metadata=metadata)
            for task in self.list_tasks(status=TaskStatus.PENDING)
            if task.status == TaskStatus.PENDING  # Another caller may have taken it meanwhile.
        ]

    def __repr__(self) -> str:
        return f"MemoryOrchestrator(store={self.store!r}, tasks={len(self._tasks)})"
