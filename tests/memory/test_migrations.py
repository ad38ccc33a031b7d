import asyncio

import pytest

from experience_engine.memory import (
    LongTermMemory,
    Migration,
    MigrationError,
    MigrationRegistry,
    PostgresMemoryStore,
    SQLiteMemoryStore,
    run_migrations,
)
from tests.memory.helpers import contents, fact


def step(version, *statements):
    async def up(connection):
        for statement in statements:
            await connection.execute(statement)

    return Migration(version, f"step {version}", up, down=lambda _: pytest.fail("down was run"))


def test_a_registry_is_ascending_and_refuses_a_repeat():
    registry = MigrationRegistry([step(3), step(1), step(2)])
    assert [each.version for each in registry.all] == [1, 2, 3]
    assert [each.version for each in registry.list_pending(1)] == [2, 3]
    with pytest.raises(MigrationError, match="already registered"):
        registry.register(step(2))


async def test_only_versions_above_the_highest_applied_are_run(connect):
    registry = MigrationRegistry([step(5, "ALTER TABLE memory_items ADD COLUMN tags TEXT")])
    async with connect() as store:
        assert await run_migrations(store, registry) == 1
    registry.register(step(4, "not SQL"))
    registry.register(step(6, "UPDATE memory_items SET tags = '100%'"))
    async with connect() as store:
        assert [await run_migrations(store, registry) for _ in range(2)] == [1, 0]
        await store.add(fact("still works"))
        assert contents(await store.search()) == ["still works"]


async def test_a_failed_step_is_undone_and_earlier_ones_stay(connect):
    first, create = step(1, "CREATE TABLE a (n INTEGER)"), "CREATE TABLE b (n INTEGER)"
    async with connect() as store:
        with pytest.raises(MigrationError, match=r"Migration 2 \(step 2\) failed"):
            await run_migrations(store, MigrationRegistry([first, step(2, create, "not SQL"), step(3)]))
        assert await run_migrations(store, MigrationRegistry([first, step(2, create), step(3)])) == 2


async def test_stores_that_migrate_at_once_take_turns(connect):
    registry = MigrationRegistry(step(n, f"CREATE TABLE t{n} (n INTEGER)") for n in range(1, 6))
    async with connect() as a, connect() as b, connect() as c:
        assert sum(await asyncio.gather(*(run_migrations(store, registry) for store in (a, b, c)))) == 5


async def test_another_kind_of_store_is_refused():
    with pytest.raises(MigrationError, match="Unsupported store LongTermMemory"):
        await run_migrations(LongTermMemory(), MigrationRegistry())


async def test_sqlite_hands_over_aiosqlite_and_a_step_may_commit(tmp_path):
    seen = []

    async def up(db):
        await db.executescript("CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER);")
        await db.execute("INSERT INTO a VALUES (?)", (7,))
        await db.commit()
        async with db.execute("SELECT n FROM a") as cursor:
            seen.append((await cursor.fetchone())["n"])

    for _ in range(2):
        async with SQLiteMemoryStore(tmp_path / "memory.db") as store:
            await run_migrations(store, MigrationRegistry([Migration(1, "commits", up)]))
    assert seen == [7]


async def test_postgres_hands_over_asyncpgs_calls(postgres):
    async def up(connection):
        await connection.execute("CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER)")
        async with connection.transaction():
            assert await connection.execute("INSERT INTO a VALUES ($1)", 1) == "INSERT 0 1"
        await connection.executemany("INSERT INTO a VALUES ($1)", [(2,), (3,)])
        assert [row["n"] for row in await connection.fetch("SELECT n FROM a WHERE n > $1", 1)] == [2, 3]
        assert dict(await connection.fetchrow("SELECT min(n) FROM a")) == {"min": 1}
        assert await connection.fetchval("SELECT n FROM b") is None

    async with PostgresMemoryStore(postgres.new_database()) as store:
        assert await run_migrations(store, MigrationRegistry([Migration(1, "calls", up)])) == 1
