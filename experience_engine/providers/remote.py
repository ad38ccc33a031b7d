"""What holds for every model behind a URL: text is redacted on the way out, and replies are checked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from experience_engine.core.redact import redact, redact_lines
from experience_engine.providers import anthropic_api, ollama_api, openai_api
from experience_engine.providers.base import LONGEST_REPLY, Schema, Vectors, batches, unit_rows
from experience_engine.providers.service import Service

_EMBED = {"ollama": ollama_api.embed, "openai": openai_api.embed}
_CHAT: dict[str, Callable[[Service, str, Schema | None], str | None]] = {
    "ollama": ollama_api.chat,
    "openai": openai_api.chat,
    "anthropic": anthropic_api.chat,
}


class RemoteEmbedder:
    def __init__(self, service: Service) -> None:
        self.name = service.name
        self._service = service

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows: list[Sequence[float]] = []
        with self._service.calling():
            for batch in batches(texts):
                answer = _EMBED[self._service.preset.api](self._service, batch)
                if len(answer) != len(batch):
                    raise self._service.failure(
                        f"sent {len(answer)} vectors for {len(batch)} texts. "
                        "Check that embed_model is an embedding model."
                    )
                rows += answer
            return unit_rows(rows)

    def close(self) -> None:
        """No connection outlives its request."""


class RemoteBrain:
    def __init__(self, service: Service) -> None:
        self.name = service.name
        self._service = service

    def ask(self, prompt: str, schema: Schema | None = None) -> str:
        service = self._service
        with service.calling():
            reply = (
                _CHAT[service.preset.api](service, redact_lines(prompt), _redacted(schema)) or ""
            ).strip()
        if not reply:
            raise service.failure("sent an empty reply. If that goes on, choose another brain_model.")
        return reply[:LONGEST_REPLY]


def _redacted(part: Any) -> Any:
    """A schema's choices and descriptions may come from a transcript."""
    if isinstance(part, dict):
        return {name: _redacted(value) for name, value in part.items()}
    if isinstance(part, list | tuple):
        return [_redacted(value) for value in part]
    return redact(part) if isinstance(part, str) else part
