import json
import os
import subprocess
import sys
import traceback
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experience_engine.providers import (
    BRAIN_PRESETS,
    EMBED_PRESETS,
    ProviderError,
    make_brain,
    make_embedder,
    ollama_models,
    service,
)
from experience_engine.providers.endpoints import read_endpoint
from experience_engine.settings import BrainProvider, EmbedProvider, Settings
from tests.support.fake_provider import SILENCE, FakeProvider, Raw, Status, word_vector
from tests.support.secrets import SECRETS

KEY = "plain-looking-words"
SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
each_api = pytest.mark.parametrize("provider", ["ollama", "custom", "claude"])


def brain(fake, provider, **changes):
    given = {"brain_endpoint": f"{fake.url}/v1", "brain_key": KEY, "brain_model": "m"} | changes
    return make_brain(Settings(brain_provider=provider, **given))


def embedder(fake, provider, **changes):
    given = {"embed_endpoint": f"{fake.url}/v1", "embed_key": KEY, "embed_model": "m"} | changes
    return make_embedder(Settings(embed_provider=provider, **given), Path("unused"))


def test_every_provider_in_the_settings_has_a_preset():
    assert list(EMBED_PRESETS) == list(get_args(EmbedProvider))
    assert list(BRAIN_PRESETS) == list(get_args(BrainProvider))
    assert make_brain(Settings()) is None


def test_making_providers_imports_no_client_and_writes_nothing(tmp_path):
    program = """
import pathlib, sys
import experience_engine.search.semantic
from experience_engine.providers import *
from experience_engine.settings import Settings
for name in EMBED_PRESETS: make_embedder(Settings(embed_provider=name), pathlib.Path("cache")).close()
for name in BRAIN_PRESETS: make_brain(Settings(brain_provider=name))
print(*{"numpy", "ollama", "openai", "anthropic", "onnxruntime", "qdrant_client"} & set(sys.modules))
"""
    del os.environ["FASTEMBED_CACHE_PATH"]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b""
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("provider", list(EMBED_PRESETS)[1:])
def test_each_embedder_gives_unit_rows_in_order_from_small_plain_requests(fake, provider):
    texts = [f"lesson number {number}" for number in range(70)]
    model = EMBED_PRESETS[provider].model or "mine"
    chosen = embedder(fake, provider, embed_model="mine" if provider == "custom" else "")
    rows = chosen.embed(texts)
    expected = np.array([word_vector(text) for text in texts])
    assert rows.dtype == np.float32
    assert np.allclose(rows, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    assert chosen.name == f"{provider}:{model}"
    assert [len(request.body["input"]) for request in fake.requests] == [32, 32, 6]
    assert fake.requests[0].body == {"model": model, "input": texts[:32]}
    assert fake.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_empty_and_huge_texts_are_made_acceptable_and_no_texts_need_no_request(fake):
    assert len(embedder(fake, "openai").embed([])) == 0
    assert not fake.requests
    embedder(fake, "openai").embed(["", " \n", "word " * 50_000, "lone \ud800"])
    assert all(0 < len(text) <= 2000 for text in fake.embedded)


def test_vectors_follow_their_index_when_there_is_one(fake):
    fake.script(
        Raw('{"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]}'),
        Raw('{"data": [{"embedding": [1, 0]}, {"index": 1, "embedding": [0, 1]}]}'),
    )
    for _ in range(2):
        assert embedder(fake, "gemini").embed(["a", "b"]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("provider", ["ollama", "custom"])
@pytest.mark.parametrize(
    "rows",
    [[], [[1]], [[1], [1, 2]], [[], []], [[0], [1]], [[None], [1]], [["x"], [1]], [1, 2], [[1e999], [1]]],
)
def test_anything_but_one_vector_for_each_text_is_an_error(fake, provider, rows):
    fake.script(Raw(json.dumps({"embeddings": rows, "data": [{"embedding": row} for row in rows]})))
    with pytest.raises(ProviderError, match="embed_model"):
        embedder(fake, provider).embed(["a", "b"])


@pytest.mark.parametrize("provider", [name for name, preset in BRAIN_PRESETS.items() if preset.api])
def test_each_brain_is_given_the_schema_and_a_limit_on_its_reply(fake, provider):
    fake.script(' {"verdict": "add"}\n', "x" * 300_000)
    assert brain(fake, provider).ask("Judge.", SCHEMA) == '{"verdict": "add"}'
    body = fake.requests[0].body
    assert "verdict" in json.dumps(body)
    assert {"max_tokens", "max_completion_tokens", "num_predict"} & {*body, *body.get("options", ())}
    assert len(brain(fake, provider).ask("Ramble.")) == 200_000


def test_deepseek_is_asked_for_json_in_the_only_way_that_it_accepts(fake):
    brain(fake, "deepseek").ask("Judge.", SCHEMA)
    assert fake.requests[0].body["response_format"] == {"type": "json_object"}
    assert "json" in fake.prompts[0]


@each_api
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Status(429), "rate limit"),
        (Status(401, f"bad key {KEY[:9]}***"), "refused the key.*brain_key"),
        (Status(400, f"no model for {KEY}"), "HTTP 400.*no model for.*brain_model"),
        (Status(503), "HTTP 503.*later"),
        (SILENCE, "did not answer"),
        ("", "empty reply"),
        (" \n", "empty reply"),
        *((Raw(body), "malformed") for body in ("", f"<p>{KEY}", "{}", "[]", "null", '{"choices": []}')),
    ],
)
def test_a_failed_chat_is_explained_without_the_key_and_not_retried(
    fake, provider, reply, message, monkeypatch
):
    if reply is SILENCE:
        monkeypatch.setenv("EXPERIENCE_BRAIN_TIMEOUT", "0.3")
    fake.script(reply)
    with pytest.raises(ProviderError, match=message) as caught:
        brain(fake, provider).ask("Judge.")
    assert KEY[:9] not in "".join(traceback.format_exception(caught.value))
    assert len(fake.requests) <= 1


@pytest.mark.parametrize("provider", ["ollama", "custom"])
@pytest.mark.parametrize(
    ("reply", "message"),
    [(Status(429), "rate limit"), (SILENCE, "did not answer"), (Raw("<p>"), "malformed")],
)
def test_a_failed_embedding_is_explained(fake, provider, reply, message, monkeypatch):
    if reply is SILENCE:
        monkeypatch.setattr(service, "EMBED_TIMEOUT", 0.3)
    fake.script(reply)
    with pytest.raises(ProviderError, match=message):
        embedder(fake, provider).embed(["a"])


@each_api
def test_a_server_that_has_stopped_is_named(provider):
    with FakeProvider() as stopped:
        pass
    with pytest.raises(ProviderError, match=f"{stopped.url[7:]} cannot be reached"):
        brain(stopped, provider).ask("Judge.")


@each_api
def test_neither_a_redirect_nor_a_proxy_gets_text_meant_for_this_machine(fake, provider):
    with FakeProvider() as other:
        os.environ["HTTP_PROXY"] = other.url
        fake.script(Status(307, headers={"location": f"{other.url}/api/chat"}))
        with pytest.raises(ProviderError, match=r"HTTP 307.*brain_endpoint"):
            brain(fake, provider).ask("Judge.")
        assert not other.requests


@each_api
def test_secrets_are_redacted_from_all_that_is_sent(fake, provider):
    secret = SECRETS["github"][1]
    brain(fake, provider).ask(f"Why did {secret} fail?", {"type": "string", "enum": [secret]})
    embedder(fake, "custom").embed([f"push with {secret}", f"{'.' * 1980} {secret}"])
    assert [prompt.splitlines()[0] for prompt in fake.prompts] == ["Why did [REDACTED] fail?"]
    assert secret[:12] not in repr(fake.requests)


@pytest.mark.parametrize(
    ("provider", "key"), [("ollama", ""), ("custom", ""), ("openai", KEY), ("claude", KEY)]
)
def test_vendors_variables_never_reach_a_server(fake, provider, key):
    for vendor in ("OPENAI", "ANTHROPIC", "OLLAMA"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            os.environ[f"{vendor}_{name}"] = "ambient"
        os.environ[f"{vendor}_BASE_URL"] = os.environ[f"{vendor}_HOST"] = f"{fake.url}/ambient"
        os.environ[f"{vendor}_CUSTOM_HEADERS"] = "Authorization: ambient\nX-Gateway-Key: ambient"
    brain(fake, provider, brain_key=key).ask("Judge.")
    assert "ambient" not in repr(fake.requests)
    assert fake.requests[0].headers.get("authorization") == (f"Bearer {key}" if key else None)


@pytest.mark.parametrize(
    ("provider", "changes", "message"),
    [
        ("openai", {"brain_key": ""}, "Set brain_key"),
        ("claude", {"brain_key": f"{KEY}\né"}, "brain_key holds"),
        ("custom", {"brain_model": ""}, "Set brain_model"),
        ("custom", {"brain_endpoint": ""}, "Set brain_endpoint"),
        ("custom", {"brain_endpoint": f"ftp://{KEY}"}, "Set brain_endpoint"),
        ("ollama", {"brain_endpoint": "", "ollama_url": "http://[oops"}, "Set ollama_url"),
    ],
)
def test_an_unusable_setting_is_named_before_anything_is_sent(fake, provider, changes, message):
    os.environ["OPENAI_API_KEY"] = "ambient"
    with pytest.raises(ProviderError, match=message) as caught:
        brain(fake, provider, **changes).ask("Judge.")
    assert KEY not in str(caught.value)
    assert not fake.requests


@pytest.mark.parametrize(("provider", "extra"), [("gemini", "openai"), ("claude", "anthropic")])
def test_a_missing_client_names_its_extra(fake, provider, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(ProviderError, match=rf"`{extra}` extra.* install '{extra}>="):
        brain(fake, provider).ask("Judge.")


@pytest.mark.parametrize(
    ("provider", "given", "called"),
    [
        ("custom", "/v1/", "/v1/chat/completions"),
        ("custom", "/v1/chat/completions?api-version=1", "/v1/chat/completions?api-version=1"),
        ("claude", "", "/v1/messages"),
        ("claude", "/v1/messages", "/v1/messages"),
        ("ollama", "/", "/api/chat"),
        ("ollama", "/api/generate", "/api/chat"),
    ],
)
def test_an_endpoint_is_a_base_url_or_a_full_one(fake, provider, given, called):
    assert brain(fake, provider, brain_endpoint=f" {fake.url}{given}\r\n").ask("Judge.") == "ok"
    assert fake.requests[0].path == called


@given(
    st.lists(st.sampled_from(["v1", "v1beta", "openai", "team"])), st.sampled_from(["", "/", "/embeddings/"])
)
def test_a_full_url_has_the_same_base_and_only_its_host_is_shown(folders, ending):
    base = "/".join(["https://name:word@models.example:8443", *folders])
    endpoint = read_endpoint(f"{base}{ending}?key=secret", "openai")
    assert (endpoint.base, endpoint.host) == (base, "models.example:8443")


def test_ollama_is_noticed_only_where_it_answers():
    with FakeProvider() as fake:
        assert ollama_models(fake.url) == ollama_models(fake.url.removeprefix("http://")) == fake.models
        fake.models = []
        assert ollama_models(fake.url) == []
        fake.script(Raw("<html>"))
        assert ollama_models(fake.url) is None
    assert ollama_models(fake.url) is None
    assert ollama_models("") is None
