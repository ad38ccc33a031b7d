"""Claude's own API.

The schema goes in the prompt: the API limits the complexity of one given as a parameter, and ours has
dozens of optional fields.
"""

from __future__ import annotations

from experience_engine.providers.base import Schema, with_schema
from experience_engine.providers.service import Service

MAX_TOKENS = 32_000
"""Some of these models always think first, and the thinking counts."""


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
            messages=[{"role": "user", "content": with_schema(prompt, schema)}],
        )
    if reply.stop_reason == "max_tokens":
        raise service.failure(
            f"used all {MAX_TOKENS:,} tokens before its answer was whole. Choose another brain_model."
        )
    return "".join(block.text for block in reply.content if block.type == "text")
