"""Chooses the rules, lessons and skill that apply to the draft of a chat message. It records nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from experience_engine.advice.notes import CLOSE_IN_MEANING, rare_words
from experience_engine.advice.ranking import SPEAKS_FROM, score
from experience_engine.core.lessons import Claim, Lesson, Status, Tier
from experience_engine.core.quoting import split_advice
from experience_engine.core.words import shorten, terms
from experience_engine.engine import Engine
from experience_engine.skills.requests import cues_of

INTRODUCTION = "Keep to these notes from my earlier work:"
"""The line above the list that is inserted."""
MOST_LESSONS = 5
_LONGEST_TEXT = 1000
_MOST_COMPARED = 300
"""Only the best lessons are compared by meaning, because agents' prompts wait for the same model."""
_MODEL_SECONDS = 2.0
_IDENTIFIER = re.compile(r"\b(?=\w*[a-z][A-Z_])\w{4,}")
_CODE_SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True, slots=True)
class Suggestion:
    kind: str
    text: str
    """Exactly what is previewed and inserted."""


def suggest(engine: Engine, draft: str, project: str, now: float) -> list[Suggestion]:
    """Returns the most fitting first, and leaves out what the draft already holds."""
    lessons = _best_lessons(engine, project, now)
    candidates = [_of_lesson(lesson, project) for lesson in lessons]
    # Inserted advice must not draw more advice, so only the person's own words are matched.
    own_words = " ".join(_without_insertions(draft))
    fits = _fits(engine, own_words, [candidate.text for candidate in candidates])
    identifiers = set(_IDENTIFIER.findall(own_words))
    for index, lesson in enumerate(lessons):
        if not identifiers.isdisjoint(_identifiers_of(lesson, project)):
            fits[index] = max(fits[index], CLOSE_IN_MEANING)
    ranked = sorted(zip(fits, candidates, strict=True), key=lambda pair: -pair[0])
    found = [candidate for fit, candidate in ranked if fit >= CLOSE_IN_MEANING][:MOST_LESSONS]
    found += _skills(engine, own_words, project)
    flat_draft = " ".join(draft.split())
    return [suggestion for suggestion in dict.fromkeys(found) if suggestion.text not in flat_draft]


def _without_insertions(draft: str) -> list[str]:
    kept, is_inserted = [], False
    for line in filter(None, map(str.strip, draft.splitlines())):
        is_inserted = line == INTRODUCTION or (is_inserted and line.startswith("- "))
        if not is_inserted:
            kept.append(line)
    return kept


def _best_lessons(engine: Engine, project: str, now: float) -> list[Lesson]:
    """The project's active lessons, best first. One about a single agent's sandbox is no use in a chat."""
    root = project if os.path.isabs(project) else ""  # a project with a remote has no one folder
    scored = [
        (score(lesson, now), lesson)
        for lesson in engine.lessons
        if lesson.status is Status.ACTIVE
        and lesson.applies_in(project)
        and lesson.advice_in(project)
        and not lesson.host
        and not engine.matcher.is_outdated(lesson, root)
    ]
    return [lesson for points, lesson in sorted(scored, key=lambda pair: -pair[0]) if points >= SPEAKS_FROM]


def _of_lesson(lesson: Lesson, project: str) -> Suggestion:
    text = split_advice(lesson.advice_in(project), "This worked", "The user said")[0]
    # A trigger can name the paths of the project where it was learned, which must stay there.
    is_own = lesson.project in ("", project)
    if lesson.trigger and is_own and not lesson.stated and lesson.tier is not Tier.PRINCIPLE:
        text = f"When {lesson.trigger.describe()}: {text}"
    return Suggestion("rule" if lesson.claim is Claim.WISH else "lesson", shorten(text, _LONGEST_TEXT))


def _identifiers_of(lesson: Lesson, project: str) -> list[str]:
    """Finds the names of code, such as `DbContext`, in a lesson and in the edits that taught it."""
    edits = (example.bad for example in lesson.examples if example.path)
    return _IDENTIFIER.findall(" ".join([lesson.advice_in(project), *edits]))


def _skills(engine: Engine, draft: str, project: str) -> list[Suggestion]:
    offer = engine.casebook.offer(draft, project)
    skill = engine.skills.get(offer[0]) if offer else None
    if skill is None:
        return []
    steps = " ".join(f"{number}. {step}." for number, step in enumerate(skill.steps, 1))
    pitfalls = "".join(f" Watch out: {pitfall}" for pitfall in skill.pitfalls)
    return [Suggestion("skill", shorten(f"{skill.name}: {steps}{pitfalls}", _LONGEST_TEXT))]


def _fits(engine: Engine, draft: str, texts: Sequence[str]) -> list[float]:
    """How well each text fits the draft, by meaning or by words."""
    names, stems = terms(draft), frozenset(cues_of(draft))
    fits = [CLOSE_IN_MEANING * _shares_words(names, stems, text) for text in texts]
    # Any other embedder is a service, and the draft must not leave this computer.
    if engine.settings.embed_provider == "builtin" and len(stems) > 1 and texts:
        for index, meaning in enumerate(
            engine.finder.closeness(draft, texts[:_MOST_COMPARED], _MODEL_SECONDS)
        ):
            fits[index] = max(fits[index], meaning)
    return fits


def _shares_words(draft_names: set[str], draft_stems: frozenset[str], text: str) -> bool:
    """Whether the draft names what the text names, or shares at least half the words of the shorter."""
    names, stems = _words_of(text)
    shared = len(stems & draft_stems)
    overlaps = shared >= max(2, min(len(stems), len(draft_stems)) / 2)
    return overlaps or any(name <= draft_names for name in names)


@lru_cache(maxsize=4096)
def _words_of(text: str) -> tuple[list[set[str]], frozenset[str]]:
    """A text's names, each as the words that make it up, and its stems."""
    names = [terms(span) for span in _CODE_SPAN.findall(text)] + [{word} for word in rare_words(text)]
    return [name for name in names if name], frozenset(cues_of(text))
