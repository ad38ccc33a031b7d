"""A kind of record for tests of the store itself."""

from dataclasses import dataclass

from experience_engine.core.proposals import Decision, Ruling
from experience_engine.learning import notes
from experience_engine.learning.building import lesson_from


@dataclass(frozen=True)
class Note:
    id: str
    project: str = ""
    text: str = ""
    tags: tuple[str, ...] = ()


def notes_of(store):
    return store.record_set("note", Note, unite=["tags"])


def note(text, project, now, trigger=None):
    """A rule as `remember` would store it."""
    proposal = notes.note(text, project, trigger)
    return lesson_from(proposal, Decision(ruling=Ruling.ACTIVE, triggers=proposal.triggers), now)
