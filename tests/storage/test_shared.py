"""Several stores on one PostgreSQL database."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from experience_engine.environment.home import find_home
from experience_engine.memory.cipher import Cipher
from experience_engine.memory.migrations import Migration, MigrationRegistry
from experience_engine.storage.errors import LockedError, StoreError
from experience_engine.storage.schema import MIGRATIONS
from tests.support.isolation import free_port
from tests.support.postgres import Postgres
from tests.support.records import Note, notes_of

CIPHER = Cipher(bytes(range(32)))


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def fragile():
    """A server that tests may stop."""
    with Postgres() as server:
        yield server


def at_once(work, items):
    gate = threading.Barrier(len(items))

    def run(item):
        gate.wait(60)
        return work(item)

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(run, items))


def query(store, statement):
    with store.database.transaction() as connection:
        return connection.exec_driver_sql(statement).scalars().all()


def later(*statements):
    def up(connection):
        for statement in statements:
            connection.exec_driver_sql(statement)

    return MigrationRegistry([*MIGRATIONS.all, Migration(99, "later", up)])


def spools():
    return list(find_home().folder.glob("unsaved-*"))


def test_stores_that_start_together_back_up_and_migrate_once(open_store, url):
    stores = at_once(open_store, [url] * 4)
    notes_of(stores[0]).put(Note("a"))
    stores[0].save()
    assert len(query(stores[0], "SELECT revision FROM state")) == 1

    renaming = later("UPDATE records SET id = id || '+'", "SELECT pg_sleep(0.2)")
    at_once(lambda store: store.database.migrate(renaming), stores)
    assert query(stores[0], "SELECT id FROM records") == ["a+"]
    assert query(stores[0], f"SELECT id FROM records_backup_{MIGRATIONS.all[-1].version}") == ["a"]
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        open_store(url)
    stores[0].database.scrub()
    assert query(stores[0], f"SELECT to_regclass('records_backup_{MIGRATIONS.all[-1].version}')") == [None]


def test_a_running_store_stops_writing_once_a_teammate_has_upgraded_it(open_store, url):
    ours, theirs = open_store(url), open_store(url)
    notes_of(ours).put(Note("a"))
    theirs.database.migrate(later())
    for work in (ours.save, ours.refresh):
        with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
            work()
    assert query(theirs, "SELECT id FROM records") == []
    assert spools()


def test_work_done_alone_sees_what_the_last_one_did(open_store, url):
    def count_up(store):
        notes = notes_of(store)
        for _ in range(10):
            with store.alone():
                notes.put(Note("count", text=(notes.get("count") or Note("count")).text + "+"))

    at_once(count_up, [open_store(url) for _ in range(3)])
    assert notes_of(open_store(url)).get("count").text == "+" * 30


def test_a_purge_reaches_a_teammate_who_was_changing_the_record(open_store, url):
    ours, theirs = open_store(url), open_store(url)
    notes_of(ours).put(Note("a", text="secret"))
    ours.save()
    notes_of(theirs).put(replace(notes_of(theirs).get("a"), tags=("seen",)))
    notes_of(ours).remove("a")
    ours.scrub()
    theirs.save()
    assert list(notes_of(theirs)) == list(notes_of(open_store(url))) == []


def test_a_purge_and_an_encryption_leave_nothing_in_the_servers_table_file(open_store, url):
    def on_disk():
        with store.database.transaction() as connection:
            connection.exec_driver_sql("CHECKPOINT")
        return query(store, "SELECT pg_read_binary_file(pg_relation_filepath('records'))")[0]

    notes = notes_of(store := open_store(url))
    notes.put(Note("a", text="okapi"))
    notes.put(Note("b", text="quokka"))
    store.save()
    assert b"okapi" in on_disk()
    notes.remove("a")
    store.scrub()
    assert b"okapi" not in on_disk()
    assert b"quokka" in on_disk()
    store.reseal(CIPHER, "test")
    assert b"quokka" not in on_disk()


def test_after_a_teammate_encrypts_nothing_is_written_until_the_key_is_given(open_store, url):
    ours, theirs = open_store(url), open_store(url)
    notes_of(ours).put(Note("ours"))
    notes_of(theirs).put(Note("theirs"))
    theirs.reseal(CIPHER, "test")
    with pytest.raises(LockedError, match="experience unlock"):
        ours.save()
    ours.use_key(CIPHER)
    ours.save()
    assert spools() == []
    assert set(notes_of(ours)) == set(notes_of(open_store(url, CIPHER))) == {Note("ours"), Note("theirs")}


@pytest.mark.parametrize("cipher", [None, CIPHER], ids=["plain", "encrypted"])
def test_changes_made_in_an_outage_outlive_the_process_and_join_a_teammates(open_store, fragile, cipher):
    fragile.start()
    ours = open_store(url := fragile.new_database())
    notes = notes_of(ours)
    for id in ("edited", "removed", "purged by them"):
        notes.put(Note(id, text=f"was {id}"))
    ours.reseal(cipher, cipher and "test")
    theirs = open_store(url, cipher)
    notes_of(theirs).put(Note("edited", text="was edited", tags=("theirs",)))
    notes_of(theirs).remove("purged by them")
    theirs.save()

    fragile.stop()
    notes.put(Note("new", text="okapi"))
    notes.put(Note("edited", text="now edited"))
    notes.put(Note("purged by them", text="now edited"))
    notes.remove("removed")
    ours.blob_store("bulk").put_many({"a": b"\xff"})
    with pytest.raises(StoreError, match="Check the server"):
        ours.save()
    [spool] = spools()
    assert (b"edited" in spool.read_bytes(), spool.stat().st_mode & 0o777) == (cipher is None, 0o600)

    fragile.start()
    restarted = open_store(url, cipher)
    restarted.blob_store("bulk")
    restarted.save()  # the notes, which are not loaded yet, must go on waiting
    restarted = open_store(url, cipher)
    notes_of(restarted)
    restarted.save()
    theirs.refresh()
    assert set(notes_of(theirs)) == {Note("new", "", "okapi"), Note("edited", "", "now edited", ("theirs",))}
    assert theirs.blob_store("bulk").get_many(["a"]) == {"a": b"\xff"}
    assert spools() == []


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://tester:hunter2@127.0.0.1:{open}/postgres",
        "postgresql://tester:hunter2@127.0.0.1:{closed}/postgres",
        "postgresql://tester:hun%40ter2@127.0.0.1:{open}/postgres",
        "postgresql://tester:x@hunter2@127.0.0.1:{open}/postgres",
        "postgresql://tester@127.0.0.1:{open}/postgres?password=hunter2",
        "postgresql://tester:hunter2@127.0.0.1:{open}/postgres?nonsense=1",
        "postgresql://tester:hunter2/postgres",
        "mysql://tester:hunter2@127.0.0.1:{closed}/postgres",
        "host=127.0.0.1 password=hunter2",
    ],
)
def test_a_bad_url_is_explained_without_its_password(open_store, postgres, template):
    with pytest.raises(StoreError, match="database_url") as caught:
        open_store(template.format(open=postgres.port, closed=free_port()))
    assert "ter2" not in str(caught.value)
