import pytest

from tests.support.isolation import isolated_environment
from tests.support.rest import serving


@pytest.fixture(scope="module")
def api(request, tmp_path_factory):
    """One daemon for a module, which may name its `OPTIONS` and `CONFIG`. It knows one principle."""
    env = isolated_environment(tmp_path_factory.mktemp("api"))
    options, config = getattr(request.module, "OPTIONS", ()), getattr(request.module, "CONFIG", "")
    with serving(env, *options, config=config) as served:
        served.principle = served.learn_a_principle()
        yield served
