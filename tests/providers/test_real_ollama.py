import json

import pytest

from experience_engine.providers import (
    ProviderError,
    anthropic_api,
    make_brain,
    ollama_api,
    ollama_models,
    openai_api,
)
from experience_engine.settings import Settings
from tests.support.ollama import MODEL, ollama_url  # noqa: F401

SCHEMA = {"type": "object", "properties": {"verdict": {"enum": ["add", "skip"]}}, "required": ["verdict"]}
PATHS = {"ollama": "", "custom": "/v1/chat/completions", "claude": "/v1/messages"}


@pytest.fixture
def brain(ollama_url, monkeypatch):  # noqa: F811
    for api in (ollama_api, openai_api, anthropic_api):
        monkeypatch.setattr(api, "MAX_TOKENS", 24)  # so small a model rambles

    def make(provider, model=MODEL):
        url = ollama_url + PATHS[provider]
        return make_brain(
            Settings(brain_provider=provider, brain_endpoint=url, brain_model=model, brain_key="k")
        )

    return make


@pytest.mark.parametrize("provider", ["ollama", "custom"])
def test_a_real_model_answers(brain, provider):
    assert "Paris" in brain(provider).ask("What is the capital of France?")


def test_an_answer_through_anthropics_api_that_is_cut_short_is_refused(brain, monkeypatch):
    monkeypatch.setattr(anthropic_api, "MAX_TOKENS", 2)
    with pytest.raises(ProviderError, match="used all 2 tokens"):
        brain("claude").ask("Tell the history of France at length.")


@pytest.mark.parametrize("provider", ["ollama", "custom"])
def test_a_schema_shapes_the_reply(brain, provider):
    assert json.loads(brain(provider).ask("Add or skip? Reply in JSON.", SCHEMA))["verdict"] in (
        "add",
        "skip",
    )


def test_a_model_that_is_not_there_is_told_from_those_that_are(brain, ollama_url):  # noqa: F811
    assert ollama_models(ollama_url) == [f"{MODEL}:latest"]
    with pytest.raises(ProviderError, match="ollama pull absent"):
        brain("ollama", "absent").ask("Hello")
