"""One search over all that is remembered, by words and by meaning. Without a model it goes by words."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from experience_engine.core.errors import ExperienceError
from experience_engine.core.words import words
from experience_engine.memory.categories import MemoryCategory
from experience_engine.search.semantic import SemanticIndex

if TYPE_CHECKING:
    from experience_engine.providers.base import Vectors

T = TypeVar("T")

RELEVANT_FROM = 0.3
LONGEST_QUERY = 2000
PATIENCE = 25.0
"""Seconds that a person waits for the model. Embedding goes on afterwards, for the next search."""
HOOK_PATIENCE = 0.4

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    kind: str
    category: MemoryCategory
    project: str
    title: str
    text: str
    score: float = 0.0

    @property
    def content(self) -> str:
        return f"{self.title}\n{self.text}"


Documents = Callable[[], Iterable[Hit]]


class Finder:
    """Searches every source. Models work on one thread apart, so that a caller can give up on them."""

    def __init__(self, index: SemanticIndex | None) -> None:
        self.index = index
        self.sources: dict[str, Documents] = {}
        """By the name of their collection of vectors."""
        self.after_purge: list[Callable[[], None]] = []
        """For others that hold copies of what is remembered."""
        self._thread = ThreadPoolExecutor(1, "embedder")

    @property
    def trouble(self) -> str:
        return self.index.trouble if self.index else ""

    def search(
        self, query: str, limit: int = 10, category: MemoryCategory | None = None, only: str = ""
    ) -> list[Hit]:
        """Returns the best hits. `only` names one source."""
        if not query.strip() or len(query) > LONGEST_QUERY:
            raise ExperienceError(f"A search needs between 1 and {LONGEST_QUERY:,} characters.")
        names = [name for name in self.sources if only in ("", name)]
        hits = [hit for name in names for hit in self._search_source(name, query, limit, category)]
        return sorted(hits, key=attrgetter("score"), reverse=True)[: max(limit, 0)]

    def _search_source(self, name: str, query: str, limit: int, category: MemoryCategory | None) -> list[Hit]:
        everything = list(self.sources[name]())
        hits = [hit for hit in everything if category in (None, hit.category)]
        if not hits:
            return []

        def nearest(index: SemanticIndex) -> list[tuple[str, float]]:
            index.update(name, {hit.id: hit.content for hit in everything})
            return index.nearest(name, query, 5 * limit + 50)

        cosines = dict(self.ask(nearest, PATIENCE) or ())
        scores = (relevance(query, hit.content, cosines.get(hit.id, 0.0)) for hit in hits)
        scored = zip(hits, scores, strict=True)
        return [replace(hit, score=score) for hit, score in scored if score >= RELEVANT_FROM]

    def closeness(self, query: str, texts: Sequence[str], patience: float = HOOK_PATIENCE) -> list[float]:
        """Returns the cosine of each text to the query. Empty when no model can say in time."""
        return self.ask(lambda index: index.cosines(query, texts), patience) or []

    def vectors(self, texts: Sequence[str], patience: float = PATIENCE) -> Vectors | None:
        return self.ask(lambda index: index.vectors(texts), patience) if texts else None

    def warm(self) -> None:
        """Loads the model ahead of a prompt that will need it."""
        self.closeness("warm", ["warm"], patience=0)

    def renew(self) -> bool:
        """Embeds everything again if the embedder has changed. False if it has to be called again.

        It works on the caller's thread, so that searches and prompts do not wait behind it.
        """
        return self.index is None or self.index.renew(self._texts())

    def forget_the_rest(self) -> None:
        """Drops the copies and vectors of what was purged. A vector gives away much of its text."""
        for forget in self.after_purge:
            forget()
        if self.index:
            self.index.keep_only(self._texts())

    def ask(self, work: Callable[[SemanticIndex], T], patience: float) -> T | None:
        if self.index is None:
            return None
        task = self._thread.submit(work, self.index)
        try:
            return task.result(patience)
        except TimeoutError:
            if patience:
                task.cancel()  # prompts must not pile up behind a slow model
        except ExperienceError as error:
            log.warning("Going by words alone: %s", error)
        return None

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self.index:
            self.index.close()

    def _texts(self) -> Iterator[str]:
        return (hit.content for documents in self.sources.values() for hit in documents())


def relevance(query: str, text: str, cosine: float) -> float:
    """Scores shared words and closeness in meaning. Either is enough, and both count for more."""
    asked = _words(query)
    share = len(asked & _words(text)) / len(asked) if asked else 0.0
    return round(1 - (1 - 0.7 * share) * (1 - max(cosine, 0.0)), 3)


@lru_cache(maxsize=2048)
def _words(text: str) -> frozenset[str]:
    return frozenset(words(text))
