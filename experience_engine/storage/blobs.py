"""Bulky values, such as embeddings and trajectories, that stay in the database until asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import sqlalchemy as sql

from experience_engine.storage.database import Database
from experience_engine.storage.rows import Rows
from experience_engine.storage.schema import records

_IDS_PER_QUERY = 500


class BlobStore:
    """Changes can be read back at once, and are written by the store's next save."""

    def __init__(self, kind: str, database: Database, rows: Callable[[], Rows]) -> None:
        self._kind = kind
        self._database = database
        self._rows = rows
        self.unsaved: dict[str, bytes | None] = {}

    def put_many(self, values: Mapping[str, bytes]) -> None:
        self.unsaved.update(values)

    def remove(self, ids: Iterable[str]) -> None:
        self.unsaved.update(dict.fromkeys(ids))

    def get_many(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Returns the values of those ids that have one."""
        unsaved = self.unsaved.copy()
        found = {id: unsaved.get(id) for id in ids}
        stored = [id for id in found if id not in unsaved]
        for start in range(0, len(stored), _IDS_PER_QUERY):
            with self._database.transaction() as connection:
                rows = self._rows()
                wanted = records.c.id.in_([*map(rows.stored_id, stored[start : start + _IDS_PER_QUERY])])
                read = rows.read(connection, records.c.kind == self._kind, wanted)
                found.update((id, body) for (_, id), body in read)
        return {id: body for id, body in found.items() if body is not None}

    def ids(self) -> set[str]:
        unsaved = self.unsaved.copy()
        query = sql.select(records.c.id).where(records.c.kind == self._kind, records.c.body.is_not(None))
        with self._database.transaction() as connection:
            ids = {self._rows().real_id(self._kind, id) for id in connection.scalars(query).all()}
        return {*ids, *unsaved} - {id for id, body in unsaved.items() if body is None}
