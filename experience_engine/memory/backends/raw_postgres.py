"""What a migration is handed on PostgreSQL: asyncpg's calls, as exo-memory's migrations make them."""

from __future__ import annotations

from collections.abc import Iterable, KeysView, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

import psycopg


class Record:
    """A row, read by position or by name."""

    def __init__(self, names: Sequence[str], values: Sequence[Any]) -> None:
        self._values = values
        self._by_name = dict(zip(names, values, strict=True))

    def __getitem__(self, key: int | str) -> Any:
        return self._by_name[key] if isinstance(key, str) else self._values[key]

    def keys(self) -> KeysView[str]:
        return self._by_name.keys()


class RawConnection:
    """The connection that a migration is given.

    Parameters are `$1`, `$2` and so on. Without any, `execute` takes several statements.
    """

    def __init__(self, connection: psycopg.AsyncConnection[Any]) -> None:
        self._connection = connection

    async def execute(self, query: str, *arguments: object) -> str:
        async with psycopg.AsyncRawCursor(self._connection) as cursor:
            await cursor.execute(query, arguments or None, prepare=False)
            return cursor.statusmessage or ""

    async def executemany(self, query: str, arguments: Iterable[Sequence[object]]) -> None:
        async with psycopg.AsyncRawCursor(self._connection) as cursor:
            await cursor.executemany(query, arguments)

    async def fetch(self, query: str, *arguments: object) -> list[Record]:
        async with psycopg.AsyncRawCursor(self._connection) as cursor:
            await cursor.execute(query, arguments or None, prepare=False)
            names = [column.name for column in cursor.description or ()]
            return [Record(names, row) for row in await cursor.fetchall()] if names else []

    async def fetchrow(self, query: str, *arguments: object) -> Record | None:
        return next(iter(await self.fetch(query, *arguments)), None)

    async def fetchval(self, query: str, *arguments: object, column: int = 0) -> Any:
        row = await self.fetchrow(query, *arguments)
        return None if row is None else row[column]

    def transaction(self) -> AbstractAsyncContextManager[object]:
        """Opens a savepoint within the migration's own transaction."""
        return self._connection.transaction()
