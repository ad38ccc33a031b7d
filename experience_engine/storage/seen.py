"""Which events have been learned from, so that a second reading or a forked session adds nothing."""

from __future__ import annotations

import hashlib
import re
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from experience_engine.core.events import Event, Message, Session
from experience_engine.storage.on_demand import OnDemand

_HASH_BYTES = 8
_HASH = re.compile(b"." * _HASH_BYTES, re.DOTALL)
_BUCKETS = 2**12
_PAGE_LENGTH = 512 * 2 * _HASH_BYTES
_UNIQUE_ID_LENGTH = 16
"""A shorter id is a counter, which other sessions use too."""


@dataclass(frozen=True, slots=True)
class SeenPage:
    """A page of events' hashes, in hexadecimal. It holds no text, so a purge leaves it."""

    id: str
    marks: str
    project: str = ""


class Seen(OnDemand[SeenPage]):
    """The pages stay in the database. Memory holds 8 bytes an event, from when learning first needs them."""

    def __init__(self) -> None:
        super().__init__()
        # Packed by first bytes: a set of a million hashes would take ten times the memory.
        self._buckets: list[bytearray] = []
        self._open_page = SeenPage("", "")

    def prepare(self) -> None:
        """Reads the hashes, unless that has been done. It raises `StoreError` if the database is down."""
        if not self._buckets:
            buckets = [bytearray() for _ in range(_BUCKETS)]
            by_first_bytes = buckets * (2**16 // _BUCKETS)
            for page in self:
                packed = bytes.fromhex(page.marks)
                homes = map(by_first_bytes.__getitem__, memoryview(packed).cast("H")[:: _HASH_BYTES // 2])
                # A loop in Python takes four times as long, and years of history hold millions of hashes.
                deque(map(bytearray.extend, homes, _HASH.findall(packed)), maxlen=0)
            self._buckets = buckets

    def admit(self, session: Session, events: Sequence[Event]) -> list[Event]:
        """Returns the events that are new, which from now on are not."""
        return [events[position] for position in self.admit_hashes(hashes_of(session, events))]

    def admit_hashes(self, hashes: Sequence[bytes]) -> list[int]:
        """Returns the positions of those that are new. Of one that is repeated, it gives the last."""
        self.prepare()
        positions = {digest: position for position, digest in enumerate(hashes)}
        fresh = {digest: position for digest, position in positions.items() if self._add(digest)}
        if fresh:
            added, page = b"".join(fresh).hex(), self._open_page
            if not page.id or len(page.marks) >= _PAGE_LENGTH:
                page = SeenPage(added[: 2 * _HASH_BYTES], "")
            self._open_page = SeenPage(page.id, page.marks + added)
            self.put(self._open_page)
        return list(fresh.values())

    def load(self, id: str, record: SeenPage | None) -> None:
        super().load(id, record)
        if self._buckets and record and record is not self._open_page:  # a teammate's, or an imported one
            for digest in _HASH.findall(bytes.fromhex(record.marks)):
                self._add(digest)

    def _add(self, digest: bytes) -> bool:
        """Tells whether it was new."""
        bucket = self._buckets[_bucket_of(digest)]
        if digest in bucket:
            return False
        bucket += digest
        return True


def hashes_of(session: Session, events: Iterable[Event]) -> list[bytes]:
    return [_hash(session, event) for event in events]


def _bucket_of(digest: bytes) -> int:
    return int.from_bytes(digest[:2], sys.byteorder) % _BUCKETS


def _hash(session: Session, event: Event) -> bytes:
    scope = session.host if len(event.id) >= _UNIQUE_ID_LENGTH else f"{session.key}/{session.agent}"
    content = event.text if isinstance(event, Message) else event.tool + event.command
    text = f"{scope}\0{event.id}\0{content[:200]}"
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=_HASH_BYTES).digest()
