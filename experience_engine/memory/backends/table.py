"""The table of memory items, and the statements that SQLite and PostgreSQL both run on it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from experience_engine.memory.base import MemoryItem, dump_item, load_item
from experience_engine.memory.filters import Filters, mentions
from experience_engine.memory.migrations import exclusive

_JSON = sql.JSON().with_variant(postgresql.JSONB(), "postgresql")
_FIELDS = ("id", "content", "memory_type", "status", "metadata", "created_at", "updated_at")
_INSERT: dict[str, Callable[[sql.Table], Any]] = {"sqlite": sqlite.insert, "postgresql": postgresql.insert}
_POSITION = {"sqlite": sql.func.instr, "postgresql": sql.func.strpos}
_MOST_ROWS = 2**31 - 1

# The same columns as exo-memory's, so either library opens the other's database.
ITEMS = sql.Table(
    "memory_items",
    sql.MetaData(),
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("content", sql.Text, nullable=False),
    sql.Column("memory_type", sql.Text, nullable=False),
    sql.Column("status", sql.Text, nullable=False, server_default="accepted"),
    sql.Column("metadata", _JSON, nullable=False, server_default="{}"),
    sql.Column("extra_json", _JSON, nullable=False, server_default="{}"),  # category and subclass fields
    sql.Column("created_at", sql.Text, nullable=False),
    sql.Column("updated_at", sql.Text, nullable=False),
    sql.Column("deleted", sql.SmallInteger, nullable=False, server_default="0"),
    sql.Column("version", sql.Integer, nullable=False, server_default="1"),
)
_LIVE = ITEMS.c.deleted == sql.literal_column("0")  # A partial index is not used for a parameter.


def _field(name: str) -> Any:
    if name == "category":
        return ITEMS.c.extra_json[name].as_string()
    column, _, key = name.partition(".")
    return ITEMS.c[column][key].as_string() if key else ITEMS.c[column]


for _name in ("memory_type", "status", "created_at"):
    sql.Index(f"idx_{_name}", _field(_name), sqlite_where=_LIVE, postgresql_where=_LIVE)
for _name in ("user", "session"):
    sql.Index(f"idx_metadata_{_name}", _field(f"metadata.{_name}_id"), postgresql_where=_LIVE).ddl_if(
        dialect="postgresql"
    )


def create(connection: sql.Connection) -> None:
    with exclusive(connection, ITEMS.name):
        ITEMS.create(connection, checkfirst=True)


def upsert(connection: sql.Connection, item: MemoryItem) -> None:
    extra = dump_item(item)
    row = {name: extra.pop(name) for name in _FIELDS} | {"extra_json": extra, "deleted": 0}
    insert = _INSERT[connection.dialect.name](ITEMS).values(row)
    changes = {name: insert.excluded[name] for name in row if name != "id"}
    # A new version keeps its place in time, but a cleared row has nothing to pass on.
    changes["created_at"] = sql.case((_LIVE, ITEMS.c.created_at), else_=insert.excluded.created_at)
    changes["version"] = ITEMS.c.version + 1
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=changes))


def select(connection: sql.Connection, wanted: Filters, query: str, limit: int) -> list[MemoryItem]:
    """Builds the query for the matching rows, newest first."""
    limit = min(max(limit, 0), _MOST_ROWS)
    statement = sql.select(ITEMS).where(_passes(wanted)).order_by(ITEMS.c.created_at.desc(), ITEMS.c.id)
    if not query.isascii():
        # SQLite folds the case of ASCII alone, and PostgreSQL of whatever its locale knows.
        with connection.execute(statement.execution_options(yield_per=200)) as rows:
            return list(islice((_item(row) for row in rows if mentions(row.content, query)), limit))
    if query:
        position = _POSITION[connection.dialect.name]
        statement = statement.where(position(sql.func.lower(ITEMS.c.content), query.lower()) > 0)
    return [_item(row) for row in connection.execute(statement.limit(limit))]


def soft_delete(connection: sql.Connection, wanted: Filters) -> int:
    return connection.execute(ITEMS.update().where(_passes(wanted)).values(deleted=1)).rowcount


def count(connection: sql.Connection, include_deleted: bool) -> int:
    statement = sql.select(sql.func.count()).select_from(ITEMS)
    return connection.execute(statement if include_deleted else statement.where(_LIVE)).scalar_one()


def _passes(wanted: Filters) -> sql.ColumnElement[bool]:
    return sql.and_(_LIVE, *(_field(name) == value for name, value in wanted.items()))


def _item(row: sql.Row[Any]) -> MemoryItem:
    return load_item(row.extra_json | {name: getattr(row, name) for name in _FIELDS})
