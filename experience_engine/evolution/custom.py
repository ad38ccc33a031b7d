"""Runs a memory-library strategy that the user has added to the evolver."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from experience_engine.core.errors import ExperienceError
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lessons import Lesson, Status, Verdict
from experience_engine.core.moves import Action
from experience_engine.core.redact import redact
from experience_engine.core.words import shorten
from experience_engine.evolution.plan import Plan
from experience_engine.memory.base import MemoryItem, MemoryMetadata
from experience_engine.memory.categories import MemoryCategory
from experience_engine.memory.counters import Counters
from experience_engine.memory.strategy import Strategy, load_strategy


class Custom(Strategy[Plan]):
    """It is given a project's active lessons as items. What it drops is archived."""

    def __init__(self, reference: str) -> None:
        self.name = reference
        self._strategy: Strategy[list[MemoryItem]] = load_strategy(reference)

    async def evolve(self, items: Plan, *, context: dict[str, Any] | None = None) -> Plan:
        projects = defaultdict(list)
        for lesson in items.active():
            if not (lesson.pinned or lesson.stated):
                projects[lesson.project].append(lesson)
        for lessons in projects.values():
            kept = await self._kept(lessons)
            for lesson in lessons:
                advice = kept.get(lesson.id)
                if advice is None:
                    archived = lesson.with_status(Status.ARCHIVED, items.now)
                    items.move(Action.ARCHIVE, f"{self.name} dropped it", archived)
                elif advice != lesson.advice and advice.strip() and not mentions_evasion(advice):
                    reworded = replace(lesson, advice=shorten(redact(advice), 1000))
                    items.move(Action.REWORD, f"{self.name} rewrote it", reworded)
        return items

    async def _kept(self, lessons: list[Lesson]) -> dict[str, str]:
        context = {"counters": {lesson.id: _counters(lesson) for lesson in lessons}}
        try:
            kept = await self._strategy.evolve(list(map(_as_item, lessons)), context=context)
            return {item.id: item.content for item in kept}
        except Exception as error:
            raise ExperienceError(
                f"The strategy {self.name} raised {type(error).__name__}, so nothing was changed. "
                "Mend it, or take it out of `strategies` in config.toml."
            ) from error


def _counters(lesson: Lesson) -> Counters:
    return Counters(*(len(lesson.times(it)) for it in (Verdict.CONFIRMED, Verdict.REFUTED, Verdict.IGNORED)))


def _as_item(lesson: Lesson) -> MemoryItem:
    return MemoryItem(
        id=lesson.id,
        content=lesson.advice,
        memory_type="lesson",
        category=MemoryCategory.SEMANTIC,
        metadata=MemoryMetadata(extra={"project": lesson.project, "tier": int(lesson.tier)}),
        created_at=datetime.fromtimestamp(lesson.created_at, UTC).isoformat(),
    )
