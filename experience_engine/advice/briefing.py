"""What a session is told before it chooses its first call."""

from __future__ import annotations

from collections.abc import Callable

from experience_engine.advice.ranking import SPEAKS_FROM, score
from experience_engine.core.events import MARKER
from experience_engine.core.lesson_index import BRIEFED, LessonIndex
from experience_engine.core.lessons import Lesson, Tier
from experience_engine.core.quoting import split_advice
from experience_engine.core.words import shorten, tokens

PRINCIPLE_TOKENS = 400
REFLEX_TOKENS = 600


def briefing(
    lessons: LessonIndex, project: str, now: float, holds: Callable[[Lesson], bool] = bool
) -> tuple[str, list[Lesson]]:
    """The text, and the lessons that fit into it."""
    own = [it for it in lessons.under([BRIEFED], project) if it.project in ("", project) and holds(it)]
    scored = sorted((not (it.pinned or it.stated), -score(it, now), it.id, it) for it in own)
    ranked = [it for _, negated, _, it in scored if -negated >= SPEAKS_FROM]
    principles, first = _section(
        "Principles", [it for it in ranked if it.tier is Tier.PRINCIPLE], PRINCIPLE_TOKENS
    )
    reflexes, second = _section(
        "Reflexes", [it for it in ranked if it.tier is not Tier.PRINCIPLE], REFLEX_TOKENS
    )
    return "\n".join(filter(None, (principles, reflexes))), first + second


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
    advice = shorten(split_advice(lesson.advice, "This worked", "The user said")[0], 300)
    return f"When {lesson.trigger.describe()}: {advice}"
