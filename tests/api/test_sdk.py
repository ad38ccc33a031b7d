import re
import subprocess
import sys

import pytest

from experience_engine import Client, ExperienceAPIError
from tests.support.isolation import REPOSITORY, free_port


def test_importing_the_package_loads_nothing_and_the_client_little():
    code = (
        "import sys, experience_engine; assert 'experience_engine.client' not in sys.modules\n"
        "from experience_engine import Client; Client()\n"
        "assert not {'pydantic', 'httpx', 'click', 'experience_engine.engine'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_manuals_example_starts_the_daemon_by_itself(xp):
    code = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs" / "api.md").read_text(), re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", code], cwd=xp.project, capture_output=True, text=True)
    assert "`pnpm add`" in done.stdout, done.stderr
    assert Client().stats()["projects"]["shop"]["suggestions"] == 1


def test_every_method_works_with_a_url_and_a_token(api):
    client = Client(f"{api.url}/v1/", 120, token=api.home.token())
    assert client.health()["status"] == "ok"
    assert client.user() == {"user": "default"}
    edit = {"file_path": "a.cs", "content": "x.AddSingleton<A>();"}
    [hint] = client.intercept("Write", edit, cwd=api.project)["surfacedIds"]
    assert client.posttool("Write", edit, "ok", [hint], sourceSession="s")["reconcile"]["touched"]
    assert client.feedback(hint["collection"], hint["id"], True)["verdict"] == "FOLLOWED"
    assert client.search("AddSingleton", hint["collection"])["points"][0]["id"] == api.principle
    assert client.search("AddSingleton", "experience-behavioral") == {"points": []}
    assert client.graph(api.principle)["count"] == 3
    assert client.timeline("AddSingleton & AddScoped")["count"]
    assert client.extract("Agent tried FooCache, which caused a leak.", api.project)["stored"] == 1
    assert client.evolve()["success"]
    assert client.stats(all_time=True)["abstracted"] == 1
    assert client.import_principle(client.share_principle(api.principle)["shared"])["success"]
    assert "experience_lessons 1\n" in client.metrics()


def test_errors_carry_the_status(api):
    with pytest.raises(ExperienceAPIError, match="experience token") as refused:
        Client(api.url).user()
    with pytest.raises(ExperienceAPIError, match="Cannot reach") as unreachable:
        Client(f"http://127.0.0.1:{free_port()}").user()
    assert (refused.value.status_code, unreachable.value.status_code) == (401, 0)
