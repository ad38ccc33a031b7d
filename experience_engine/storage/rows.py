"""Reads and writes the bodies of records, sealed if the store is encrypted."""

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

_UPSERT = sql.text(
    "INSERT INTO records (kind, id, revision, body) VALUES (:kind, :id, :revision, :body) "
    "ON CONFLICT (kind, id) DO UPDATE SET revision = excluded.revision, body = excluded.body"
)


@dataclass(frozen=True, slots=True)
class Rows:
    cipher: Cipher | None

    def read(
        self, connection: sql.Connection, *conditions: sql.ColumnElement[bool]
    ) -> Iterator[tuple[Key, bytes | None]]:
        """A body of None is a record that was removed."""
        query = sql.select(records.c.kind, records.c.id, records.c.body).where(*conditions)
        for kind, id, body in connection.execute(query):
            yield (kind, id), body and self._open((kind, id), body)

    def write(self, connection: sql.Connection, bodies: Mapping[Key, bytes | None], revision: int) -> None:
        rows = [
            {"kind": key[0], "id": key[1], "revision": revision, "body": body and self._seal(key, body)}
            for key, body in bodies.items()
        ]
        if rows:
            connection.execute(_UPSERT, rows)

    def _seal(self, key: Key, body: bytes) -> bytes:
        return self.cipher.seal(body, _identity(key)) if self.cipher else body

    def _open(self, key: Key, body: bytes) -> bytes:
        try:
            return self.cipher.open(body, _identity(key)) if self.cipher else body
        except DecryptionError:
            raise damaged(key, "it was changed after it was encrypted") from None


def damaged(key: Key, cause: str) -> StoreError:
    return StoreError(
        f"The stored {key[0]} {key[1]} cannot be read: {cause}. "
        "Restore the store from a copy, or delete that row from its `records` table."
    )


def _identity(key: Key) -> bytes:
    return "\0".join(key).encode()
