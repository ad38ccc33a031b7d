"""Whoever can write a lesson can steer an agent, so who may come in?"""

import pytest

from experience_engine.server import control, memories, rest
from tests.support.rest import serving

EXTENSION = "chrome-extension://abcdef"
CONFIG = f'cors_origins = ["{EXTENSION}"]'


def attempts(api):
    """Every route but /health, with a request that would read or change something if it were let in."""
    body = {
        "toolName": "Write",
        "toolInput": {"file_path": "a.cs", "content": "x.AddSingleton<A>();"},
        "transcript": "Agent tried FooCache, which caused a leak.",
        "principle": "Planted.",
        "text": "Planted.",
        "query": "AddSingleton",
        "collection": "experience-principles",
        "verdict": "FOLLOWED",
        **dict.fromkeys(("id", "principleId", "pointId"), api.principle),
    }
    for route in (*rest.routes, *control.routes, *memories.routes):
        if not route.path.endswith("/health"):
            posts = "POST" in route.methods
            path = f"{route.path}?id={api.principle}&topic=AddSingleton"
            yield ("POST", path, body) if posts else ("GET", path, None)


def assert_shut_out(api, status, **how):
    before = api.call("export")[1:]
    answers = [api.send(*attempt, **how) for attempt in attempts(api)]
    assert len(answers) > 28
    assert {(it.status, *it.json) for it in answers} == {(status, "error")}
    assert not any("Access-Control-Allow-Origin" in it.headers for it in answers)
    assert api.call("export")[1:] == before


@pytest.mark.parametrize(
    ("status", "how"),
    [
        (401, {"token": False}),
        (401, {"token": "é" * 64}),
        (401, {"token": False, "Authorization": "Bearer "}),
        (403, {"Origin": "https://example.com"}),
        (403, {"Origin": "null"}),
        (403, {"Origin": "http://localhost:3000"}),
        (403, {"Sec_Fetch_Site": "cross-site"}),
        (403, {"Host": "example.com"}),
        (403, {"Host": "localhost.example.com"}),
    ],
    ids=str,
)
def test_a_stranger_reads_and_changes_nothing(api, status, how):
    assert_shut_out(api, status, **how)


def test_another_user_has_another_token_and_another_store(api):
    with serving(api.env | {"EXP_USER": "bob"}, config=CONFIG) as bob:
        assert_shut_out(api, 401, token=bob.home.token())
        assert bob.send("GET", "/api/user", token=api.home.token()).status == 401
        assert bob.send("GET", "/api/user").json == {"user": "bob"}
        assert bob.send("POST", "/api/principles/share", {"principleId": api.principle}).status == 404


def test_the_refusal_says_how_to_get_the_token(api):
    answer = api.send("GET", "/metrics", token=False)
    assert "`experience token`" in answer.json["error"]
    assert answer.headers["WWW-Authenticate"] == "Bearer"
    assert api.send("GET", "/metrics", token=api.run("token").stdout.strip()).status == 200


def test_health_is_open_and_names_no_path(api):
    answer = api.send("GET", "/health", token=False)
    assert answer.json["status"] == "ok"
    assert api.env["HOME"] not in answer.text


def test_a_listed_origin_gets_cors_and_still_needs_the_token(api):
    asking = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "authorization"}
    preflight = api.send("OPTIONS", "/api/intercept", token=False, Origin=EXTENSION, **asking)
    assert preflight.headers["Access-Control-Allow-Origin"] == EXTENSION
    foreign = api.send("OPTIONS", "/api/intercept", token=False, Origin="https://example.com", **asking)
    assert "Access-Control-Allow-Origin" not in foreign.headers
    answer = api.send("GET", "/api/user", Origin=EXTENSION)
    assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (200, EXTENSION)
    assert api.send("GET", "/api/user", token=False, Origin=EXTENSION).status == 401


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff\xfe", b"[" * 5000, b'{"toolName": 7}'])
def test_a_bad_body_is_400(api, body):
    assert api.send("POST", "/api/intercept", body).status == 400


def test_a_large_body_is_413_before_it_is_sent(api):
    assert api.send("POST", "/api/extract", b"", Content_Length=str(2**20 + 1)).status == 413


def test_a_body_is_json_whatever_its_type(api):
    form = "application/x-www-form-urlencoded"
    assert (
        api.send("POST", "/api/intercept", {"toolName": "Bash", "cwd": None}, Content_Type=form).status == 200
    )
    assert api.send("GET", "/api/intercept").status == 404
