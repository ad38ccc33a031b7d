"""Text as vectors."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from typing import Protocol, runtime_checkable

from experience_engine.memory.errors import MemoryError


class Embeddings(ABC):
    @abstractmethod
    def embed(self, text: str) -> list[float]: ...

    @abstractmethod
    async def aembed(self, text: str) -> list[float]: ...

    @property
    @abstractmethod
    def dimension(self) -> int: ...


@runtime_checkable
class EmbeddingProvider(Protocol):
    """The lesser form that `ReasoningBankStrategy` also takes."""

    async def embed(self, text: str, /) -> list[float]: ...


class OpenAIEmbeddings(Embeddings):
    """OpenAI's embeddings, or those of any server that speaks its protocol at `base_url`."""

    def __init__(
        self,
        *,
        model: str = "text-embedding-3-small",
        dimension: int = 1536,
        api_key: str | None = None,
        base_url: str | None = None,
    ) -> None:
        try:
            import openai
        except ImportError:
            raise MemoryError(
                "OpenAIEmbeddings needs the openai package. Install Experience Engine with its `openai` extra."
            ) from None
        self._client = openai.OpenAI(api_key=api_key, base_url=base_url)
        self._model = model
        self._dimension = dimension

    @property
    def dimension(self) -> int:
        return self._dimension

    def embed(self, text: str) -> list[float]:
        # An empty input is refused, and an AI item that only calls tools has no content.
        reply = self._client.embeddings.create(
            input=text or " ", model=self._model, dimensions=self._dimension
        )
        return reply.data[0].embedding

    async def aembed(self, text: str) -> list[float]:
        return await asyncio.to_thread(self.embed, text)
