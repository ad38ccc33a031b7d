"""No test ever sees the developer's home, settings or environment."""

import os
from contextlib import closing

import pytest
from hypothesis import settings

from experience_engine.engine import Engine
from experience_engine.environment.home import find_home
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.store import Store, scratch_store
from tests.support.isolation import isolated_environment
from tests.support.postgres import postgres  # noqa: F401
from tests.support.product import Product

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def env(tmp_path_factory):
    """Replaces the process's environment with an allow-listed one around an empty home."""
    original = dict(os.environ)
    isolated = isolated_environment(tmp_path_factory.mktemp("home"))
    os.environ.clear()
    os.environ.update(isolated)
    yield isolated
    os.environ.clear()
    os.environ.update(original)


@pytest.fixture
def xp(env):
    """The installed product. Its daemon, if a test starts one, is stopped afterwards."""
    product = Product(env)
    yield product
    product.close()


@pytest.fixture
def engine(env):
    """An engine in this process, on a store in memory and with no embedder."""
    engine = Engine(scratch_store(), Settings())
    yield engine
    engine.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_engine(request, env):
    """Like `engine`, on each real database. Afterwards, all that it holds must survive a restart."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""

    def open_engine():
        return Engine(Store(open_database(find_home(env), Settings(database_url=url))), Settings())

    def contents(engine):
        return {name: {it.id: it for it in kind.record_set} for name, kind in engine.store.kinds.items()}

    with closing(open_engine()) as engine:
        yield engine
        engine.store.save()
    with closing(open_engine()) as reopened:
        assert contents(reopened) == contents(engine)
