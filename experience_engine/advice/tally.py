"""Counts for each day and project, which outlive the records that they count."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from experience_engine.advice.ledger import JUDGED, Entry
from experience_engine.core.events import DAY
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.words import tokens


@dataclass(frozen=True, slots=True)
class Tally:
    id: str
    project: str
    day: int
    """Since the epoch."""
    calls: int = 0
    """That a hook or a client asked about before they ran."""
    advised: int = 0
    hooks: int = 0
    seconds: float = 0.0
    """That agents waited for hooks."""
    mistakes: int = 0
    lessons: int = 0
    extractions: int = 0
    expired: tuple[tuple[str, int], ...] = ()
    """The `counts` of the ledger's entries that are no longer kept."""


class Tallies(RecordSet[Tally]):
    def __init__(self, writer: str) -> None:
        """Daemons that share a database each keep their own rows, so that no count is overwritten."""
        super().__init__()
        self._writer = writer
        self._lock = threading.Lock()

    def add(self, project: str, at: float, **amounts: float) -> None:
        day = int(at // DAY)
        id = make_id(self._writer, project, str(day))
        with self._lock:
            tally = self.get(id) or Tally(id, project, day)
            self.put(replace(tally, **{name: getattr(tally, name) + more for name, more in amounts.items()}))

    def keep_counts_of(self, entry: Entry) -> None:
        """Keeps what an entry adds to the figures, before it is dropped from the ledger."""
        day = int(entry.at // DAY)
        id = make_id(self._writer, entry.project, str(day))
        with self._lock:
            tally = self.get(id) or Tally(id, entry.project, day)
            expired = Counter(dict(tally.expired)) + counts([entry])
            self.put(replace(tally, expired=tuple(sorted((str(name), n) for name, n in expired.items()))))


def counts(entries: Sequence[Entry]) -> Counter[str]:
    """Counts entries by kind and by verdict, and their tokens."""
    found = Counter[str](entry.kind for entry in entries)
    found.update(entry.verdict for entry in entries if entry.verdict and entry.kind in JUDGED)
    found["tokens"] = sum(tokens(entry.text) for entry in entries)
    return found
