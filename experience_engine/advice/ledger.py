"""Everything that an agent was told, and what followed."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.lessons import Verdict
from experience_engine.core.records import RecordSet


class Kind(StrEnum):
    BRIEFING = "briefing"
    OFFER = "offer"
    """A note, a skill or a case, given at a prompt."""
    WARNING = "warning"
    REFUSAL = "refusal"
    FIX = "fix"
    """Help after a failure."""
    LOOP = "loop"


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    project: str
    at: float
    kind: Kind
    session: str
    agent: str
    subject: str
    """The id of the lesson, skill or case; a briefing has several, with spaces between."""
    text: str
    call: str = ""
    """The call that the agent was about to send, or had sent."""
    fingerprint: str = ""
    verdict: Verdict | None = None
    instead: str = ""
    """What the agent did after hearing it."""


class Ledger(RecordSet[Entry]):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str, tuple[str, ...]] = {}
        self._lock = threading.Lock()  # hooks add entries while the learner judges and drops them

    def of_session(self, session: str) -> list[Entry]:
        return [entry for id in self._sessions.get(session, ()) if (entry := self.get(id))]

    def about(self, subject: str) -> list[Entry]:
        """Oldest first."""
        return sorted((entry for entry in self if entry.subject == subject), key=lambda entry: entry.at)

    def load(self, id: str, record: Entry | None) -> None:
        with self._lock:
            old = self.get(id)
            super().load(id, record)
            if record and not old:
                self._sessions[record.session] = (*self._sessions.get(record.session, ()), id)
            elif old and not record:
                self._sessions[old.session] = tuple(it for it in self._sessions[old.session] if it != id)
                if not self._sessions[old.session]:
                    del self._sessions[old.session]
