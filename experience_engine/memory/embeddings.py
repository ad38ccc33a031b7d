"""Text as vectors."""

from __future__ import annotations

import asyncio
import base64
import json
import os
from abc import ABC, abstractmethod
from typing import Any, Protocol, runtime_checkable

from experience_engine.memory.errors import MemoryError
from experience_engine.memory.extras import import_extra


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
    """A lesser form of `Embeddings`, taken wherever they are."""

    async def embed(self, text: str, /) -> list[float]: ...


async def vector_of(text: str, source: Embeddings | EmbeddingProvider) -> list[float]:
    either: Any = source
    vector = await getattr(either, "aembed", either.embed)(text)
    return [float(value) for value in vector]  # Qdrant would take whole numbers for something else.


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
        self._client = import_extra("openai", "openai").OpenAI(api_key=api_key, base_url=base_url)
        self._model = model
        self._dimension = dimension

    @property
    def dimension(self) -> int:
        return self._dimension

    def embed(self, text: str) -> list[float]:
        # An empty input is refused, and an AI item that only calls tools has no content.
        reply = self._client.embeddings.create(
            input=[text or " "], model=self._model, dimensions=self._dimension
        )
        return list(reply.data[0].embedding)

    async def aembed(self, text: str) -> list[float]:
        return await asyncio.to_thread(self.embed, text)


class VertexEmbeddings(Embeddings):
    """Google's embeddings on Vertex AI. Without a service account, its default credentials are used."""

    def __init__(
        self,
        *,
        model: str = "text-embedding-005",
        dimension: int = 768,
        output_dimensionality: int | None = None,
        project: str | None = None,
        location: str | None = None,
        service_account_base64: str | None = None,
    ) -> None:
        account = service_account_base64 or os.environ.get("GOOGLE_SERVICE_ACCOUNT_BASE64")
        self._client = import_extra("google.genai", "vertex").Client(
            vertexai=True,
            project=project or os.environ.get("GOOGLE_CLOUD_PROJECT"),
            location=location or os.environ.get("GOOGLE_CLOUD_LOCATION") or "us-central1",
            credentials=_google_credentials(account) if account else None,
        )
        self._model = model
        self._dimension = dimension
        self._cut_to = output_dimensionality

    @property
    def dimension(self) -> int:
        return self._cut_to or self._dimension

    def embed(self, text: str) -> list[float]:
        reply = self._client.models.embed_content(
            model=self._model, contents=text or " ", config={"output_dimensionality": self._cut_to}
        )
        return list(reply.embeddings[0].values)

    async def aembed(self, text: str) -> list[float]:
        return await asyncio.to_thread(self.embed, text)


def _google_credentials(account: str) -> object:
    accounts = import_extra("google.oauth2.service_account", "vertex")
    try:
        return accounts.Credentials.from_service_account_info(
            json.loads(base64.b64decode(account)), scopes=["https://www.googleapis.com/auth/cloud-platform"]
        )
    except (ValueError, AttributeError):
        raise MemoryError(
            "The service account cannot be read. Give the whole of its JSON key file, in Base64."
        ) from None
