"""Memory items, and what every store of them promises."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from experience_engine.memory.categories import MemoryCategory
from experience_engine.memory.errors import MemoryError
from experience_engine.memory.tasks import timestamp

__all__ = [
    "AIMemory",
    "AgentMemory",
    "HumanMemory",
    "MemoryCategory",
    "MemoryError",
    "MemoryItem",
    "MemoryMetadata",
    "MemoryStatus",
    "MemoryStore",
    "SystemMemory",
    "ToolMemory",
]


class MemoryStatus(StrEnum):
    """The stages of an item's life, in order."""

    DRAFT = "draft"
    ACCEPTED = "accepted"
    DISCARD = "discard"


class MemoryMetadata(BaseModel):
    """The ids that say whose memory an item is. As a filter, only the ids that are set count."""

    model_config = ConfigDict(frozen=True)

    user_id: str | None = None
    session_id: str | None = None
    task_id: str | None = None
    agent_id: str | None = None
    extra: dict[str, Any] = Field(default_factory=dict)


_CLASSES: dict[str, type[MemoryItem]] = {}


class MemoryItem(BaseModel):
    """One memory.

    A subclass with its own default `memory_type` comes back from every store as that subclass.
    """

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    content: str
    memory_type: str
    category: MemoryCategory | None = None
    status: MemoryStatus = MemoryStatus.ACCEPTED
    metadata: MemoryMetadata = Field(default_factory=MemoryMetadata)
    created_at: str = Field(default_factory=timestamp)
    updated_at: str = Field(default_factory=timestamp)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        if isinstance(memory_type := cls.model_fields["memory_type"].default, str):
            _CLASSES.setdefault(memory_type, cls)

    def transition(self, new_status: MemoryStatus) -> None:
        """Moves the item on, in place. Anything but a step forward raises `MemoryError`."""
        life = list(MemoryStatus)
        if new_status not in life[life.index(self.status) + 1 :]:
            raise MemoryError(
                f"Cannot transition from {self.status} to {new_status}: "
                "an item only moves forward through draft, accepted and discard."
            )
        self.status, self.updated_at = MemoryStatus(new_status), timestamp()


class SystemMemory(MemoryItem):
    memory_type: str = "system"


class HumanMemory(MemoryItem):
    memory_type: str = "human"


class AIMemory(MemoryItem):
    memory_type: str = "ai"
    tool_calls: list[dict[str, Any]] = Field(default_factory=list)


class ToolMemory(MemoryItem):
    memory_type: str = "tool"
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool = False


def dump_item(item: MemoryItem) -> dict[str, Any]:
    """Turns the item into JSON values."""
    try:
        return item.model_dump(mode="json")
    except ValueError as error:
        raise MemoryError(f"Item {item.id} cannot be saved ({error}). Give it only JSON values.") from error


def load_item(fields: Mapping[str, Any]) -> MemoryItem:
    """Reverses `dump_item`. The item gets the class of its `memory_type`, if it fits that class."""
    with suppress(KeyError, ValidationError):
        return _CLASSES[fields["memory_type"]].model_validate(fields)
    return MemoryItem.model_validate(fields)


@runtime_checkable
class MemoryStore(Protocol):
    async def add(self, item: MemoryItem) -> None:
        """Keeps the item, in place of any with the same id."""

    async def get(self, item_id: str) -> MemoryItem | None: ...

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
        """Returns the items that pass every filter, discarded ones too unless `status` excludes them."""

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        """Removes the items that match, or all, and returns how many that was."""


@dataclass
class AgentMemory:
    short_term: MemoryStore
    long_term: MemoryStore
