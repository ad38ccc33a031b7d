import pytest

from experience_engine.environment.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""


@pytest.fixture
def open_store():
    """Opens a store at a `database_url`, and closes it after the test."""
    databases = []

    def open_store(url="", cipher=None):
        databases.append(open_database(find_home(), Settings(database_url=url)))
        return Store(databases[-1], cipher)

    yield open_store
    for database in databases:
        database.close()
