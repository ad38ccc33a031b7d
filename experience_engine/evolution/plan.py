"""What an evolution intends. Its steps change only this, so a dry run and a real one are the same run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from experience_engine.core.history import History
from experience_engine.core.lessons import Lesson, Mistake, Status
from experience_engine.core.moves import Action, Move, move_of

if TYPE_CHECKING:
    from experience_engine.providers.base import Vectors


@dataclass(slots=True)
class Plan:
    now: float
    lessons: dict[str, Lesson]
    mistakes: list[Mistake]
    history: History
    briefed: set[str]
    meanings: Mapping[str, Vectors]
    """The embeddings of some lessons, by id; none when there is no embedder."""
    pause: Callable[[], None] = lambda: None
    """Called between small pieces of work, so that the daemon can give way to hooks."""
    moves: list[Move] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)

    def active(self) -> Iterator[Lesson]:
        """In an order that does not depend on how the store was loaded."""
        found = [lesson for lesson in self.lessons.values() if lesson.status is Status.ACTIVE]
        for lesson in sorted(found, key=lambda lesson: (lesson.created_at, lesson.id)):
            self.pause()
            yield lesson

    def move(self, action: Action, reason: str, lesson: Lesson, *others: Lesson) -> None:
        """Takes the lessons as they are to be."""
        self.moves.append(move_of(action, reason, self.now, (lesson, *others), self.lessons.get))
        self.lessons.update((changed.id, changed) for changed in (lesson, *others))
