"""Search by meaning. A blob store keeps the embeddings; the collections in Qdrant are derived from it."""

from __future__ import annotations

import hashlib
import itertools
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from experience_engine.providers.base import BATCH, Embedder, ProviderError, Vectors
from experience_engine.settings import Settings
from experience_engine.storage.blobs import BlobStore

if TYPE_CHECKING:
    from experience_engine.providers.qdrant import Qdrant

_POINTS_PER_LOAD = 256
_REMOVED_TOLERATED = 64
_STORED_AS = "<f4"


@dataclass
class _Collection:
    """What Qdrant holds under one name."""

    width: int
    points: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The id and the text of each point."""
    removed: int = 0
    """How many points have gone since it was made. In memory, Qdrant only marks them."""


class SemanticIndex:
    """Any thread may call it. Failures of the embedder or of a Qdrant server raise `ProviderError`."""

    def __init__(self, embedder: Embedder, blob_store: BlobStore, settings: Settings, user: str) -> None:
        self._embedder = embedder
        self._blob_store = blob_store
        self._settings = settings
        self._user = user
        self._qdrant: Qdrant | None = None
        self._collections: dict[str, _Collection] = {}
        self._numbers = itertools.count()
        self._purges = 0
        self._troubles = {"embedder": "", "qdrant": ""}
        self._updating: dict[str, threading.Lock] = {}
        # Neither is held while the embedder works, so a long update does not hold up a query or a purge.
        self._qdrant_lock = threading.Lock()
        self._blob_store_lock = threading.Lock()

    @property
    def trouble(self) -> str:
        """The last failure's message, until the part that failed has worked again."""
        return self._troubles["embedder"] or self._troubles["qdrant"]

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Returns a unit row for each text, embedding and storing only those that the store lacks."""
        import numpy as np

        if not texts:
            return np.empty((0, 0), np.float32)
        purges = self._purges
        keys = [self._key(text) for text in texts]
        known = self._blob_store.get_many(keys)
        missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in known}.items())
        for start in range(0, len(missing), BATCH):
            batch = dict(missing[start : start + BATCH])
            rows = self._embed(list(batch.values())).astype(_STORED_AS)
            fresh = {key: row.tobytes() for key, row in zip(batch, rows, strict=True)}
            known |= fresh
            with self._blob_store_lock:
                if purges == self._purges:  # otherwise these texts may have just been purged
                    self._blob_store.put_many(fresh)
        self._check_widths(*map(len, known.values()))
        return np.stack([np.frombuffer(known[key], _STORED_AS) for key in keys])

    def cosines(self, query: str, texts: Sequence[str]) -> list[float]:
        """Compares a query with a few texts, which need no index. The query is not stored."""
        if not texts:
            return []
        rows, vector = self.vectors(texts), self._embed([query])[0]
        self._check_widths(rows.shape[1], len(vector))
        return [float(cosine) for cosine in rows @ vector]

    def update(self, collection: str, texts: Mapping[str, str]) -> None:
        """Makes a collection hold exactly these ids. After a failure it holds some of them and no others."""
        wanted = dict(texts)
        with self._updating.setdefault(collection, threading.Lock()):
            with self._qdrant_lock:
                points = self._points(collection)
                self._remove(collection, [n for n, (id, text) in points.items() if wanted.get(id) != text])
                self._free_removed(collection)
                present = {id for id, _ in points.values()}
            new = [(id, text) for id, text in wanted.items() if id not in present]
            for start in range(0, len(new), _POINTS_PER_LOAD):
                self._add(collection, new[start : start + _POINTS_PER_LOAD])

    def nearest(self, collection: str, query: str, limit: int) -> list[tuple[str, float]]:
        """Returns ids with their cosines, the closest first. The query is not stored."""
        if limit < 1 or not self._points(collection):
            return []
        vector = self._embed([query])[0]
        with self._qdrant_lock:
            if not (points := self._points(collection)):
                return []
            self._check_widths(len(vector), self._collections[collection].width)
            with self._using(collection) as qdrant:
                found = qdrant.nearest(collection, vector, limit)
            return [(points[number][0], score) for number, score in found if number in points]

    def renew(self, texts: Iterable[str]) -> bool:
        """Replaces another embedder's vectors, if there are any. False if a purge came between."""
        purges = self._purges
        old = [key for key in self._blob_store.ids() if key.rpartition(":")[0] != self._embedder.name]
        waiting = list(texts) if old else []
        for start in range(0, len(waiting), BATCH):
            if purges != self._purges:
                return False
            self.vectors(waiting[start : start + BATCH])
        # They go last, because they are the sign that work is left. A teammate may still be using them.
        if not self._settings.database_url:
            self._blob_store.remove(old)
        return True

    def keep_only(self, texts: Iterable[str]) -> None:
        """Drops every vector that is not of one of these texts under the present embedder."""
        kept = set(texts)
        keys = {self._key(text) for text in kept}
        with self._blob_store_lock:
            self._purges += 1
            self._blob_store.remove(self._blob_store.ids() - keys)
        with self._qdrant_lock:
            for name, held in list(self._collections.items()):
                self._remove(name, [number for number, (_, text) in held.points.items() if text not in kept])

    def close(self) -> None:
        """Closes Qdrant and the embedder."""
        self._embedder.close()
        with self._qdrant_lock:
            if self._qdrant:
                self._qdrant.close()
            self._qdrant, self._collections = None, {}

    def _key(self, text: str) -> str:
        return f"{self._embedder.name}:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:32]}"

    def _embed(self, texts: Sequence[str]) -> Vectors:
        with self._noting("embedder"):
            return self._embedder.embed(texts)

    def _check_widths(self, *widths: int) -> None:
        if len(set(widths)) > 1:
            with self._noting("embedder"):
                raise ProviderError(
                    f"{self._embedder.name} now gives vectors of another size, so it is another model. "
                    "Give embed_model that model's name, and everything is embedded again."
                )

    def _points(self, collection: str) -> dict[int, tuple[str, str]]:
        held = self._collections.get(collection)
        return held.points if held else {}

    def _add(self, collection: str, entries: list[tuple[str, str]]) -> None:
        vectors = self.vectors([text for _, text in entries])
        width = vectors.shape[1]
        with self._qdrant_lock:
            held = self._collections.get(collection)
            self._check_widths(width, held.width if held else width)
            points = {next(self._numbers): entry for entry in entries}
            with self._using(collection) as qdrant:
                if not held:
                    qdrant.create(collection, width)
                    held = self._collections[collection] = _Collection(width)
                qdrant.add(collection, list(points), vectors)
            held.points.update(points)

    def _remove(self, collection: str, numbers: list[int]) -> None:
        if numbers:
            with self._using(collection) as qdrant:
                qdrant.remove(collection, numbers)
            for number in numbers:
                del self._collections[collection].points[number]
            self._collections[collection].removed += len(numbers)

    def _free_removed(self, collection: str) -> None:
        """Empties a collection that is mostly removed points, for the update to fill again."""
        held = self._collections.get(collection)
        if held and held.removed > max(len(held.points), _REMOVED_TOLERATED):
            with self._using(collection) as qdrant:
                qdrant.create(collection, held.width)
            held.points.clear()
            held.removed = 0

    @contextmanager
    def _using(self, collection: str) -> Iterator[Qdrant]:
        from experience_engine.providers.qdrant import Qdrant

        with self._noting("qdrant"):
            if not self._qdrant:
                # Teammates who share a server may all have the default user name.
                owner = f"{self._user}\n{socket.gethostname()}\n{Path.home()}"
                url, key = self._settings.qdrant_url.strip(), self._settings.qdrant_key.strip()
                self._qdrant = Qdrant(url, key, owner)
            try:
                yield self._qdrant
            except ProviderError:
                # What the server holds is now unknown, so the next update loads it afresh.
                self._collections.pop(collection, None)
                raise

    @contextmanager
    def _noting(self, part: str) -> Iterator[None]:
        try:
            yield
        except ProviderError as error:
            self._troubles[part] = str(error)
            raise
        self._troubles[part] = ""
