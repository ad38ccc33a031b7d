"""What a session is told before it chooses its first call."""

from __future__ import annotations

from collections.abc import Callable

from experience_engine.advice.ranking import SPEAKS_FROM, score
from experience_engine.core.events import MARKER
from experience_engine.core.lesson_index import BRIEFED, LessonIndex
from experience_engine.core.lessons import Lesson, Status, Tier
from experience_engine.core.quoting import split_advice
from experience_engine.core.triggers import STEPS
from experience_engine.core.words import shorten, tokens

PRINCIPLE_TOKENS = 400
REFLEX_TOKENS = 600
INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
"""Agents read these by themselves."""
INVITATION = (
    f"{MARKER} - Learning] When the user corrects how you work, or asks for a step that you should have "
    "taken unasked, and that would hold for later tasks too, call the `experience` MCP tool "
    "`propose_lesson`.\n"
    f"{MARKER} - Learning] Do not call it for feature requests or one-off instructions. "
    "If they ask you to learn from past sessions, use the `reflect` skill."
)
"""For an agent that has our MCP server."""


def briefing(
    lessons: LessonIndex, project: str, now: float, holds: Callable[[Lesson], bool] = bool
) -> tuple[str, list[Lesson]]:
    """Returns the text, and the lessons that fit into it: the most often repeated first."""
    candidates = lessons.under([BRIEFED, STEPS], project)
    scores = {lesson.id: score(lesson, now) for lesson in candidates}
    ranked = [
        lesson
        for lesson in candidates
        if _belongs(lesson, project) and (lesson.is_personal or scores[lesson.id] >= SPEAKS_FROM)
        if holds(lesson)
    ]
    ranked.sort(key=lambda lesson: (*_priority(lesson), -scores[lesson.id], lesson.id))
    principles = [lesson for lesson in ranked if lesson.tier is Tier.PRINCIPLE]
    reflexes = [lesson for lesson in ranked if lesson.tier is not Tier.PRINCIPLE]
    first_text, first = _section("Principles", principles, PRINCIPLE_TOKENS)
    second_text, second = _section("Reflexes", reflexes, REFLEX_TOKENS)
    return "\n".join(filter(None, (first_text, second_text))), first + second


def _belongs(lesson: Lesson, project: str) -> bool:
    is_own = lesson.status is Status.ACTIVE and lesson.project in ("", project)
    return is_own and not lesson.file.endswith(INSTRUCTION_FILES)


def _priority(lesson: Lesson) -> tuple[int, bool]:
    """A rule that the person wrote counts as said once."""
    is_theirs = lesson.is_personal or lesson.stated
    return -max(lesson.times_said, is_theirs), not is_theirs


def _section(title: str, lessons: list[Lesson], budget: int) -> tuple[str, list[Lesson]]:
    text, included = f"{MARKER} - {title}] From earlier sessions in this project:", []
    for lesson in lessons[: budget // 4]:
        if tokens(longer := f"{text}\n- {_as_rule(lesson)}") <= budget:
            text = longer
            included.append(lesson)
    return text if included else "", included


def _as_rule(lesson: Lesson) -> str:
    if lesson.trigger is None or lesson.tier is Tier.PRINCIPLE:
        return shorten(lesson.advice, 300)
    advice = shorten(split_advice(lesson.advice, "This worked", "The user said")[0] or lesson.advice, 300)
    return f"When {lesson.trigger.describe()}: {advice}"
