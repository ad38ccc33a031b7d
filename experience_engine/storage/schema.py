"""The tables, and the numbered migrations that make them."""

from __future__ import annotations

from sqlalchemy import BigInteger, Column, Connection, Index, LargeBinary, MetaData, String, Table, Text, text

from experience_engine.memory.migrations import Migration, MigrationRegistry

VERSIONS_TABLE = "store_migrations"
_metadata = MetaData()

records = Table(
    "records",
    _metadata,
    Column("kind", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    # Everything readable is here, so that it can be sealed whole. NULL tells other daemons of a removal.
    Column("body", LargeBinary),
    Index("records_by_revision", "revision"),
    Index("removals", "revision", sqlite_where=text("body IS NULL"), postgresql_where=text("body IS NULL")),
)

SCRUB_OWED = "scrub-owed"
"""The kind of a row that exists from a purge or a change of key until the old bytes have been erased."""

state = Table(
    "state",
    _metadata,
    # Every write raises this first. The row's lock puts writers in order, so no reader can miss a revision.
    Column("revision", BigInteger, nullable=False),
    Column("key_check", LargeBinary),
    Column("key_source", Text),
)


def _create_tables(connection: Connection) -> None:
    _metadata.create_all(connection)
    connection.execute(state.insert().values(revision=0))


def _mark_format_2(connection: Connection) -> None:
    """The tables stay as they are. The number makes release 1 refuse statuses and triggers that it lacks."""


MIGRATIONS = MigrationRegistry(
    [Migration(1, "Records and state", _create_tables), Migration(2, "Proposals and steps", _mark_format_2)]
)
