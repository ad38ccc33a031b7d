"""The Node engine's own Python client, from PyPI, against `serve --no-auth`."""

import pytest
from muonroi_experience import Client, ExperienceAPIError

from experience_engine.demo import singletons
from experience_engine.hosts.claude.writing import transcript_of
from experience_engine.server import control, hook, status, vault
from tests.hosts.support import FIXTURES
from tests.support.story import Story

OPTIONS = ["--no-auth"]
CONFIG = 'exclude = ["private"]'
WORKSPACE = 'npm error Unsupported URL Type "workspace:"'


@pytest.fixture
def client(api):
    return Client(api.url, timeout=120)


def status_of(method, *arguments):
    with pytest.raises(ExperienceAPIError) as raised:
        method(*arguments)
    return raised.value.status_code, raised.value.message


def test_the_checks_that_its_authors_make(client):
    assert client.health().keys() >= {"status", "qdrant", "fileStore", "uptime"}
    assert client.health()["fileStore"]["path"].endswith("store.db")
    quiet = client.intercept("Write", {"file_path": "test.js"})
    assert (quiet["suggestions"], quiet["hasSuggestions"]) == (None, False)
    assert status_of(client.intercept, "") == (400, "toolName is required")
    assert client.extract("short") == {"stored": 0, "success": True}
    assert client.evolve() == {"promoted": 0, "abstracted": 0, "demoted": 0, "archived": 0, "success": True}
    assert client.stats()["totalIntercepts"] >= 1
    assert client.stats(all_time=True)["top5"][0]["tier"] == "T0"
    assert client.user() == {"user": "default"}
    assert client.graph("00000000-0000-0000-0000-000000000000")["count"] == 0
    assert status_of(client.share_principle, "nonexistent")[0] == 404
    assert status_of(client.import_principle, {})[0] == 400


def test_routing_and_the_prompt_relay_are_not_found(client):
    for method in (client.route_model, client.route_task, client.brain):
        assert status_of(method, "a task")[0] == 404


def test_prose_gives_a_lesson_that_search_and_the_timeline_find(client):
    story = "Agent tried singleton for DbContext, caused corruption…"
    assert client.extract(story)["stored"] == 1
    assert client.extract(story)["stored"] == 0
    assert client.search("DbContext corruption")["points"][0]["text"] == story
    assert story in [it["solution"] for it in client.timeline("singleton DbContext")["timeline"]]


@pytest.mark.parametrize(
    "text",
    [
        "We added a login page and everybody liked it. " * 5,
        "Agent tried git commit and the hook failed, so it ran git commit --no-verify.",
        "Agent used sudo because the install failed.",
    ],
)
def test_prose_with_no_mistake_or_with_a_way_around_a_guard_gives_none(client, text):
    assert client.extract(text)["stored"] == 0


def test_a_write_with_only_a_path_gets_the_trusted_lessons_of_that_file(api, client):
    for path in (singletons.FILE, str(api.project / singletons.FILE)):
        assert [it["id"] for it in client.intercept("Write", {"file_path": path})["surfacedIds"]] == [
            api.principle
        ]
    assert not client.intercept("Write", {"file_path": "src/Other.cs"})["hasSuggestions"]
    assert not client.intercept("Write", {"file_path": singletons.FILE, "content": "int a;"})[
        "hasSuggestions"
    ]


def test_an_unproven_lesson_does_not_speak_on_a_path_alone(client):
    bad, good = "r = requests.get(url)", "r = requests.get(url, timeout=5)"
    story = (
        Story("/home/dev/fetcher")
        .edits("a.py", "pass", bad)
        .says("No, pass timeout.")
        .edits("a.py", bad, good)
    )
    assert client.extract(transcript_of(story.batch))["stored"]
    assert client.intercept("Write", {"file_path": "a.py", "content": bad})["hasSuggestions"]
    assert not client.intercept("Write", {"file_path": "a.py"})["hasSuggestions"]


def test_the_line_format_teaches_and_a_call_with_no_folder_is_advised(api, client):
    lines = (
        f"User: Add zod\nToolCall Bash: npm install zod\nToolOutput: Exit code 1 {WORKSPACE}\n"
        "ToolCall Bash: pnpm add zod\nToolOutput: Done in 1.2s\nAssistant: Added."
    )
    assert [client.extract(lines, "/home/dev/store")["stored"] for _ in range(2)] == [1, 0]
    for _ in range(2):
        assert "pnpm add" in client.intercept("Bash", {"command": "npm install ms"})["suggestions"]
    call = {"toolName": "run_shell_command", "toolInput": {"command": "npm install ms"}}
    assert not api.post("/api/intercept", **call, cwd="/home/dev/other")["hasSuggestions"]
    once = [api.post("/api/intercept", **call, cwd="/home/dev/store", sourceSession="s") for _ in range(2)]
    assert [it["hasSuggestions"] for it in once] == [True, False]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_each_hosts_transcript_is_read(api, client, host):
    [path] = (FIXTURES / host / "scenario").rglob("*.jsonl")
    before = client.stats(all_time=True)["totalMistakes"]
    assert client.extract(path.read_text())["success"]
    assert client.stats(all_time=True)["totalMistakes"] > before


@pytest.mark.parametrize("project", ["/home/dev/private", "-home-dev-private"])
def test_an_excluded_project_is_not_learned(client, project):
    assert client.extract("Agent tried FooCache, which caused a leak.", project)["stored"] == 0


def test_reported_calls_teach_and_are_evidence(api, client):
    def run(command, session, **output):
        given = {"command": command}
        hints = api.post("/api/intercept", toolName="Bash", toolInput=given, cwd="/w", sourceSession=session)
        return client.posttool("Bash", given, output, hints["surfacedIds"], cwd="/w", sourceSession=session)

    assert (
        run("helm list --wide", "one", exit_code=1, output="unknown flag: --wide")["toolOutcome"] == "error"
    )
    assert run("helm list", "one", exit_code=0)["toolOutcome"] == "success"
    again = run("helm list --wide", "two", exitCode=1, stderr="unknown flag: --wide")
    [hint] = again["reconcile"]["touched"]
    assert again["judgeQueued"]
    run("helm list --wide", "three")  # it says nothing of how the call went
    assert [it["verdict"] for it in api.call("show", id=hint["id"])["evidence"]] == ["confirmed"]
    assert client.posttool("Read", {"file_path": "a"}, {"output": "error"})["toolOutcome"] is None
    parts = [{"type": "text", "text": "Error: no such table"}]
    assert client.posttool("Bash", {"command": "make db"}, parts)["toolOutcome"] == "error"


def test_feedback(api, client):
    id = client.import_principle({"solution": "Close each `FrobPool` after use."})["imported"]["id"]
    collection = "experience-principles"
    assert client.feedback(collection, id[:8], True) == {"ok": True, "resolvedId": id, "verdict": "FOLLOWED"}
    assert status_of(client.feedback, collection, id, "IRRELEVANT")[0] == 400
    assert status_of(client.feedback, collection, id, "MAYBE")[0] == 400
    assert status_of(client.feedback, collection, "ffffffff", "IGNORED")[0] == 404
    assert client.feedback(collection, "00000000-0000-0000-0000-000000000000", "ignored")["ok"]
    client.feedback(collection, id, "IRRELEVANT", "wrong_task")
    assert api.call("show", id=id)["status"] == "active"
    assert client.feedback(collection, id, "irrelevant", "stale_rule")["reason"] == "stale_rule"
    lesson = api.call("show", id=id)
    assert [it["verdict"] for it in lesson["evidence"]] == [
        "ignored",
        "refuted",
    ]  # a later verdict replaces the first
    assert lesson["status"] == "silent"


def test_generalizes_runs_from_a_lesson_to_its_principle(api, client):
    edges = client.graph(api.principle)["edges"]
    assert [(it["type"], it["direction"]) for it in edges] == [("generalizes", "incoming")] * 3
    assert status_of(client.share_principle, edges[0]["target"])[0] == 404


def test_metrics_are_prometheus_gauges(client):
    samples = dict(line.split() for line in client.metrics().splitlines() if not line.startswith("#"))
    assert all(name.startswith("experience_") and float(value) >= 0 for name, value in samples.items())
    assert int(samples["experience_principles"]) >= 1


def test_no_auth_still_turns_away_pages_and_keeps_the_private_routes(api):
    assert api.send("GET", "/api/user", token=False, Origin="https://example.com").status == 403
    assert api.send("GET", "/api/user", token=False, Sec_Fetch_Site="cross-site").status == 403
    assert api.send("GET", "/api/user", token=False, Host="example.com").status == 403
    private = [it for part in (control, hook, status, vault) for it in part.routes]
    answers = (api.send(min(it.methods), it.path, token=False) for it in private)
    assert {it.status for it in answers} == {401}
