import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from experience_engine.memory import (
    MemoryError,
    MemoryMetadata,
    PostgresMemoryStore,
    SQLiteMemoryStore,
    ToolMemory,
)
from tests.memory.helpers import contents, day, fact, filled
from tests.support.postgres import Postgres

COLUMNS = "id, content, memory_type, status, metadata, extra_json, created_at, updated_at, deleted, version"


def run_sql(store, statement):
    on_file = isinstance(store, SQLiteMemoryStore)
    with closing(sqlite3.connect(store.db_path) if on_file else psycopg.connect(store.dsn)) as connection:
        cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
        return rows


async def test_a_store_works_only_while_open_and_keeps_its_items(connect):
    store, item = connect(), fact("kept")
    with pytest.raises(RuntimeError, match="init"):
        await store.add(item)
    async with store:
        await store.init()
        await store.add(item)
    await store.close()
    with pytest.raises(RuntimeError, match="init"):
        await store.count()
    async with connect() as later:
        assert await later.search() == [item]


async def test_add_bumps_the_version_and_clear_leaves_the_row(connect):
    async with connect() as store:
        await filled(store, fact("a", id="1", created_at=day(1)), fact("b", id="1"))
        assert (await store.get("1")).created_at == day(1)
        await store.clear()
        assert (await store.count(), await store.count(include_deleted=True)) == (0, 1)
        assert run_sql(store, "SELECT content, version, deleted FROM memory_items") == [("b", 2, 1)]


async def test_get_recent(connect):
    ann = MemoryMetadata(user_id="ann")
    async with connect() as store:
        await filled(store, *(fact(str(n), created_at=day(n), metadata=ann) for n in (1, 3, 2)), fact("x"))
        assert contents(await store.get_recent(2, metadata=ann)) == ["3", "2"]


async def test_a_table_in_exo_memorys_layout_is_read_and_written(connect):
    store = connect()
    json = "TEXT" if isinstance(store, SQLiteMemoryStore) else "JSONB"
    types = ["TEXT PRIMARY KEY", *["TEXT"] * 3, json, json, "TEXT", "TEXT", "SMALLINT", "INTEGER DEFAULT 1"]
    columns = ", ".join(map(" ".join, zip(COLUMNS.split(", "), types, strict=True)))
    run_sql(store, f"CREATE TABLE memory_items ({columns})")
    row = """'1', 'ok', 'tool', 'accepted', '{"user_id":"ann"}', '{"tool_name":"ls"}', 'c', 'u', 0, 1"""
    run_sql(store, f"INSERT INTO memory_items VALUES ({row})")
    ann = MemoryMetadata(user_id="ann")
    async with store:
        theirs = ToolMemory(
            id="1", content="ok", tool_name="ls", metadata=ann, created_at="c", updated_at="u"
        )
        assert await store.search(metadata=ann) == [theirs]
        await store.add(fact("ours", category="semantic"))
        assert contents(await store.search(category="semantic")) == ["ours"]


async def test_the_table_has_its_columns_and_indexes(connect):
    async with connect() as store:
        assert run_sql(store, f"SELECT {COLUMNS} FROM memory_items") == []
    expected = {"idx_memory_type", "idx_status", "idx_created_at"}
    listing = "SELECT name FROM sqlite_master"
    if isinstance(store, PostgresMemoryStore):
        expected |= {"idx_metadata_user", "idx_metadata_session"}
        listing = "SELECT indexname FROM pg_indexes"
    assert {name for (name,) in run_sql(store, listing) if name.startswith("idx_")} == expected


async def test_several_stores_open_a_new_database_at_once(connect):
    async def write(number):
        async with connect() as store:
            await store.add(fact(str(number)))

    await asyncio.gather(*map(write, range(4)))
    async with connect() as store:
        assert await store.count() == 4


async def test_a_value_that_is_not_json_is_refused(connect):
    async with connect() as store:
        with pytest.raises(MemoryError, match="only JSON values"):
            await store.add(fact("a", metadata=MemoryMetadata(extra={"thing": object()})))


async def test_a_cancelled_call_does_not_lose_a_database_in_memory():
    async with SQLiteMemoryStore(":memory:") as store:
        await store.add(fact("kept"))
        for turns in range(1, 6):
            search = asyncio.create_task(store.search())
            for _ in range(turns):
                await asyncio.sleep(0)
            search.cancel()
            assert await store.count() == 1


async def test_the_default_file_is_private_and_can_be_moved(env, monkeypatch, tmp_path):
    async with SQLiteMemoryStore():
        assert Path(env["HOME"], ".exo/memory.db").stat().st_mode & 0o777 == 0o600
    monkeypatch.setenv("EXO_MEMORY_PATH", str(tmp_path / "new folder/what?#%20.db"))
    async with SQLiteMemoryStore():
        assert (tmp_path / "new folder/what?#%20.db").stat().st_size > 0


@pytest.mark.parametrize("path", ["notes.txt", "notes.txt/memory.db", "."])
async def test_a_path_that_is_no_database_is_refused_and_left_alone(tmp_path, path):
    (tmp_path / "notes.txt").write_text("my notes " * 100)
    with pytest.raises(MemoryError, match="names a SQLite file"):
        await SQLiteMemoryStore(tmp_path / path).init()
    assert (tmp_path / "notes.txt").read_text() == "my notes " * 100


@pytest.mark.parametrize("dsn", ["", "memory.db", "mysql://host/name"])
def test_a_dsn_must_be_postgresqls(dsn):
    with pytest.raises(MemoryError, match="postgresql://USER"):
        PostgresMemoryStore(dsn)


async def test_a_wrong_password_is_reported_without_being_shown(postgres):
    store = PostgresMemoryStore(f"postgresql://tester:hunter2@127.0.0.1:{postgres.port}/postgres")
    with pytest.raises(MemoryError, match="password authentication failed") as raised:
        await store.init()
    assert "hunter2" not in f"{raised.value} {store!r}"


async def test_an_outage_is_a_clear_error_and_the_store_comes_back():
    with Postgres() as server:
        async with PostgresMemoryStore(server.new_database()) as store:
            await store.add(fact("before"))
            server.stop(crash=True)
            with pytest.raises(MemoryError, match="Check the server"):
                await store.add(fact("during"))
            server.start()
            await store.add(fact("after"))
            assert contents(await store.search()) == ["after", "before"]
