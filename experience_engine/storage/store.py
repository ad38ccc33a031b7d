"""The record of everything learned: record sets in memory, saved to SQL a transaction at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, overload

import sqlalchemy as sql
from pydantic import TypeAdapter, ValidationError

from experience_engine.core.records import R, RecordSet
from experience_engine.memory.cipher import Cipher
from experience_engine.memory.errors import DecryptionError
from experience_engine.memory.migrations import exclusive
from experience_engine.storage.blobs import BlobStore
from experience_engine.storage.database import Database, scratch_database
from experience_engine.storage.errors import LockedError, StoreError
from experience_engine.storage.merge import merge
from experience_engine.storage.on_demand import OnDemand
from experience_engine.storage.redaction import redact_if_owed
from experience_engine.storage.rows import Key, Rows
from experience_engine.storage.schema import SCRUB_OWED, records, state
from experience_engine.storage.spool import Changes, read_spool, write_spool

S = TypeVar("S", bound=RecordSet[Any])

_ROWS_PER_READ = 50
_REMOVALS_KEPT = 100_000
"""For how many saves a shared database remembers a removal, so that other daemons hear of it."""


@dataclass(frozen=True, slots=True)
class RecordKind:
    record_set: RecordSet[Any]
    codec: TypeAdapter[Any]
    unite: Collection[str]


class Store:
    """Only the writer calls it. Nothing on a hook's path touches the database."""

    def __init__(self, database: Database, cipher: Cipher | None = None) -> None:
        self.database = database
        self.kinds: dict[str, RecordKind] = {}
        self.blob_stores: dict[str, BlobStore] = {}
        with database.transaction() as connection:
            now = connection.execute(sql.select(state)).one()
        self._revision: int = now.revision
        self._key_check: bytes | None = now.key_check
        self._rows = Rows(_checked(cipher, now.key_check))
        redact_if_owed(database, self._rows)
        self._left_over = read_spool(database.spool, self._rows.cipher)
        """From the last run, of the kinds that have not been loaded yet."""
        self._spooled: object = None

    @property
    def encrypted(self) -> bool:
        return self._key_check is not None

    @overload
    def record_set(self, kind: str, type: type[R], *, unite: Collection[str] = ()) -> RecordSet[R]: ...
    @overload
    def record_set(self, kind: str, type: type[R], record_set: S, *, unite: Collection[str] = ()) -> S: ...
    def record_set(
        self, kind: str, type: type[R], record_set: RecordSet[R] | None = None, *, unite: Collection[str] = ()
    ) -> RecordSet[R]:
        """Loads the records of one kind. `unite` names tuple fields to which several daemons may add."""
        if kind not in self.kinds:
            self.kinds[kind] = RecordKind(
                RecordSet() if record_set is None else record_set, TypeAdapter(type), unite
            )
            if isinstance(record_set, OnDemand):
                record_set.read_saved = partial(self._read_saved, kind)
            else:
                with self.database.transaction() as connection:
                    self._pull(connection, records.c.kind == kind, records.c.body.is_not(None))
            self._take_over(kind)
        return self.kinds[kind].record_set

    def blob_store(self, kind: str) -> BlobStore:
        if kind not in self.blob_stores:
            self.blob_stores[kind] = BlobStore(kind, self.database, lambda: self._rows)
            self.blob_stores[kind].unsaved = {
                id: body for id, (_, body) in self._left_over.pop(kind, {}).items()
            }
        return self.blob_stores[kind]

    @property
    def revision(self) -> int:
        """A number that grows with each save, here or by a daemon that shares the database."""
        return self._revision

    @property
    def unsaved(self) -> int:
        record_sets = sum(len(kind.record_set.unsaved) for kind in self.kinds.values())
        return record_sets + sum(len(blob_store.unsaved) for blob_store in self.blob_stores.values())

    def save(self) -> None:
        """Writes every change or none. After a failure the changes are still unsaved."""
        if self.unsaved:
            self._save()

    def refresh(self) -> None:
        """Takes in what other daemons have saved."""
        if self.database.shared:
            with self.database.transaction() as connection:
                now = connection.execute(sql.select(state)).one()
                self._catch_up(connection, now.revision, now.key_check)
            self._release()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Marks work that one daemon does at a time, on what the others have saved."""
        if not self.database.shared:
            yield
            return
        with self.database.connect() as connection, exclusive(connection, "alone"):
            self.refresh()
            yield
            self.save()

    def use_key(self, cipher: Cipher | None) -> None:
        """Checks a key, and follows another daemon that has encrypted or decrypted the store."""
        with self.database.transaction() as connection:
            key_check = connection.scalar(sql.select(state.c.key_check))
        self._rows, self._key_check = Rows(_checked(cipher, key_check)), key_check

    def reseal(self, cipher: Cipher | None, key_source: str | None) -> None:
        """Encrypts every record under `cipher`, or with None decrypts them, in one transaction."""
        self.save()
        rows, key_check = Rows(cipher), cipher.seal(b"") if cipher else None
        kinds = sql.select(records.c.kind).where(records.c.kind != SCRUB_OWED).distinct()
        with self.database.connect() as connection:
            with connection.begin():
                revision = self._begin_writing(connection)
                for kind in connection.scalars(kinds).all():
                    bodies = dict(self._rows.read(connection, records.c.kind == kind))
                    connection.execute(records.delete().where(records.c.kind == kind))
                    rows.write(connection, bodies, revision)
                connection.execute(state.update().values(key_check=key_check, key_source=key_source))
                self.database.owe_scrub(connection)
            # Before a blob store's reader can have the connection.
            self._rows, self._key_check, self._revision = rows, key_check, revision
        self.database.scrub()

    def scrub(self) -> None:
        """Saves, then erases what is left on disk of removed records."""
        self._save(owing_scrub=True)
        self.database.scrub()

    def close(self) -> None:
        self.database.close()

    def _save(self, *, owing_scrub: bool = False) -> None:
        try:
            with self.database.transaction() as connection:
                revision = self._begin_writing(connection)
                changed, blobs = self._changes()
                bodies = {key: self._encode(key, record) for key, record in changed.items()} | blobs
                self._rows.write(connection, bodies, revision)
                if None in bodies.values():
                    self._drop_removals(connection, revision)
                if owing_scrub:
                    self.database.owe_scrub(connection)
        except StoreError as error:
            self._spool(*self._changes())
            # A spool under a key that a teammate has replaced cannot be read after a restart.
            error.is_spooled = bool(self.database.spool) and not (
                self.encrypted and isinstance(error, LockedError)
            )
            raise
        self._revision = revision
        for (name, id), record in changed.items():
            self.kinds[name].record_set.mark_saved(id, record)
        for (name, id), body in blobs.items():
            if self.blob_stores[name].unsaved.get(id) is body:
                del self.blob_stores[name].unsaved[id]
        self._release()
        self._spool({}, {})

    def _release(self) -> None:
        for kind in self.kinds.values():
            if isinstance(kind.record_set, OnDemand):
                kind.record_set.release()

    def _read_saved(self, kind: str, id: str | None) -> Iterator[Any]:
        """Reads a few rows at a time, so that the caller holds neither the connection nor all of them."""
        wanted = [records.c.kind == kind, records.c.body.is_not(None)]
        if id is not None:
            wanted.append(records.c.id == self._rows.stored_id(id))
        with self.database.transaction() as connection:
            ids = connection.scalars(sql.select(records.c.id).where(*wanted)).all()
        for start in range(0, len(ids), _ROWS_PER_READ):
            with self.database.transaction() as connection:
                batch = records.c.id.in_(ids[start : start + _ROWS_PER_READ])
                found = list(self._rows.read(connection, *wanted, batch))
            yield from (self._decode(key, body) for key, body in found)

    def _changes(self) -> tuple[dict[Key, Any], dict[Key, bytes | None]]:
        """Returns the records and the blobs that are unsaved."""
        changed = {
            (name, id): kind.record_set.get(id)
            for name, kind in self.kinds.items()
            for id in list(kind.record_set.unsaved)
        }
        blobs = {
            (name, id): body
            for name, blob_store in self.blob_stores.items()
            for id, body in blob_store.unsaved.copy().items()
        }
        return changed, blobs

    def _spool(self, changed: dict[Key, Any], blobs: dict[Key, bytes | None]) -> None:
        if self.database.spool is None or self._spooled == (changed, blobs):
            return
        changes: Changes = {name: {} for name, _ in (*changed, *blobs)} | self._left_over
        for (name, id), record in changed.items():
            base = record and self.kinds[name].record_set.unsaved[id]  # nothing is kept of what was removed
            changes[name][id] = self._encode((name, id), base), self._encode((name, id), record)
        for (name, id), body in blobs.items():
            changes[name][id] = None, body
        write_spool(self.database.spool, self._rows.cipher, changes)
        self._spooled = changed, blobs

    def _take_over(self, name: str) -> None:
        """Makes the last run's unsaved changes again, on what has been saved since."""
        kind = self.kinds[name]
        for id, bodies in self._left_over.pop(name, {}).items():
            base, ours = (self._decode((name, id), body) for body in bodies)
            theirs = kind.record_set.get(id)
            if record := ours if theirs == base else _joined(base, ours, theirs, kind):
                kind.record_set.put(record)
            else:
                kind.record_set.remove(id)

    def _begin_writing(self, connection: sql.Connection) -> int:
        connection.execute(state.update().values(revision=state.c.revision + 1))
        now = connection.execute(sql.select(state)).one()
        self._catch_up(connection, now.revision - 1, now.key_check)
        return int(now.revision)

    def _catch_up(self, connection: sql.Connection, revision: int, key_check: bytes | None) -> None:
        self.database.check_format(connection)
        if key_check != self._key_check:
            raise LockedError(
                "Another daemon has encrypted or decrypted the store, so nothing more is saved or received. "
                "Run `experience unlock`."
            )
        if revision != self._revision:
            self._pull(connection, records.c.revision > self._revision, records.c.kind.in_(self.kinds))
            self._revision = revision

    def _pull(self, connection: sql.Connection, *conditions: sql.ColumnElement[bool]) -> None:
        for (name, id), body in self._rows.read(connection, *conditions):
            kind = self.kinds[name]
            record = theirs = self._decode((name, id), body)
            with kind.record_set.changing:
                if id in kind.record_set.unsaved:
                    record = _joined(kind.record_set.unsaved[id], kind.record_set.get(id), theirs, kind)
                    kind.record_set.unsaved[id] = theirs
                kind.record_set.load(id, record)

    def _drop_removals(self, connection: sql.Connection, revision: int) -> None:
        last = revision - _REMOVALS_KEPT if self.database.shared else revision
        connection.execute(records.delete().where(records.c.body.is_(None), records.c.revision <= last))

    def _encode(self, key: Key, record: object) -> bytes | None:
        return None if record is None else self.kinds[key[0]].codec.dump_json(record)

    def _decode(self, key: Key, body: bytes | None) -> Any:
        try:
            return None if body is None else self.kinds[key[0]].codec.validate_json(body)
        except ValidationError as error:
            raise self._rows.damaged(key, error.errors()[0]["msg"]) from None


def scratch_store() -> Store:
    """Makes a store that touches no file, for replay, the demo and tests."""
    return Store(scratch_database())


def key_source(database: Database) -> str | None:
    """Returns what `reseal` was told of the key's source; None if the store is not encrypted."""
    with database.transaction() as connection:
        source: str | None = connection.scalar(sql.select(state.c.key_source))
    return source


def _joined(base: Any, ours: Any, theirs: Any, kind: RecordKind) -> Any:
    """Merges two changes to a record. A removal on either side stands: it may be a purge."""
    return ours and theirs and merge(base, ours, theirs, kind.unite)


def _checked(cipher: Cipher | None, key_check: bytes | None) -> Cipher | None:
    if key_check is None:
        return None
    if cipher is None:
        raise LockedError("The store is encrypted, and its key is not at hand. Run `experience unlock`.")
    try:
        cipher.open(key_check)
    except DecryptionError:
        raise LockedError(
            "That passphrase or key does not open the store, and nothing was changed. "
            "Run `experience unlock` with the right one."
        ) from None
    return cipher
