"""Claude's own API. Its OpenAI-shaped one ignores schemas."""

from __future__ import annotations

from experience_engine.providers.base import Schema
from experience_engine.providers.service import Service

MAX_TOKENS = 1024


def chat(service: Service, prompt: str, schema: Schema | None) -> str:
    import anthropic

    with anthropic.Anthropic(
        api_key=service.key,
        base_url=service.endpoint.base,
        default_query=service.endpoint.query,
        timeout=service.timeout,
        max_retries=0,  # the engine retries later, and counts each call against the daily cap
        http_client=anthropic.DefaultHttpxClient(**service.http_options()),
    ) as client:
        reply = client.messages.create(
            model=service.model,
            max_tokens=MAX_TOKENS,
            messages=[{"role": "user", "content": prompt}],
            output_config=(
                {"format": {"type": "json_schema", "schema": anthropic.transform_schema(schema)}}
                if schema
                else anthropic.omit
            ),
        )
    return "".join(block.text for block in reply.content if block.type == "text")
