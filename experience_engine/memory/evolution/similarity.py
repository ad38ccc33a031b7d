"""How alike two texts are, and which of several alike texts stays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

F = TypeVar("F")


def word_set(text: str) -> set[str]:
    return set(text.lower().split())


def jaccard(a: set[str], b: set[str]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0


def distinct(
    texts: Sequence[str], features: Sequence[F], similarity: Callable[[F, F], float], threshold: float
) -> list[int]:
    """Returns the positions to keep, in order. Of two alike, the longer stays, and on a tie the earlier."""
    kept: list[int] = []
    for at in sorted(range(len(texts)), key=lambda at: -len(texts[at])):
        if all(similarity(features[at], features[other]) < threshold for other in kept):
            kept.append(at)
    return sorted(kept)
