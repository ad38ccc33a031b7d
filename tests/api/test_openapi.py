"""The description is checked against what the daemon really takes and answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from experience_engine.server import rest
from tests.support.isolation import REPOSITORY

EDIT = {"toolName": "Write", "toolInput": {"file_path": "a.cs", "content": "x.AddSingleton<A>();"}}


@pytest.fixture(scope="module")
def spec(api):
    return api.send("GET", "/openapi.json").json


def examples(api):
    return {
        "/health": {},
        "/metrics": {},
        "/api/user": {},
        "/api/stats": {"since": "30d"},
        "/api/graph": {"id": api.principle},
        "/api/timeline": {"topic": "AddSingleton"},
        "/api/intercept": EDIT,
        "/api/posttool": EDIT | {"toolOutput": "ok", "surfacedIds": [{"id": api.principle}]},
        "/api/feedback": {"pointId": api.principle, "collection": "x", "verdict": "FOLLOWED"},
        "/api/extract": {"transcript": "short"},
        "/api/evolve": {},
        "/api/search": {"query": "AddSingleton"},
        "/api/principles/share": {"principleId": api.principle},
        "/api/principles/import": {"principle": "Close each `FrobPool`."},
    }


def check(spec, content, data):
    schema = content["application/json"]["schema"] | {"components": spec["components"]}
    Draft202012Validator(schema).validate(data)


def exchange(api, spec, path, fields, lead="", **how):
    [(method, operation)] = spec["paths"][path].items()
    if method == "get":
        answer = api.send("GET", f"{lead}{path}?{'&'.join(map('='.join, fields.items()))}", **how)
    else:
        answer = api.send("POST", lead + path, fields, **how)
    content = operation["responses"][str(answer.status)]["content"]
    assert answer.headers.get_content_type() in content
    if "application/json" in content:
        check(spec, content, answer.json)
    return answer


def test_it_and_the_manual_name_every_route(api, spec):
    served = {it.path.removeprefix("/v1") for it in rest.routes} - {"/openapi.json"}
    assert set(spec["paths"]) == served == set(examples(api))
    manual = (REPOSITORY / "docs" / "api.md").read_text()
    assert [path for path in served if f" {path}`" not in manual] == []


@pytest.mark.parametrize("lead", ["", "/v1"])
def test_requests_and_replies_fit_it(api, spec, lead):
    for path, fields in examples(api).items():
        [operation] = spec["paths"][path].values()
        if "requestBody" in operation:
            check(spec, operation["requestBody"]["content"], fields)
        assert exchange(api, spec, path, fields, lead).status == 200
        needs_token = "security" in operation
        assert exchange(api, spec, path, fields, lead, token=False).status == (401 if needs_token else 200)


def test_what_it_calls_required_is(api, spec):
    missed = []
    for path, fields in examples(api).items():
        [operation] = spec["paths"][path].values()
        required = [it["name"] for it in operation.get("parameters", ()) if it["required"]]
        if body := operation.get("requestBody"):
            model = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            required = spec["components"]["schemas"][model].get("required", [])
        for name in required:
            answer = exchange(api, spec, path, {k: v for k, v in fields.items() if k != name})
            assert (answer.status, answer.json) == (400, {"error": f"{name} is required"})
            missed.append(name)
    assert len(missed) == 9


_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=12)
    | st.sampled_from(["/", "/a\0b", "a.cs"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["command", "file_path", "content", "edits", "exit_code", "output", "error", "id"]
            ),
            inner,
        )
    ),
    max_leaves=6,
)


@given(
    st.sampled_from(["Bash", "Write", "Edit", "Read", "shell", "apply_patch", "other"]),
    st.dictionaries(st.sampled_from(["toolInput", "toolOutput", "surfacedIds", "cwd"]), _VALUES),
)
def test_no_call_is_a_server_error(api, spec, tool, fields):
    for path in ("/api/intercept", "/api/posttool"):
        assert exchange(api, spec, path, {"toolName": tool, **fields}).status in (200, 400)
