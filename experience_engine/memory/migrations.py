"""Numbered schema changes, each applied once, in a transaction of its own."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol, runtime_checkable

import sqlalchemy as sql

from experience_engine.memory.errors import MigrationError as MigrationError

HISTORY_TABLE = "_migrations"


@dataclass(frozen=True)
class Migration:
    """One change of a schema.

    `up` is handed the connection. `down` is for your own use: nothing here runs it.
    """

    version: int
    description: str
    up: Callable[[Any], object]
    down: Callable[[Any], object] | None = None


class MigrationRegistry:
    def __init__(self, migrations: Iterable[Migration] = ()) -> None:
        self._by_version: dict[int, Migration] = {}
        for migration in migrations:
            self.register(migration)

    def register(self, migration: Migration) -> None:
        if migration.version in self._by_version:
            raise MigrationError(f"Migration {migration.version} is already registered. Use another version.")
        self._by_version[migration.version] = migration

    @property
    def all(self) -> list[Migration]:
        return [self._by_version[version] for version in sorted(self._by_version)]

    def list_pending(self, current_version: int) -> list[Migration]:
        return [migration for migration in self.all if migration.version > current_version]


@runtime_checkable
class _Migratable(Protocol):
    async def migrate(self, registry: MigrationRegistry) -> int: ...


async def run_migrations(store: object, registry: MigrationRegistry) -> int:
    """Applies what is pending to an opened SQLite or PostgreSQL store, and returns how many that was."""
    if not isinstance(store, _Migratable):
        raise MigrationError(
            f"Unsupported store {type(store).__name__}: migrations need a SQLite or PostgreSQL store."
        )
    return await store.migrate(registry)


def current_version(connection: sql.Connection, table: str = HISTORY_TABLE) -> int:
    """Reads the highest version applied, or 0. It writes nothing, and ends any transaction that it began."""
    if not connection.in_transaction():
        with connection.begin():
            return current_version(connection, table)
    if not sql.inspect(connection).has_table(table):
        return 0
    return connection.scalar(sql.select(sql.func.max(_history(table).c.version))) or 0


def apply_pending(connection: sql.Connection, registry: MigrationRegistry, table: str = HISTORY_TABLE) -> int:
    """Applies what is pending, on a connection that has no open transaction. Returns how many that was.

    Processes that do this at once take turns. A step that fails is rolled back; earlier ones stay.
    """
    pending = registry.list_pending(current_version(connection, table))
    return sum(_apply(connection, migration, table) for migration in pending)


def _apply(connection: sql.Connection, migration: Migration, table: str) -> bool:
    history = _history(table)
    try:
        with exclusive(connection, table):
            if current_version(connection, table) >= migration.version:
                return False  # Another process applied it while we waited.
            history.create(connection, checkfirst=True)
            migration.up(connection)
            applied_at = datetime.now(UTC).isoformat()
            connection.execute(
                history.insert().values((migration.version, migration.description, applied_at))
            )
    except Exception as error:
        raise MigrationError(
            f"Migration {migration.version} ({migration.description}) failed and was rolled back: {error}"
        ) from error
    return True


@contextmanager
def exclusive(connection: sql.Connection, name: str) -> Iterator[None]:
    """Opens a transaction that covers schema changes, and that one process at a time holds under `name`."""
    with connection.begin():
        driver: Any = connection.connection.driver_connection
        if connection.dialect.name == "postgresql":
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
        elif not driver.in_transaction:
            # Left alone, the sqlite3 module would commit each schema change as it runs.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield


def _history(table: str) -> sql.Table:
    return sql.Table(
        table,
        sql.MetaData(),
        sql.Column("version", sql.BigInteger, primary_key=True, autoincrement=False),
        sql.Column("description", sql.Text, nullable=False),
        sql.Column("applied_at", sql.Text, nullable=False),
    )
