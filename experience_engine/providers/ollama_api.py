"""Ollama's own API, the only one of its three that can set the size of the context."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from experience_engine.providers.base import ProviderError, Schema
from experience_engine.providers.presets import BRAIN_PRESETS
from experience_engine.providers.service import Service

if TYPE_CHECKING:
    import ollama

MAX_TOKENS = 3072
_CONTEXT_TOKENS = 24_576
_PROBE_SECONDS = 2.0


def ollama_models(url: str) -> list[str] | None:
    """The models that an Ollama server has, or None if no Ollama answers there."""
    service = Service("brain", "ollama", BRAIN_PRESETS["ollama"], "any", url, "ollama_url")
    try:
        with service.calling(), _client(service, _PROBE_SECONDS) as client:
            return [entry.model for entry in client.list().models if entry.model]
    except ProviderError:
        return None


def embed(service: Service, texts: list[str]) -> Sequence[Sequence[float]]:
    with _client(service, service.timeout) as client:
        reply: ollama.EmbedResponse = client.embed(service.model, texts)
    return reply.embeddings


def chat(service: Service, prompt: str, schema: Schema | None) -> str | None:
    with _client(service, service.timeout) as client:
        reply: ollama.ChatResponse = client.chat(
            service.model,
            [{"role": "user", "content": prompt}],
            format=schema,
            think=False,  # thinking would use up the tokens that the answer needs
            options={"temperature": 0, "num_predict": MAX_TOKENS, "num_ctx": _CONTEXT_TOKENS},
        )
    return reply.message.content


def _client(service: Service, timeout: float) -> ollama.Client:
    import ollama

    return ollama.Client(service.endpoint.base, timeout=timeout, **service.http_options())
