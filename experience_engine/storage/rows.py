"""Reads and writes records, sealed if the store is encrypted."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sql

from experience_engine.memory.cipher import Cipher
from experience_engine.memory.errors import DecryptionError
from experience_engine.storage.errors import StoreError
from experience_engine.storage.schema import records

Key = tuple[str, str]
"""A record's kind and id."""

_TAMPERED = "it was changed after it was encrypted"
_UPSERT = sql.text(
    "INSERT INTO records (kind, id, revision, body) VALUES (:kind, :id, :revision, :body) "
    "ON CONFLICT (kind, id) DO UPDATE SET revision = excluded.revision, body = excluded.body"
)


@dataclass(frozen=True, slots=True)
class Rows:
    """Ids are sealed too: some name a project, and the others are hashes of text that could be guessed."""

    cipher: Cipher | None

    def read(
        self,
        connection: sql.Connection,
        *conditions: sql.ColumnElement[bool],
        table: sql.TableClause = records,
    ) -> Iterator[tuple[Key, bytes | None]]:
        """Yields the records that meet the conditions. A body of None is a record that was removed."""
        query = sql.select(table.c.kind, table.c.id, table.c.body).where(*conditions)
        # Closed on a failure too, or SQLite would stay in the middle of this read.
        with connection.execute(query) as rows:
            for kind, id, body in rows:
                key = kind, self.real_id(kind, id)
                yield key, None if body is None else self._open(key, body)

    def write(self, connection: sql.Connection, bodies: Mapping[Key, bytes | None], revision: int) -> None:
        rows = [
            {
                "kind": key[0],
                "id": self.stored_id(key[1]),
                "revision": revision,
                "body": self.seal(key, body),
            }
            for key, body in bodies.items()
        ]
        if rows:
            connection.execute(_UPSERT, rows)

    def stored_id(self, id: str) -> str:
        return self.cipher.seal_name(id) if self.cipher else id

    def real_id(self, kind: str, stored: str) -> str:
        try:
            return self.cipher.open_name(stored) if self.cipher else stored
        except DecryptionError:
            raise _damaged(kind, stored, _TAMPERED) from None

    def damaged(self, key: Key, cause: str) -> StoreError:
        return _damaged(key[0], self.stored_id(key[1]), cause)

    def seal(self, key: Key, body: bytes | None) -> bytes | None:
        return self.cipher.seal(body, _identity(key)) if self.cipher and body is not None else body

    def _open(self, key: Key, body: bytes) -> bytes:
        try:
            return self.cipher.open(body, _identity(key)) if self.cipher else body
        except DecryptionError:
            raise self.damaged(key, _TAMPERED) from None


def _damaged(kind: str, stored_id: str, cause: str) -> StoreError:
    return StoreError(
        f"The stored {kind} {stored_id} cannot be read: {cause}. "
        "Restore the store from a copy, or delete that row from its `records` table."
    )


def _identity(key: Key) -> bytes:
    return "\0".join(key).encode()
