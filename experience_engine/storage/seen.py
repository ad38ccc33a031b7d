"""Which events have been learned from, so that a second reading or a forked session adds nothing."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from experience_engine.core.events import Event, Message, Session
from experience_engine.core.records import RecordSet

_MARK_BYTES = 8
_PAGE_LENGTH = 512 * 2 * _MARK_BYTES
_UNIQUE_ID_LENGTH = 16
"""A shorter id is a counter, which other sessions use too."""


@dataclass(frozen=True, slots=True)
class SeenPage:
    """A page of events' hashes, in hexadecimal. It holds no text, so a purge leaves it."""

    id: str
    marks: str
    project: str = ""


class Seen(RecordSet[SeenPage]):
    def __init__(self) -> None:
        super().__init__()
        # Packed by first bytes: a set of a million marks would take ten times the memory.
        self._buckets: dict[int, bytes] = {}
        self._open_page = ""

    def admit(self, session: Session, events: Iterable[Event]) -> list[Event]:
        """The events that are new, which from now on are not."""
        marked = {_mark(session, event): event for event in events}
        fresh = {mark: event for mark, event in marked.items() if mark not in self._bucket(mark)}
        if fresh:
            added = b"".join(fresh).hex()
            page = self.get(self._open_page)
            if page is None or len(page.marks) >= _PAGE_LENGTH:
                page = SeenPage(added[: 2 * _MARK_BYTES], "")
                self._open_page = page.id
            self.put(SeenPage(page.id, page.marks + added))
        return list(fresh.values())

    def load(self, id: str, record: SeenPage | None) -> None:
        old = self.get(id)
        super().load(id, record)
        added = bytes.fromhex(record.marks.removeprefix(old.marks if old else "")) if record else b""
        for start in range(0, len(added), _MARK_BYTES):
            mark = added[start : start + _MARK_BYTES]
            self._buckets[_bucket_of(mark)] = self._bucket(mark) + mark

    def _bucket(self, mark: bytes) -> bytes:
        return self._buckets.get(_bucket_of(mark), b"")


def _bucket_of(mark: bytes) -> int:
    return mark[0] << 4 | mark[1] >> 4


def _mark(session: Session, event: Event) -> bytes:
    scope = session.host if len(event.id) >= _UNIQUE_ID_LENGTH else f"{session.key}/{session.agent}"
    content = event.text if isinstance(event, Message) else event.tool + event.command
    text = f"{scope}\0{event.id}\0{content[:200]}"
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=_MARK_BYTES).digest()
