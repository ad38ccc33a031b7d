"""Memory in a SQLite file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from experience_engine.memory.backends.sql import SQLMemoryStore
from experience_engine.memory.errors import MemoryError


class SQLiteMemoryStore(SQLMemoryStore):
    """A store in a SQLite file.

    `db_path` may be `:memory:`. Its default is exo-memory's, so that existing memories are found.
    """

    _remedy = "Check that the path names a SQLite file that you may write, on a disk with free space."

    def __init__(self, db_path: str | os.PathLike[str] | None = None) -> None:
        self.db_path = os.path.expanduser(db_path or os.environ.get("EXO_MEMORY_PATH") or "~/.exo/memory.db")

    def _create_engine(self) -> AsyncEngine:
        file = Path(self.db_path)
        try:
            if self.db_path != ":memory:" and not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(mode=0o600)
        except OSError as error:
            raise MemoryError(f"Cannot create {file}: {error.strerror}. {self._remedy}") from error
        # One connection, which tasks take in turn: SQLite has one writer, and `:memory:` one connection.
        return create_async_engine(
            sql.URL.create("sqlite+aiosqlite", database=self.db_path),
            connect_args={"timeout": 30},
            poolclass=sql.AsyncAdaptedQueuePool,
            pool_size=1,
            max_overflow=0,
            hide_parameters=True,
        )

    @contextmanager
    def _for_migration(self, driver: Any) -> Iterator[object]:
        driver.row_factory = sqlite3.Row
        try:
            yield driver
        finally:
            driver.row_factory = None

    def __repr__(self) -> str:
        return f"SQLiteMemoryStore(db_path={self.db_path!r})"
