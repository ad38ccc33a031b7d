"""Memory searched by meaning, in Qdrant: within this process, or on a server."""

from __future__ import annotations

import asyncio
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException

from experience_engine.memory.backends.chroma import ChromaVectorMemoryStore
from experience_engine.memory.base import (
    MemoryCategory,
    MemoryError,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    dump_item,
    load_item,
)
from experience_engine.memory.embeddings import (
    EmbeddingProvider,
    Embeddings,
    OpenAIEmbeddings,
    VertexEmbeddings,
    vector_of,
)
from experience_engine.memory.filters import Filters, filters, newest

__all__ = [
    "ChromaVectorMemoryStore",
    "EmbeddingProvider",
    "Embeddings",
    "OpenAIEmbeddings",
    "VectorMemoryStore",
    "VertexEmbeddings",
]

_PAGE = 1000


class VectorMemoryStore:
    """A store in Qdrant, searched by meaning.

    In memory, unless `url` names a Qdrant server. The first item's vector sets the collection's size.
    """

    def __init__(
        self,
        embeddings: Embeddings | EmbeddingProvider,
        *,
        url: str | None = None,
        api_key: str | None = None,
        collection: str = "memory_items",
    ) -> None:
        self.embeddings = embeddings
        self._collection = collection
        self._client = QdrantClient(url or ":memory:", api_key=api_key, check_compatibility=False)
        self._lock = threading.Lock()  # The in-process Qdrant is not safe between threads.

    async def add(self, item: MemoryItem) -> None:
        payload = dump_item(item)
        vector = await vector_of(item.content, self.embeddings)
        await asyncio.to_thread(self._upsert, _point_id(item.id), vector, payload)

    async def get(self, item_id: str) -> MemoryItem | None:
        return await asyncio.to_thread(self._retrieve, _point_id(item_id))

    async def search(
        self,
        *,
        query: str = "",
        metadata: MemoryMetadata | None = None,
        memory_type: str | None = None,
        category: MemoryCategory | None = None,
        status: MemoryStatus | None = None,
        limit: int = 10,
    ) -> list[MemoryItem]:
        """Returns the closest in meaning first, however far that is. Without a query, the newest first."""
        wanted = _filter(filters(metadata, memory_type=memory_type, category=category, status=status))
        if limit <= 0:
            return []
        if not query:
            return newest(await asyncio.to_thread(self._scroll, wanted), limit)
        return await asyncio.to_thread(self._nearest, await vector_of(query, self.embeddings), wanted, limit)

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        return await asyncio.to_thread(self._delete, _filter(filters(metadata)))

    async def close(self) -> None:
        self._client.close()

    def __len__(self) -> int:
        with self._locked() as exists:
            return self._client.count(self._collection).count if exists else 0

    def __repr__(self) -> str:
        return f"VectorMemoryStore(collection={self._collection!r})"

    @contextmanager
    def _locked(self) -> Iterator[bool]:
        """Takes sole use of the client, and says whether the collection has been made."""
        try:
            with self._lock:
                yield self._client.collection_exists(self._collection)
        except (ApiException, ValueError) as error:
            raise MemoryError(
                f"Qdrant failed: {error}. Check that it is reachable, "
                f"and that {self._collection!r} was filled by the same embedding model."
            ) from error

    def _upsert(self, point_id: str, vector: list[float], payload: dict[str, Any]) -> None:
        with self._locked() as exists:
            if not exists:
                shape = models.VectorParams(size=len(vector), distance=models.Distance.COSINE)
                self._client.create_collection(self._collection, shape)
            # The in-process Qdrant would note the id before it found the vector wrong.
            held: Any = self._client.get_collection(self._collection).config.params.vectors
            if held.size != len(vector):
                raise ValueError(f"its vectors have {held.size} dimensions, not {len(vector)}")
            point = models.PointStruct(id=point_id, vector=vector, payload=payload)
            self._client.upsert(self._collection, [point])

    def _retrieve(self, point_id: str) -> MemoryItem | None:
        with self._locked() as exists:
            points = self._client.retrieve(self._collection, [point_id]) if exists else []
        return _item(points[0]) if points else None

    def _nearest(self, vector: list[float], wanted: models.Filter, limit: int) -> list[MemoryItem]:
        with self._locked() as exists:
            if not exists:
                return []
            found = self._client.query_points(self._collection, vector, query_filter=wanted, limit=limit)
        return [_item(point) for point in found.points]

    def _scroll(self, wanted: models.Filter) -> list[MemoryItem]:
        items: list[MemoryItem] = []
        offset = None
        with self._locked() as more:
            while more:
                points, offset = self._client.scroll(self._collection, wanted, limit=_PAGE, offset=offset)
                items += map(_item, points)
                more = offset is not None
        return items

    def _delete(self, wanted: models.Filter) -> int:
        with self._locked() as exists:
            count = self._client.count(self._collection, wanted).count if exists else 0
            if count:
                self._client.delete(self._collection, wanted)
        return count


def _point_id(item_id: str) -> str:
    """Qdrant's ids are UUIDs, and an item's may be any text."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, item_id))


def _filter(wanted: Filters) -> models.Filter:
    return models.Filter(
        must=[
            models.FieldCondition(key=name, match=models.MatchValue(value=value))
            for name, value in wanted.items()
        ]
    )


def _item(point: models.Record | models.ScoredPoint) -> MemoryItem:
    return load_item(point.payload or {})
