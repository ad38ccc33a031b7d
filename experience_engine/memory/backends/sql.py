"""The store over a SQL database. Its subclasses only say how to connect."""

from __future__ import annotations

import asyncio
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import sqlalchemy as sql
from sqlalchemy.ext.asyncio import AsyncEngine

from experience_engine.memory.backends import table
from experience_engine.memory.base import (
    MemoryCategory,
    MemoryError,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
)
from experience_engine.memory.filters import filters
from experience_engine.memory.migrations import Migration, MigrationRegistry, apply_pending

T = TypeVar("T")


class SQLMemoryStore(ABC):
    """What the SQLite and PostgreSQL stores share.

    Open it with `init()` or `async with`. `clear` marks rows as deleted and leaves them in the table.
    """

    _engine: AsyncEngine | None = None
    _remedy: str

    @abstractmethod
    def _create_engine(self) -> AsyncEngine: ...

    @abstractmethod
    def _for_migration(self, driver: Any) -> AbstractContextManager[object]:
        """Gives the driver's connection, as a migration's `up` expects it."""

    async def init(self) -> None:
        if self._engine is None:
            self._engine = self._create_engine()
        try:
            await self._run(table.create)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine is not None:
            await engine.dispose()

    async def __aenter__(self) -> Self:
        await self.init()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def add(self, item: MemoryItem) -> None:
        await self._run(table.upsert, item)

    async def get(self, item_id: str) -> MemoryItem | None:
        return next(iter(await self._run(table.select, {"id": item_id}, "", 1)), None)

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
        wanted = filters(metadata, memory_type=memory_type, category=category, status=status)
        return await self._run(table.select, wanted, query, limit)

    async def get_recent(self, n: int = 10, *, metadata: MemoryMetadata | None = None) -> list[MemoryItem]:
        return await self.search(metadata=metadata, limit=n)

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        return await self._run(table.soft_delete, filters(metadata))

    async def count(self, *, include_deleted: bool = False) -> int:
        return await self._run(table.count, include_deleted)

    async def migrate(self, registry: MigrationRegistry) -> int:
        steps = (replace(migration, up=partial(self._up, migration)) for migration in registry.all)
        return await self._run(apply_pending, MigrationRegistry(steps))

    def _up(self, migration: Migration, connection: sql.Connection) -> None:
        async def run(driver: object) -> None:
            with self._for_migration(driver) as raw:
                if inspect.isawaitable(work := migration.up(raw)):
                    await work

        adapted: Any = connection.connection.dbapi_connection
        adapted.run_async(run)

    async def _run(self, work: Callable[..., T], *arguments: object) -> T:
        if (engine := self._engine) is None:
            raise RuntimeError("The store is not initialized. Call init(), or use `async with`.")

        async def transact() -> T:
            async with engine.connect() as connection:
                result = await connection.run_sync(work, *arguments)
                await connection.commit()
                return result

        try:
            # SQLAlchemy discards a cancelled connection, and with it a whole database that is in memory.
            return await asyncio.shield(transact())
        except (sql.exc.DataError, UnicodeEncodeError):
            raise MemoryError(
                f"{self!r} cannot take this text. Remove NUL characters and lone surrogates from it."
            ) from None
        except sql.exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise MemoryError(f"Cannot use {self!r}: {cause}. {self._remedy}") from error
