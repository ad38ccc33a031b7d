"""A lesson's score, as a sum of terms that a person can check."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import log2

from experience_engine.core import code
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Lesson, Status, Verdict

SPEAKS_FROM = 0.3
HIGH_FROM = 0.6
RECENT_DAYS = 7
STALE_DAYS = 60


@dataclass(frozen=True, slots=True)
class Term:
    name: str
    value: float
    why: str


def rank(lesson: Lesson, now: float, languages: Collection[str] = ()) -> tuple[Term, ...]:
    """Lists the terms of its score. `languages` are those of the files that the call touches."""
    return (*_evidence_terms(lesson, now), *_standing_terms(lesson, languages))


def total(terms: Collection[Term]) -> float:
    return round(min(max(sum(term.value for term in terms), 0.0), 0.99), 3)


def score(lesson: Lesson, now: float) -> float:
    return total(rank(lesson, now))


def languages_of(lesson: Lesson) -> set[str]:
    return {code.language(example.path) for example in lesson.examples if example.path}


def _evidence_terms(lesson: Lesson, now: float) -> Iterator[Term]:
    confirmed, refuted = lesson.times(Verdict.CONFIRMED), lesson.times(Verdict.REFUTED)
    yield Term(
        "confidence", round(lesson.confidence, 3), f"{len(confirmed)} confirmed, {len(refuted)} refuted"
    )
    if confirmed:
        only_yours = len(confirmed) == 1 and lesson.opinion is Verdict.CONFIRMED
        why = "you said that it is right" if only_yours else "came true in other sessions"
        yield Term("confirmations", round(0.03 * log2(1 + len(confirmed)), 3), why)
    if confirmed and now - max(confirmed) <= RECENT_DAYS * DAY:
        yield Term("recent", 0.05, f"confirmed in the last {RECENT_DAYS} days")
    # A save keeps a lesson fresh: it stopped the very failure that would have confirmed it.
    if now - max([lesson.created_at, *confirmed, *lesson.times(Verdict.SAVE)]) > STALE_DAYS * DAY:
        yield Term("stale", -0.08, f"not confirmed for over {STALE_DAYS} days")
    if ignores := sum(at > max(confirmed, default=0.0) for at in lesson.times(Verdict.IGNORED)):
        yield Term(
            "ignores",
            -min(round((0.08 if confirmed else 0.14) * ignores, 2), 0.32),
            f"ignored {ignores}× since it was confirmed",
        )


def _standing_terms(lesson: Lesson, languages: Collection[str]) -> Iterator[Term]:
    if languages and (own := languages_of(lesson)):
        same = not own.isdisjoint(languages)
        yield Term("domain", 0.05 if same else -0.1, f"learned on {', '.join(sorted(own))} files")
    if lesson.pinned or lesson.stated:
        yield Term("yours", 0.2, "you pinned it" if lesson.pinned else "you stated it")
    if lesson.status is Status.SUPERSEDED:
        yield Term("superseded", -0.5, "it has been lifted or replaced")
