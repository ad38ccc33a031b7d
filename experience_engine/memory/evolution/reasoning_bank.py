"""A bank of titled pieces of reasoning, free of near-duplicates and recalled by similarity."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from experience_engine.memory.base import MemoryItem
from experience_engine.memory.embeddings import EmbeddingProvider, Embeddings, vector_of
from experience_engine.memory.evolution.base import MemoryEvolutionStrategy
from experience_engine.memory.evolution.similarity import distinct, jaccard, word_set
from experience_engine.memory.prompts import json_in


@dataclass(frozen=True)
class ReasoningEntry:
    title: str
    description: str
    content: str
    item_id: str


class ReasoningBankStrategy(MemoryEvolutionStrategy):
    """A strategy that keeps a bank of entries without near-duplicates.

    Similarity is the cosine of `embeddings`, or without them the share of words in common.
    """

    name = "reasoning_bank"

    def __init__(
        self, *, embeddings: Embeddings | EmbeddingProvider | None = None, similarity_threshold: float = 0.85
    ) -> None:
        self._embeddings = embeddings
        self._threshold = similarity_threshold
        self._entries: list[ReasoningEntry] = []
        self._known: dict[str, Any] = {}
        """The features of each text in the last `evolve`, so that none is embedded again."""

    async def evolve(
        self, items: list[MemoryItem], *, context: dict[str, Any] | None = None
    ) -> list[MemoryItem]:
        """Drops the shorter of each alike pair. What stays becomes the bank."""
        entries = [_entry(item) for item in items]
        texts = [_text(entry) for entry in entries]
        known = {text: await self._features(text) for text in dict.fromkeys(texts)}
        kept = distinct(texts, [known[text] for text in texts], self._similarity, self._threshold)
        self._entries, self._known = [entries[at] for at in kept], known
        return [items[at] for at in kept]

    async def recall(self, query: str, *, top_k: int = 5) -> list[ReasoningEntry]:
        """Returns the bank's entries, best first."""
        if not self._entries:
            return []
        wanted = await self._features(query)
        ranked = sorted(self._entries, key=lambda entry: -self._similarity(wanted, self._known[_text(entry)]))
        return ranked[: max(top_k, 0)]

    async def _features(self, text: str) -> Any:
        """Describes a text as a set of words, or as a vector of length 1."""
        if text in self._known:
            return self._known[text]
        if (source := self._embeddings) is None:
            return word_set(text)
        import numpy

        vector = await vector_of(text, source)
        return numpy.array(vector, dtype=float) / (numpy.linalg.norm(vector) or 1.0)

    def _similarity(self, a: Any, b: Any) -> float:
        # Rounded, so that equal vectors reach a threshold of 1.
        return jaccard(a, b) if self._embeddings is None else round(float(a @ b), 9)


def _entry(item: MemoryItem) -> ReasoningEntry:
    parsed = json_in(item.content)
    fields = parsed.items() if isinstance(parsed, dict) else ()
    text = {name: value for name, value in fields if isinstance(value, str)}
    return ReasoningEntry(
        text.get("title", ""), text.get("description", ""), text.get("content", item.content), item.id
    )


def _text(entry: ReasoningEntry) -> str:
    return " ".join(filter(None, (entry.title, entry.description, entry.content)))
