"""Memory in a PostgreSQL database."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import sqlalchemy as sql
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from experience_engine.environment.extras import explain_missing
from experience_engine.memory.backends.sql import SQLMemoryStore
from experience_engine.memory.errors import MemoryError


class PostgresMemoryStore(SQLMemoryStore):
    """A store in PostgreSQL. It connects again by itself after the server restarts."""

    _remedy = "Check the server and the DSN."

    def __init__(self, dsn: str = "postgresql://localhost/exo") -> None:
        try:
            url = sql.make_url(dsn)
        except (sql.exc.ArgumentError, ValueError):
            url = None
        if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
            raise MemoryError("The DSN is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/NAME.")
        self.dsn = dsn
        self._url = url

    def _create_engine(self) -> AsyncEngine:
        url = self._url.set(
            drivername="postgresql+psycopg", query={"connect_timeout": "10", **self._url.query}
        )
        try:
            return create_async_engine(url, pool_pre_ping=True, hide_parameters=True)
        except ImportError:
            raise MemoryError(explain_missing("PostgresMemoryStore", "postgres")) from None

    def _for_migration(self, driver: Any) -> AbstractContextManager[object]:
        from experience_engine.memory.backends.raw_postgres import RawConnection  # imports psycopg

        return nullcontext(RawConnection(driver))

    def __repr__(self) -> str:
        return f"PostgresMemoryStore(dsn={self._url.set(query={}).render_as_string(hide_password=True)!r})"
