"""What is kept of the trajectories that programs hand in: enough to know a repeat, and none of the talk."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from experience_engine.core.events import Call
from experience_engine.core.records import RecordSet


@dataclass(frozen=True, slots=True)
class Delivery:
    """One request's worth of messages. Its id comes from them, and is the id of its task in the API."""

    id: str
    project: str
    session: str
    at: float
    """When it arrived."""
    span: tuple[int, int]
    """The earliest and the latest of its messages' timestamps."""
    marks: tuple[str, ...]
    """A hash of each message that was new."""
    opening: str
    """The mark of the person's latest message."""
    cases: tuple[str, ...]
    """The ids that its tasks have as cases, if they are worth one."""
    senders: tuple[str, ...]
    unanswered: tuple[Call, ...] = ()
    """Calls whose results may come with the session's next delivery."""


class Deliveries(RecordSet[Delivery]):
    def __init__(self) -> None:
        super().__init__()
        self._by_session: defaultdict[tuple[str, str], set[str]] = defaultdict(set)

    def of_session(self, project: str, session: str) -> list[Delivery]:
        """Oldest first."""
        found = filter(None, map(self.get, list(self._by_session.get((project, session), ()))))
        return sorted(found, key=lambda delivery: delivery.at)

    def load(self, id: str, record: Delivery | None) -> None:
        if old := self.get(id):
            self._by_session[old.project, old.session].discard(id)
            if not self._by_session[old.project, old.session]:
                del self._by_session[old.project, old.session]
        super().load(id, record)
        if record:
            self._by_session[record.project, record.session].add(id)
