"""Redacts what an earlier version stored, whose rules knew fewer secrets.

A migration cannot do it, because it runs before an encrypted store's key is known. It leaves a row of the
kind `REDACTION_OWED` instead, which stays until the old bytes are gone too.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import Any

import orjson
import sqlalchemy as sql

from experience_engine.core.redact import Redactor
from experience_engine.storage.database import Database, open_backup
from experience_engine.storage.errors import StoreError
from experience_engine.storage.rows import Rows
from experience_engine.storage.schema import REDACTION_OWED, SCRUB_OWED, records, records_in, state

VECTORS = "vector"
_WITHOUT_TEXT = (VECTORS, "seen", "cursor", "tally", SCRUB_OWED, REDACTION_OWED)
_IDENTIFYING = frozenset({"id", "project", "session", "agent", "senders", "marks", "cluster"})
"""Fields by which records are found. A program's own ids may look generated."""


def redact_body(body: bytes) -> bytes:
    """Redacts every text of a record, whatever its kind. Returns the same bytes if it was clean."""
    try:
        record = orjson.loads(body)
    except orjson.JSONDecodeError:
        return body  # loading it reports the damage
    redactor = Redactor()
    cleaned = _with_texts(record, redactor.redact_named)
    # A trigger may hold by itself a value that an example shows to be a secret.
    cleaned = _with_texts(cleaned, lambda _, text: redactor.drop_repeats(text))
    return body if cleaned == record else orjson.dumps(cleaned)


def redact_if_owed(database: Database, rows: Rows) -> None:
    """Redacts the store and its backups. If it is cut short, the next start does it again."""
    owed = records.c.kind == REDACTION_OWED
    with database.transaction() as connection:
        if not connection.scalar(sql.select(records.c.kind).where(owed)):
            return
        connection.execute(state.update().values(revision=state.c.revision + 1))  # teammates wait here
        revision = connection.execute(sql.select(state.c.revision)).scalar_one()
        for table in (records.name, *database.backup_tables(connection)):
            _redact_table(connection, records_in(table), rows, revision)
    for file in database.backup_files():
        try:
            with closing(open_backup(file)) as backup:
                with backup.transaction() as connection:
                    _redact_table(connection, records, rows, None)
                backup.compact()
        except StoreError:  # a backup that cannot be read restores nothing, and may still hold secrets
            for part in file.parent.glob(f"{file.name}*"):
                part.unlink()
    database.compact()
    with database.transaction() as connection:
        connection.execute(records.delete().where(owed))


def _redact_table(
    connection: sql.Connection, table: sql.TableClause, rows: Rows, revision: int | None
) -> None:
    found = rows.read(connection, table.c.kind.not_in(_WITHOUT_TEXT), table=table)
    changed = {key: cleaned for key, body in found if body and (cleaned := redact_body(body)) != body}
    for key, body in changed.items():
        row = table.update().where(table.c.kind == key[0], table.c.id == rows.stored_id(key[1]))
        connection.execute(row.values(body=rows.seal(key, body), revision=revision or table.c.revision))
    if changed:
        # A vector gives away much of its text. Those that are still needed are made again.
        connection.execute(table.delete().where(table.c.kind == VECTORS))


def _with_texts(value: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """Applies `change` to each text. It is also given the text's name, if that is a tool's argument."""
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return {field: _field(field, item, change) for field, item in value.items()}


def _field(field: str, value: Any, change: Callable[[str, str], str]) -> Any:
    if field in _IDENTIFYING:
        return value
    if field == "arguments" and isinstance(value, dict):
        return {name: _with_texts(item, change, name) for name, item in value.items()}
    if field == "arguments" and isinstance(value, list) and all(isinstance(pair, list) for pair in value):
        return [[name, *(_with_texts(item, change, name) for item in rest)] for name, *rest in value]
    return _with_texts(value, change)
