"""Encryption at the level of rows, on SQLite and on PostgreSQL."""

import multiprocessing
import os
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest
import sqlalchemy as sql

from experience_engine.environment.home import find_home
from experience_engine.memory.cipher import Cipher
from experience_engine.storage.errors import LockedError, StoreError
from experience_engine.storage.schema import records
from tests.support.records import Note, notes_of

CIPHER = Cipher(bytes(range(32)))
NOTES = {Note("okapi-1", text="okapi one"), Note("okapi-2", text="okapi " * 5000)}


def fill(store):
    for note in NOTES:
        notes_of(store).put(note)
    store.blob_store("bulk").put_many({"okapi-3": b"okapi three", "empty": b""})
    store.save()
    return store


def assert_whole(store):
    assert set(notes_of(store)) == NOTES
    bulk = store.blob_store("bulk")
    assert bulk.get_many(bulk.ids()) == {"okapi-3": b"okapi three", "empty": b""}


def is_readable(store):
    with store.database.transaction() as connection:
        rows = connection.execute(records.select()).all()
    files = (file.read_bytes() for file in find_home().folder.rglob("*") if file.is_file())
    return "okapi" in str([tuple(row) for row in rows]) or any(b"okapi" in content for content in files)


def test_neither_ids_nor_bodies_are_readable_until_it_is_decrypted(open_store, url):
    fill(open_store(url)).reseal(CIPHER, "test")
    store = open_store(url, CIPHER)
    assert not is_readable(store)
    assert_whole(store)
    for wrong in (None, Cipher(bytes(32))):
        with pytest.raises(LockedError, match="experience unlock"):
            open_store(url, wrong)
    store.reseal(None, None)
    assert_whole(open_store(url))


@pytest.mark.parametrize(
    "change",
    [
        lambda row, other: {"body": row.body[:20] + bytes([row.body[20] ^ 1]) + row.body[21:]},
        lambda row, other: {"body": row.body[:-1]},
        lambda row, other: {"body": b""},
        lambda row, other: {"body": other.body},
        lambda row, other: {"body": b'{"id": "okapi-1", "text": "planted"}'},
        lambda row, other: {"id": "okapi-1"},
    ],
    ids=["a bit", "cut", "emptied", "swapped", "plain", "renamed"],
)
def test_tampering_is_detected(open_store, change):
    store = fill(open_store())
    store.reseal(CIPHER, "test")
    with store.database.transaction() as connection:
        row, other = connection.execute(records.select().where(records.c.kind == "note"))
        connection.execute(records.update().where(records.c.id == row.id).values(change(row, other)))
    with pytest.raises(StoreError, match="changed after it was encrypted"):
        notes_of(open_store(cipher=CIPHER))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("old", "new"), [(None, CIPHER), (CIPHER, None)], ids=["encrypt", "decrypt"])
def test_a_kill_before_any_statement_leaves_the_store_whole(open_store, url, old, new):
    def convert(fatal):
        store, statements = open_store(url, CIPHER), count()

        @sql.event.listens_for(store.database.engine, "before_cursor_execute")
        def die(*_):
            if next(statements) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

        store.reseal(new, new and "test")

    store, outcomes = fill(open_store(url)), set()
    for fatal in count():
        store.reseal(old, old and "test")
        store.close()
        process = multiprocessing.get_context("fork").Process(target=convert, args=(fatal,))
        process.start()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            break
        store = open_store(url, CIPHER)
        assert_whole(store)
        assert is_readable(store) != store.encrypted
        outcomes.add(store.encrypted)
    assert (process.exitcode, outcomes) == (0, {False, True})


def test_a_reader_that_keeps_the_old_text_alive_is_reported(open_store):
    store = fill(open_store())
    with store.database.connect() as connection:
        connection.exec_driver_sql("PRAGMA busy_timeout=0")
    with closing(sqlite3.connect(find_home().database)) as reader:
        reader.executescript("BEGIN; SELECT * FROM records")
        with pytest.raises(StoreError, match="another program"):
            store.reseal(CIPHER, "test")
    assert not is_readable(open_store(cipher=CIPHER))
