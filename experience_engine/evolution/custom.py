"""Runs a memory-library strategy that the user has added to the evolver."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime

from experience_engine.core.errors import ExperienceError
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lessons import Lesson, Status, Verdict
from experience_engine.core.moves import Action
from experience_engine.core.proposals import MAX_ADVICE
from experience_engine.core.redact import redact
from experience_engine.core.words import shorten
from experience_engine.evolution.plan import Plan
from experience_engine.memory.base import MemoryItem, MemoryMetadata
from experience_engine.memory.blocking import blocking
from experience_engine.memory.categories import MemoryCategory
from experience_engine.memory.counters import Counters
from experience_engine.memory.strategy import Strategy, load_strategy


def apply_strategy(reference: str, plan: Plan) -> None:
    """Gives it each project's learned lessons as items. What it drops is archived."""
    strategy: Strategy[list[MemoryItem]] = load_strategy(reference)
    projects = defaultdict(list)
    for lesson in plan.active():
        if not (lesson.is_personal or lesson.stated):
            projects[lesson.project].append(lesson)
    for lessons in projects.values():
        kept = _kept_by(strategy, reference, lessons)
        for lesson in lessons:
            advice = kept.get(lesson.id)
            if advice is None:
                plan.move(
                    Action.ARCHIVE, f"{reference} dropped it", lesson.with_status(Status.ARCHIVED, plan.now)
                )
            elif advice != lesson.advice and advice.strip() and not mentions_evasion(advice):
                reworded = replace(lesson, advice=shorten(redact(advice), MAX_ADVICE))
                plan.move(Action.REWORD, f"{reference} rewrote it", reworded)


def _kept_by(strategy: Strategy[list[MemoryItem]], name: str, lessons: list[Lesson]) -> dict[str, str]:
    context = {"counters": {lesson.id: _counters(lesson) for lesson in lessons}}
    try:
        kept = blocking(strategy.evolve(list(map(_as_item, lessons)), context=context))
        return {item.id: item.content for item in kept}
    except Exception as error:
        raise ExperienceError(
            f"The strategy {name} raised {type(error).__name__}, so nothing was changed. "
            "Fix it, or take it out of `strategies` in config.toml."
        ) from error


def _counters(lesson: Lesson) -> Counters:
    return Counters(
        *(len(lesson.times(kind)) for kind in (Verdict.CONFIRMED, Verdict.REFUTED, Verdict.IGNORED))
    )


def _as_item(lesson: Lesson) -> MemoryItem:
    return MemoryItem(
        id=lesson.id,
        content=lesson.advice,
        memory_type="lesson",
        category=MemoryCategory.SEMANTIC,
        metadata=MemoryMetadata(extra={"project": lesson.project, "tier": int(lesson.tier)}),
        created_at=datetime.fromtimestamp(lesson.created_at, UTC).isoformat(),
    )
