"""OpenAI's API, which most other providers speak too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from experience_engine.providers.base import Schema, with_schema
from experience_engine.providers.service import Service

if TYPE_CHECKING:
    import openai

MAX_TOKENS = 16_384
"""Many of these models think first, and the thinking counts."""


def embed(service: Service, texts: list[str]) -> Sequence[Sequence[float]]:
    with _client(service) as client:
        # `embeddings.create` always names an encoding, and providers differ in those that they accept.
        reply: Any = client.post("/embeddings", body={"model": service.model, "input": texts}, cast_to=object)
    return [item["embedding"] for item in sorted(reply["data"], key=lambda item: item.get("index") or 0)]


def chat(service: Service, prompt: str, schema: Schema | None) -> str | None:
    options: dict[str, Any] = {service.preset.token_limit_field: service.preset.most_tokens or MAX_TOKENS}
    if service.model == service.preset.model:
        options["extra_body"] = service.preset.no_thinking
    if schema and service.preset.takes_schema:
        shape = {"name": "reply", "schema": schema}
        options["response_format"] = {"type": "json_schema", "json_schema": shape}
    elif schema:
        options["response_format"] = {"type": "json_object"}
        prompt = with_schema(prompt, schema)
    with _client(service) as client:
        reply: openai.types.chat.ChatCompletion = client.chat.completions.create(
            model=service.model, messages=[{"role": "user", "content": prompt}], **options
        )
    return reply.choices[0].message.content


def _client(service: Service) -> openai.OpenAI:
    import openai

    return openai.OpenAI(
        api_key=service.key or "none",  # without one, the client looks in the environment
        base_url=service.endpoint.base,
        default_query=service.endpoint.query,
        timeout=service.timeout,
        max_retries=0,  # the engine retries later, and counts each call against the daily cap
        http_client=openai.DefaultHttpxClient(**service.http_options()),
    )
