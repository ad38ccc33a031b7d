import pytest

from experience_engine.memory import PostgresMemoryStore, SQLiteMemoryStore
from tests.support.postgres import postgres  # noqa: F401


@pytest.fixture(params=["sqlite", "postgres"])
def connect(request, tmp_path):
    """Makes stores, not yet opened, on one new database."""
    if request.param == "sqlite":
        return lambda: SQLiteMemoryStore(tmp_path / "memory.db")
    url = request.getfixturevalue("postgres").new_database()
    return lambda: PostgresMemoryStore(url)
