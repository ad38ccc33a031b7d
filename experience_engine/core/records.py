"""Records held in memory, with a note of which ones the store has yet to save."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar

from experience_engine.core.errors import NotFoundError

SHORT_ID = 8


class Record(Protocol):
    """A frozen dataclass that pydantic can turn into JSON and back."""

    @property
    def id(self) -> str: ...

    @property
    def project(self) -> str: ...


R = TypeVar("R", bound=Record)


class RecordSet(Generic[R]):
    """Holds the records of one kind. Each change is atomic, and reading needs no lock."""

    def __init__(self) -> None:
        self._records: dict[str, R] = {}
        self.unsaved: dict[str, R | None] = {}
        """The ids that changed since the last save, each with the record as it was saved."""
        self.changing = threading.RLock()
        """Held while a record and its entry in `unsaved` change together."""

    def __iter__(self) -> Iterator[R]:
        return iter(list(self._records.values()))

    def __len__(self) -> int:
        return len(self._records)

    def get(self, id: str) -> R | None:
        return self._records.get(id)

    def find(self, prefix: str, noun: str) -> R:
        """The record whose id a user gave, whole or shortened."""
        prefix = prefix.strip().lower()
        found = [record for record in self if prefix and record.id.startswith(prefix)]
        if len(found) > 1:
            raise NotFoundError(f"{len(found)} {noun}s have an id starting with {prefix!r}. Give more of it.")
        if not found:
            raise NotFoundError(f"No {noun} has the id {prefix!r}. List them to see their ids.")
        return found[0]

    def put(self, record: R) -> None:
        with self.changing:
            if (old := self._records.get(record.id)) is not record:
                self.load(record.id, record)
                self.unsaved.setdefault(record.id, old)

    def remove(self, id: str) -> None:
        with self.changing:
            if (old := self.get(id)) is not None:
                self.load(id, None)
                self.unsaved.setdefault(id, old)

    def mark_saved(self, id: str, record: R | None) -> None:
        """A hook may have changed the record again while it was being written; then it stays unsaved."""
        with self.changing:
            del self.unsaved[id]
            if self._records.get(id) is not record:
                self.unsaved[id] = record

    def load(self, id: str, record: R | None) -> None:
        """Takes what the store already holds; None is a record that it no longer has."""
        if record is None:
            self._records.pop(id, None)
        else:
            self._records[id] = record
