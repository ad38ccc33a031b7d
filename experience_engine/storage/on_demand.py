"""Records that pile up for good and that no hook needs, so they stay in the database."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from experience_engine.core.records import R, RecordSet


class OnDemand(RecordSet[R]):
    """Memory holds only what changed since the last save. Only the writer may use it."""

    def __init__(self) -> None:
        super().__init__()
        self.read_saved: Callable[[str | None], Iterator[R]] = lambda id: iter(())
        """Set by the store: reads the record with this id, or with None all of them."""

    def __iter__(self) -> Iterator[R]:
        held, changed = self._records.copy(), set(self.unsaved)
        yield from (record for record in self.read_saved(None) if record.id not in changed)
        yield from (record for id, record in held.items() if id in changed)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    def get(self, id: str) -> R | None:
        return self._records.get(id) if id in self.unsaved else next(self.read_saved(id), None)

    def release(self) -> None:
        """Lets go of what the database has."""
        self._records = {id: record for id, record in self._records.items() if id in self.unsaved}
