"""Cases and skills as search sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from experience_engine.memory.categories import MemoryCategory
from experience_engine.search.finder import Hit
from experience_engine.skills.records import Case, Skill, Standing


def of_cases(cases: Iterable[Case]) -> Iterator[Hit]:
    for it in cases:
        yield Hit(it.id, "case", MemoryCategory.EPISODIC, it.project, it.intent, it.insight)


def of_skills(skills: Iterable[Skill]) -> Iterator[Hit]:
    for it in skills:
        if it.standing is Standing.VALIDATED:
            text = f"{it.description}\n{it.content}"
            yield Hit(it.id, "skill", MemoryCategory.SEMANTIC, it.project, it.name, text)
