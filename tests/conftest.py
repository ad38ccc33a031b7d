"""No test ever sees the developer's home, settings or environment."""

import os

import pytest
from hypothesis import settings

from experience_engine.engine import Engine
from experience_engine.settings import Settings
from experience_engine.storage.store import scratch_store
from tests.support.isolation import isolated_environment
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
