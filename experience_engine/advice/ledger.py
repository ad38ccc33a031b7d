"""Everything that an agent was told, and what followed."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.lessons import Verdict
from experience_engine.core.records import RecordSet
from experience_engine.core.triggers import StepTrigger


class Kind(StrEnum):
    BRIEFING = "briefing"
    OFFER = "offer"
    """A note, a skill or a case, given at a prompt."""
    WARNING = "warning"
    REFUSAL = "refusal"
    FIX = "fix"
    """Help after a failure."""
    LOOP = "loop"
    STEP = "step"
    """A step that was owed, for which a turn was sent back."""


JUDGED = (Kind.WARNING, Kind.REFUSAL, Kind.FIX, Kind.STEP)
"""The kinds of advice that get a verdict."""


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
    """The call that the agent sent, or was about to: of a long one, the part that drew the advice."""
    fingerprint: str = ""
    verdict: Verdict | None = None
    instead: str = ""
    """What the agent did after hearing it."""
    aim: tuple[str, ...] = ()
    """What the call was for: the command's name and its operands, or the file that it edits."""
    step: StepTrigger | None = None
    """The step that it asked for, at the end of a turn or before a command."""
    found: str = ""
    """What the owed check complained of when the agent ran it. Empty if it passed at once."""
    calls_since: int | None = None
    """How many calls have followed the advised one. None until that has been seen, and once it is settled."""


class Ledger(RecordSet[Entry]):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str, tuple[str, ...]] = {}
        self._followed: set[str] = set()
        self._lock = threading.Lock()  # hooks add entries while the learner judges and drops them

    def of_session(self, session: str) -> list[Entry]:
        return [entry for id in self._sessions.get(session, ()) if (entry := self.get(id))]

    def about(self, subject: str) -> list[Entry]:
        """Lists the entries of one lesson, oldest first."""
        return sorted((entry for entry in self if entry.subject == subject), key=lambda entry: entry.at)

    def followed(self) -> list[Entry]:
        """Lists the entries whose outcome is still being watched, oldest first."""
        with self._lock:
            entries = [entry for id in self._followed if (entry := self.get(id))]
        return sorted(entries, key=lambda entry: (entry.at, entry.id))

    def load(self, id: str, record: Entry | None) -> None:
        with self._lock:
            old = self.get(id)
            super().load(id, record)
            if record and record.calls_since is not None:
                self._followed.add(id)
            else:
                self._followed.discard(id)
            if record and not old:
                self._sessions[record.session] = (*self._sessions.get(record.session, ()), id)
            elif old and not record:
                self._sessions[old.session] = tuple(
                    other for other in self._sessions[old.session] if other != id
                )
                if not self._sessions[old.session]:
                    del self._sessions[old.session]
