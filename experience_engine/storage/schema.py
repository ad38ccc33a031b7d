"""The tables, and the numbered migrations that make them."""

from __future__ import annotations

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    LargeBinary,
    MetaData,
    String,
    Table,
    TableClause,
    Text,
    column,
    select,
    table,
    text,
)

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
REDACTION_OWED = "redaction-owed"
"""The kind of a row that exists from an upgrade until the stored text has been redacted again."""

state = Table(
    "state",
    _metadata,
    # Every write raises this first. The row's lock puts writers in order, so no reader can miss a revision.
    Column("revision", BigInteger, nullable=False),
    Column("key_check", LargeBinary),
    Column("key_source", Text),
)


def records_in(name: str) -> TableClause:
    """Describes a table with the columns of `records`, such as a backup."""
    return table(name, *(column(original.name, original.type) for original in records.c))


def _create_tables(connection: Connection) -> None:
    _metadata.create_all(connection)
    connection.execute(state.insert().values(revision=0))


def _owe_redaction(connection: Connection) -> None:
    """Has the store redacted when it is next opened. A release that finds more secrets repeats this step."""
    connection.execute(records.delete().where(records.c.kind == REDACTION_OWED))
    if connection.scalar(select(records.c.kind).limit(1)):
        connection.execute(records.insert().values(kind=REDACTION_OWED, id="", revision=0, body=b""))


MIGRATIONS = MigrationRegistry(
    [
        Migration(1, "Records and state", _create_tables),
        # The number also makes release 1 refuse a store with statuses and triggers that it does not know.
        Migration(2, "Proposals, steps and wider redaction", _owe_redaction),
    ]
)
