"""A kind of record for tests of the store itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    id: str
    project: str = ""
    text: str = ""
    tags: tuple[str, ...] = ()


def notes_of(store):
    return store.record_set("note", Note, unite=["tags"])
