"""A store that keeps its items' content from the store beneath it."""

from __future__ import annotations

import logging
from contextlib import suppress

from experience_engine.memory.base import (
    MemoryCategory,
    MemoryItem,
    MemoryMetadata,
    MemoryStatus,
    MemoryStore,
)
from experience_engine.memory.cipher import Cipher, derive_key
from experience_engine.memory.errors import DecryptionError
from experience_engine.memory.filters import mentions

__all__ = ["EncryptedMemoryStore", "derive_key"]

log = logging.getLogger(__name__)
_ALL = 2**31 - 1


class EncryptedMemoryStore:
    """A wrapper that encrypts `content` and nothing else: metadata and tool calls stay readable."""

    def __init__(self, store: MemoryStore, key: bytes) -> None:
        self._store = store
        self._cipher = Cipher(key)

    async def add(self, item: MemoryItem) -> None:
        sealed = self._cipher.seal(item.content.encode(errors="surrogatepass"))
        await self._store.add(item.model_copy(update={"content": sealed.hex()}))

    async def get(self, item_id: str) -> MemoryItem | None:
        item = await self._store.get(item_id)
        return None if item is None else self._opened(item)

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
        """Skips what the key does not open. The query is matched here: the inner store never sees it."""
        found: list[MemoryItem] = []
        for reach in (_ALL,) if query else (limit, _ALL):
            sealed = await self._store.search(
                metadata=metadata, memory_type=memory_type, category=category, status=status, limit=reach
            )
            found = self._readable(sealed)
            if len(found) == len(sealed):
                break  # Otherwise, unreadable items may have crowded out readable ones.
        else:
            log.warning("A search skipped %d items that this key cannot decrypt.", len(sealed) - len(found))
        return [item for item in found if mentions(item.content, query)][: max(limit, 0)]

    async def clear(self, *, metadata: MemoryMetadata | None = None) -> int:
        return await self._store.clear(metadata=metadata)

    def _readable(self, sealed: list[MemoryItem]) -> list[MemoryItem]:
        found = []
        for item in sealed:
            with suppress(DecryptionError):
                found.append(self._opened(item))
        return found

    def _opened(self, item: MemoryItem) -> MemoryItem:
        try:
            plain = self._cipher.open(bytes.fromhex(item.content))
        except (DecryptionError, ValueError):
            raise DecryptionError(
                f"Failed to decrypt item {item.id}: the key is wrong, or the item was changed or never "
                "encrypted. Use the key, or the password and salt, that it was added with."
            ) from None
        return item.model_copy(update={"content": plain.decode(errors="surrogatepass")})

    def __repr__(self) -> str:
        return f"EncryptedMemoryStore(store={self._store!r})"
