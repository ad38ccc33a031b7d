"""Counts for each day and project, which outlive the records that they count."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace

from experience_engine.core.events import DAY
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet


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
