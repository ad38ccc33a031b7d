"""No test ever sees the developer's home, settings or environment."""

import os

import pytest
from hypothesis import settings

from tests.support.isolation import isolated_environment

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
