"""One search over several stores."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

from experience_engine.memory.categories import MemoryCategory

log = logging.getLogger(__name__)


class Identified(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=Identified)
T_co = TypeVar("T_co", bound=Identified, covariant=True)
_NEWEST = attrgetter("created_at")


class Searchable(Protocol[T_co]):
    """A memory store, or any other source of records."""

    async def search(self, *, query: str, limit: int, category: MemoryCategory | None) -> Sequence[T_co]: ...


class SearchManager(Generic[T]):
    """Searches several sources as one.

    Results come highest `rank` first, which by default is newest first.
    """

    def __init__(self, stores: Iterable[Searchable[T]], *, rank: Callable[[T], Any] = _NEWEST) -> None:
        self._stores = list(stores)
        self._rank = rank

    @property
    def stores(self) -> list[Searchable[T]]:
        return list(self._stores)

    async def search(self, query: str, *, limit: int = 10, category: MemoryCategory | None = None) -> list[T]:
        """Asks all stores at once. One that fails is logged and left out; an id's first copy wins."""
        answers = await asyncio.gather(*(_ask(store, query, limit, category) for store in self._stores))
        found: dict[str, T] = {}
        for answer in answers:
            for item in answer:
                found.setdefault(item.id, item)
        return sorted(found.values(), key=self._rank, reverse=True)[: max(limit, 0)]


async def _ask(store: Searchable[T], query: str, limit: int, category: MemoryCategory | None) -> Sequence[T]:
    try:
        return await store.search(query=query, limit=limit, category=category)
    except Exception as error:
        # The error's text could quote the query or a memory.
        log.warning("%s was left out of a search: %s", type(store).__name__, type(error).__name__)
        return []
