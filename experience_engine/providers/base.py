"""What the engine needs from a model. Every call blocks, so make it on a background thread."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import HOUR
from experience_engine.core.redact import redact

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Schema: TypeAlias = dict[str, Any]

BATCH = 32
"""Texts in one request; every provider accepts this many."""
LONGEST_REPLY = 200_000
_LONGEST_TEXT = 2000


class ProviderError(ExperienceError):
    """A model or the vector server gave no usable answer. The message never holds a key."""


class Embedder(Protocol):
    name: str
    """The provider and the model. Vectors can be compared only if they were made under one name."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text. Raises `ProviderError`."""

    def close(self) -> None: ...


class Brain(Protocol):
    name: str

    def ask(self, prompt: str, schema: Schema | None = None) -> str:
        """A bounded reply that is never empty. Raises `ProviderError`.

        `schema` asks for JSON of that shape. Not every model obeys, so the caller validates the reply.
        """


def with_schema(prompt: str, schema: Schema | None) -> str:
    """The prompt for a provider that cannot be given the schema as a parameter."""
    if not schema:
        return prompt
    return f"{prompt}\n\nReply with one json object that fits this schema:\n{json.dumps(schema)}"


def pause_after(failures: int) -> float:
    """Seconds to leave a model alone after that many failures in a row."""
    return min(5 * 4.0 ** min(failures - 1, 10), HOUR)


def batches(texts: Sequence[str]) -> Iterator[list[str]]:
    """The texts as they may be sent. Redaction comes before the cut, which could hide half a secret."""
    for start in range(0, len(texts), BATCH):
        # Several providers refuse an empty text.
        yield [redact(text).strip()[:_LONGEST_TEXT] or "(empty)" for text in texts[start : start + BATCH]]


def unit_rows(rows: Sequence[Sequence[float]]) -> Vectors:
    """Raises `ValueError` or `TypeError` unless the rows are vectors of one width, each with a direction."""
    import numpy as np

    if not rows:
        return np.empty((0, 0), np.float32)
    matrix = np.array(rows, np.float64)
    lengths = np.linalg.norm(matrix, axis=-1, keepdims=True)
    if matrix.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("not vectors")
    unit: Vectors = (matrix / lengths).astype(np.float32)
    return unit
