"""Cases and skills as search sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from experience_engine.memory.categories import MemoryCategory
from experience_engine.search.finder import Hit
from experience_engine.skills.records import Case, Skill, Standing


def of_cases(cases: Iterable[Case]) -> Iterator[Hit]:
    for case in cases:
        yield Hit(case.id, "case", MemoryCategory.EPISODIC, case.project, case.intent, case.insight)


def of_skills(skills: Iterable[Skill]) -> Iterator[Hit]:
    for skill in skills:
        if skill.standing is Standing.VALIDATED:
            text = f"{skill.description}\n{skill.content}"
            yield Hit(skill.id, "skill", MemoryCategory.SEMANTIC, skill.project, skill.name, text)
