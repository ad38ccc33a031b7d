import sqlite3
import stat
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.core.events import Message, Session, Speaker
from experience_engine.environment.home import find_home
from experience_engine.memory.migrations import Migration, MigrationRegistry
from experience_engine.storage.errors import StoreError
from experience_engine.storage.merge import merge
from experience_engine.storage.schema import MIGRATIONS
from experience_engine.storage.seen import Seen, SeenPage
from experience_engine.storage.store import scratch_store
from tests.support.records import Note


def test_only_what_was_saved_is_there_after_reopening(open_store):
    store = open_store()
    notes = store.record_set("note", Note)
    notes.put(Note("kept", text="naïve '); --"))
    notes.put(Note("removed"))
    store.blob_store("blob").put_many({"a": b"\0\1", "b": b"2"})
    store.save()
    notes.remove("removed")
    store.blob_store("blob").remove(["b"])
    store.save()
    notes.put(Note("unsaved"))

    again = open_store()
    assert list(again.record_set("note", Note)) == [Note("kept", text="naïve '); --")]
    assert again.blob_store("blob").get_many(["a", "b"]) == {"a": b"\0\1"}
    assert again.blob_store("blob").ids() == {"a"}


def test_every_file_is_private(open_store):
    store = open_store()
    store.record_set("note", Note).put(Note("a"))
    store.save()
    files = list(find_home().folder.glob("store.db*"))
    assert len(files) == 3
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_failed_save_loses_nothing(open_store):
    store = open_store()
    store.record_set("note", Note).put(Note("a", text="x" * 100_000))
    with store.database.connect() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count=1")
    with pytest.raises(StoreError, match=r"full.*free space"):
        store.save()
    with store.database.connect() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count=100000")
    store.save()
    assert open_store().record_set("note", Note).get("a")


def test_a_migration_is_preceded_by_a_backup_and_an_older_version_then_refuses_the_store(open_store):
    store = open_store()
    store.record_set("note", Note).put(Note("a"))
    store.save()
    emptying = Migration(99, "empty", lambda connection: connection.exec_driver_sql("DELETE FROM records"))
    store.database.migrate(MigrationRegistry([*MIGRATIONS.all, emptying]))
    store.close()

    [backup] = find_home().backups.iterdir()
    assert sqlite3.connect(backup).execute("SELECT id FROM records").fetchall() == [("a",)]
    before = find_home().database.read_bytes()
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        open_store()
    assert find_home().database.read_bytes() == before


def test_scrubbing_leaves_no_trace_of_a_removed_record(open_store):
    store = open_store()
    notes = store.record_set("note", Note)
    notes.put(Note("a", text="purple elephant"))
    store.save()
    notes.remove("a")
    store.scrub()
    files = [file for file in find_home().folder.rglob("*") if file.is_file()]
    assert files
    assert not any(b"purple elephant" in file.read_bytes() for file in files)


def test_a_file_that_is_no_database_is_named_and_left_alone(open_store):
    find_home().prepare()
    find_home().database.write_text("not a database " * 100)
    with pytest.raises(StoreError, match=r"store\.db"):
        open_store()
    assert find_home().database.read_text() == "not a database " * 100


def test_two_writers_keep_each_others_changes(open_store):
    first = open_store()
    mine = first.record_set("note", Note, unite=["tags"])
    mine.put(Note("a", tags=("old",)))
    first.save()
    second = open_store()
    theirs = second.record_set("note", Note, unite=["tags"])
    theirs.put(Note("a", text="edited", tags=("old", "theirs")))
    second.save()
    mine.put(Note("a", tags=("old", "mine")))
    first.save()
    assert open_store().record_set("note", Note).get("a") == Note(
        "a", text="edited", tags=("old", "theirs", "mine")
    )


TAGS = st.lists(st.sampled_from("abcdef"), unique=True).map(tuple)


@given(TAGS, TAGS, TAGS)
def test_merging_keeps_each_addition_and_each_removal(base, ours, theirs):
    merged = merge(*(Note("a", tags=tags) for tags in (base, ours, theirs)), unite=["tags"]).tags
    base, ours, theirs = set(base), set(ours), set(theirs)
    assert sorted(merged) == sorted((ours & theirs) | ((ours | theirs) - base))


def test_an_event_is_admitted_once_even_from_a_fork_and_after_reopening(open_store):
    session = Session("claude", "s1", "/app")
    events = [Message(f"{number:032}", 0, Speaker.PERSON, "hello") for number in range(1500)]
    store = open_store()
    seen = store.record_set("seen", SeenPage, Seen())
    assert [seen.admit(session, [event, event]) for event in events] == [[event] for event in events]
    store.save()
    assert open_store().record_set("seen", SeenPage, Seen()).admit(replace(session, id="fork"), events) == []


def test_saved_hashes_stay_in_the_database_and_are_still_listed(open_store):
    store = open_store()
    seen = store.record_set("seen", SeenPage, Seen())
    session, events = (
        Session("claude", "s1", "/app"),
        [Message(f"{n:032}", 0, Speaker.PERSON, "") for n in range(3)],
    )
    for event in events[:2]:
        seen.admit(session, [event])
        store.save()
    seen.admit(session, events)
    (page,) = seen
    assert len(page.marks) == 3 * 16
    store.save()
    assert seen._records == {}
    assert list(open_store().record_set("seen", SeenPage, Seen())) == [seen.get(page.id)] == [page]


def test_a_change_that_another_thread_makes_during_a_save_is_never_lost(open_store):
    store = open_store()
    notes = store.record_set("note", Note)
    writer = threading.Thread(
        target=lambda: [notes.put(Note(str(n % 5), text=str(n))) for n in range(20_000)]
    )
    writer.start()
    while writer.is_alive():
        store.save()
    store.save()
    assert set(open_store().record_set("note", Note)) == set(notes)


def test_an_id_that_is_only_a_counter_does_not_hide_another_sessions_event():
    seen = scratch_store().record_set("seen", SeenPage, Seen())
    event = Message("1", 0, Speaker.PERSON, "hello")
    assert seen.admit(Session("gemini", "s1", "/app"), [event])
    assert seen.admit(Session("gemini", "s2", "/app"), [event])
