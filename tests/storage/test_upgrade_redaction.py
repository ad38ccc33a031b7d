"""An upgrade takes out the secrets that release 1 let in, wherever they lie."""

import sqlite3
from contextlib import closing

import orjson
import pytest

from experience_engine.environment.home import find_home
from experience_engine.memory.cipher import Cipher
from experience_engine.storage import spool
from experience_engine.storage.database import Database
from experience_engine.storage.errors import LockedError
from experience_engine.storage.redaction import redact_body
from experience_engine.storage.rows import Rows
from experience_engine.storage.schema import records_in
from tests.support.records import Note, notes_of

SECRET = "Zq8vT01kLm3Xw9Rb4Yc7Hd"
CIPHER = Cipher(bytes(range(32)))


def leave_format_1(store, cipher=None):
    notes_of(store).put(Note("a", text=f"DB_PW={SECRET} ./run"))
    store.record_set("a kind that is gone", Note).put(Note("b", tags=(f"curl -su ann:{SECRET} a.test",)))
    store.blob_store("vector").put_many({"of a": b"\0\1"})
    store.reseal(cipher, cipher and "passphrase:00")
    with store.database.transaction() as connection:
        connection.exec_driver_sql("DELETE FROM store_migrations WHERE version > 1")
    store.close()


def bodies(store, cipher):
    """Of the store and of its one backup, opened."""
    database, rows = store.database, Rows(cipher)
    with database.transaction() as connection:
        tables = ["records", *database.backup_tables(connection)]
        found = [dict(rows.read(connection, table=records_in(table))) for table in tables]
    for file in database.backup_files():
        with closing(sqlite3.connect(file)) as backup:
            stored = backup.execute("SELECT kind, id, body FROM records").fetchall()
        keyed = {(kind, rows.real_id(kind, id)): body for kind, id, body in stored}
        found.append({key: rows._open(key, body) for key, body in keyed.items()})
    return found


def files_with_secret():
    files = [file for file in find_home().folder.rglob("*") if file.is_file()]
    return [file.name for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("cipher", [None, CIPHER], ids=["plain", "encrypted"])
def test_the_store_and_its_backup_are_redacted(open_store, url, cipher):
    leave_format_1(open_store(url), cipher)
    if cipher:
        with pytest.raises(LockedError):  # the tables are upgraded now, and the text when the key comes
            open_store(url)
    store = open_store(url, cipher)
    assert notes_of(store).get("a").text == "DB_PW=[REDACTED] ./run"
    current, backup = bodies(store, cipher)
    assert current == backup
    assert {id for _, id in current} == {"a", "b"}
    assert SECRET not in repr(current)
    assert files_with_secret() == []


def test_an_upgrade_that_is_cut_short_is_finished_by_the_next_start(open_store, monkeypatch):
    def fail(self):
        raise KeyboardInterrupt

    leave_format_1(open_store())
    with monkeypatch.context() as patched:
        patched.setattr(Database, "compact", fail)
        with pytest.raises(KeyboardInterrupt):
            open_store()
    (find_home().backups / "damaged.db").write_text(SECRET * 100)
    assert files_with_secret()
    open_store()
    assert files_with_secret() == []


@pytest.mark.parametrize("cipher", [None, CIPHER], ids=["plain", "encrypted"])
def test_a_spool_of_release_1_is_redacted_when_it_is_read(tmp_path, cipher):
    file, body = tmp_path / "unsaved", orjson.dumps({"id": "a", "text": f"DB_PW={SECRET}"})
    spool.write_spool(file, cipher, {"note": {"a": (body, body)}})
    file.write_bytes(file.read_bytes()[:1].upper() + file.read_bytes()[1:])
    clean = b'{"id":"a","text":"DB_PW=[REDACTED]"}'
    assert spool.read_spool(file, cipher) == {"note": {"a": (clean, clean)}}
    assert file.read_bytes()[:1].islower()
    assert spool.read_spool(file, cipher) == {"note": {"a": (clean, clean)}}


def test_ids_stay_and_a_value_goes_from_the_trigger_that_repeats_it():
    record = {
        "project": "V1StGXR8Z5jdHi6BmyT3kQ",
        "trigger": {"having": ["hotel22"]},
        "examples": [{"bad": "mysql -photel22"}],
        "traces": [{"arguments": [["db_pw", "marmalade"], ["limit", "20"]]}],
    }
    cleaned = redact_body(orjson.dumps(record)).decode()
    assert cleaned == orjson.dumps(record).decode().replace("hotel22", "[REDACTED]").replace(
        "marmalade", "[REDACTED]"
    )
