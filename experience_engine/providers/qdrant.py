"""Collections of vectors in Qdrant, in memory or on a server. Points are bare numbers with no payload."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from qdrant_client import QdrantClient, models

from experience_engine.providers.base import ProviderError, Vectors

_TIMEOUT_SECONDS = 10


class Qdrant:
    """Not thread-safe. The collections are derived data, and last only as long as this object."""

    def __init__(self, url: str, key: str, owner: str) -> None:
        self._prefix = f"experience-{_digest(owner)}-"
        self._on_server = bool(url)
        with self._calling():
            self._client = QdrantClient(
                url or ":memory:", api_key=key or None, timeout=_TIMEOUT_SECONDS, check_compatibility=False
            )
        self._drop_all()  # what a crash left behind

    def create(self, collection: str, width: int) -> None:
        """Replaces any collection of that name."""
        shape = models.VectorParams(size=width, distance=models.Distance.COSINE)
        with self._calling():
            self._client.delete_collection(self._name(collection))
            self._client.create_collection(self._name(collection), shape)

    def add(self, collection: str, points: Sequence[int], vectors: Vectors) -> None:
        batch = models.Batch(ids=[*points], vectors=vectors.tolist())
        with self._calling():
            self._client.upsert(self._name(collection), batch)

    def remove(self, collection: str, points: Sequence[int]) -> None:
        with self._calling():
            self._client.delete(self._name(collection), models.PointIdsList(points=[*points]))

    def nearest(self, collection: str, vector: Vectors, limit: int) -> list[tuple[int, float]]:
        with self._calling():
            found = self._client.query_points(self._name(collection), vector.tolist(), limit=limit)
            return [(int(point.id), point.score) for point in found.points]

    def close(self) -> None:
        with suppress(ProviderError):  # the next start drops them
            self._drop_all()
        self._client.close()

    def _drop_all(self) -> None:
        with self._calling():
            for collection in self._client.get_collections().collections:
                if collection.name.startswith(self._prefix):
                    self._client.delete_collection(collection.name)

    def _name(self, collection: str) -> str:
        return self._prefix + _digest(collection)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a bad URL or reply can raise anything, and its text may quote the key
            if not self._on_server:
                raise
            status = getattr(error, "status_code", None)
            what = f"answered HTTP {status}" if status else "cannot be reached, or sent a malformed reply"
            raise ProviderError(
                f"The Qdrant server {what}. Check qdrant_url and qdrant_key, "
                "or remove qdrant_url to keep the index in memory."
            ) from None


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:16]
