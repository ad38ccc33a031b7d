"""Memory searched by meaning, in Chroma. It is here for those whose memories are in Chroma already."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Mapping
from typing import Any

from experience_engine.memory.base import (
    MemoryCategory,
    MemoryError,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    dump_item,
    load_item,
)
from experience_engine.memory.embeddings import EmbeddingProvider, Embeddings, vector_of
from experience_engine.memory.extras import import_extra
from experience_engine.memory.filters import IDS, Filters, filters, newest

# Chroma filters on flat fields only. These are exo-memory's, so that its collections can be read.
_FIELDS = ("memory_type", "status", "category", "created_at", "updated_at")
_BATCH = 1000


class ChromaVectorMemoryStore:
    """A store in Chroma, in the folder `path`. With no path it is in memory, shared by `collection_name`."""

    def __init__(
        self,
        embedding_provider: Embeddings | EmbeddingProvider,
        *,
        collection_name: str = "exo_memory",
        path: str | os.PathLike[str] | None = None,
    ) -> None:
        chroma = import_extra("chromadb", "chroma")
        quiet = chroma.Settings(anonymized_telemetry=False)
        client = chroma.PersistentClient(os.fspath(path), quiet) if path else chroma.EphemeralClient(quiet)
        self._embeddings = embedding_provider
        self._refusal = chroma.errors.ChromaError
        self._collection = client.get_or_create_collection(
            collection_name, embedding_function=None, metadata={"hnsw:space": "cosine"}
        )

    async def add(self, item: MemoryItem) -> None:
        fields = _flat(item)
        vector = await vector_of(item.content, self._embeddings)
        await self._call(
            "upsert", ids=[item.id], documents=[item.content], embeddings=[vector], metadatas=[fields]
        )

    async def get(self, item_id: str) -> MemoryItem | None:
        return next(iter(await self._get(ids=[item_id])), None)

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
        where = _where(filters(metadata, memory_type=memory_type, category=category, status=status))
        if not query:
            return newest(await self._get(where=where), limit)
        if (limit := min(limit, await self._call("count"))) <= 0:
            return []
        vector = await vector_of(query, self._embeddings)
        found = await self._call("query", query_embeddings=[vector], where=where, n_results=limit)
        return list(map(_item, found["ids"][0], found["documents"][0], found["metadatas"][0]))

    async def get_recent(self, n: int = 10, *, metadata: MemoryMetadata | None = None) -> list[MemoryItem]:
        return await self.search(metadata=metadata, limit=n)

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        ids = (await self._call("get", where=_where(filters(metadata)), include=[]))["ids"]
        for start in range(0, len(ids), _BATCH):
            await self._call("delete", ids=ids[start : start + _BATCH])
        return len(ids)

    async def _get(self, **selection: object) -> list[MemoryItem]:
        found = await self._call("get", **selection)
        return list(map(_item, found["ids"], found["documents"], found["metadatas"]))

    async def _call(self, method: str, **arguments: object) -> Any:
        try:
            return await asyncio.to_thread(getattr(self._collection, method), **arguments)
        except (self._refusal, ValueError) as error:
            raise MemoryError(
                f"Chroma failed: {error}. Check that the text is valid Unicode, "
                f"and that {self._collection.name!r} was filled by the same embedding model."
            ) from error

    def __repr__(self) -> str:
        return f"ChromaVectorMemoryStore(collection={self._collection.name!r})"


def _flat(item: MemoryItem) -> dict[str, str]:
    # Every field is written, even if empty: an upsert would keep the old value of one left out.
    rest = dump_item(item)
    del rest["id"], rest["content"]
    ids = {name: rest["metadata"][name] or "" for name in IDS}
    return ids | {name: rest.pop(name) or "" for name in _FIELDS} | {"extra_json": json.dumps(rest)}


def _item(item_id: str, content: str, flat: Mapping[str, str]) -> MemoryItem:
    fields = {name: flat[name] for name in _FIELDS if flat.get(name)}
    owner = {name: flat.get(name) or None for name in IDS}
    rest = json.loads(flat.get("extra_json", "{}"))
    return load_item({"id": item_id, "content": content, "metadata": owner, **fields, **rest})


def _where(wanted: Filters) -> Mapping[str, object] | None:
    tests = [{name.removeprefix("metadata."): value} for name, value in wanted.items()]
    return {"$and": tests} if len(tests) > 1 else next(iter(tests), None)
