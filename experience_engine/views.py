"""Lessons and matches as plain data, for `--json`, the APIs and the pages."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from experience_engine.advice import graph, wording
from experience_engine.advice.matching import Match
from experience_engine.advice.ranking import rank, score
from experience_engine.core.lessons import Lesson, Verdict
from experience_engine.engine import Engine

Json = dict[str, Any]
_RECENT_ADVICE = 10


def summary(lesson: Lesson, now: float) -> Json:
    return {
        "id": lesson.id,
        "tier": int(lesson.tier),
        "status": lesson.status,
        "project": lesson.project,
        "everywhere": lesson.everywhere,
        "detector": lesson.detector,
        "question": lesson.question,
        "advice": lesson.advice,
        "when": lesson.trigger.describe() if lesson.trigger else "",
        "score": score(lesson, now),
        "pinned": lesson.pinned,
        "created_at": lesson.created_at,
        "confirmed_at": lesson.times(Verdict.CONFIRMED),
        "conditions": [trigger.describe() for trigger in lesson.triggers],
        "times_said": lesson.times_said,
        "accepted": lesson.accepted,
        "your_verdict": lesson.opinion,
        "review_reason": lesson.review_reason,
        "host": lesson.host,
        "machine": lesson.machine,
        "file": lesson.file,
    }


def detail(engine: Engine, lesson: Lesson, now: float) -> Json:
    return summary(lesson, now) | {
        "claim": lesson.claim,
        "trigger": lesson.trigger and asdict(lesson.trigger),
        "triggers": list(map(asdict, lesson.triggers)),
        "sources": list(map(asdict, lesson.sources)),
        "terms": list(map(asdict, rank(lesson, now))),
        "examples": list(map(asdict, lesson.examples)),
        "evidence": list(map(asdict, lesson.evidence)),
        "given": list(map(asdict, engine.ledger.about(lesson.id)[-_RECENT_ADVICE:])),
        "links": [
            {"relation": link.relation, "outgoing": link.outgoing, "lesson": summary(link.other, now)}
            for link in graph.links(lesson, engine.lessons)
        ],
    }


def match(found: Match, project: str, now: float) -> Json:
    return {
        "lesson": summary(found.lesson, now),
        "force": found.force,
        "why": found.why,
        "score": found.score,
        "terms": list(map(asdict, found.terms)),
        "text": wording.spoken(found, project),
    }


def timeline(engine: Engine, topic: str, limit: int = 20) -> list[Lesson]:
    """Lists the lessons about a topic, in the order in which they replaced each other."""
    hits = engine.finder.search(topic, limit, only="lessons")
    # A timeline is read as one story, so what is only loosely related stays out of it.
    close = (hit.id for hit in hits if hit.score >= max(0.45, 0.7 * hits[0].score))
    return graph.timeline(filter(None, map(engine.lessons.get, close)), engine.lessons)[:limit]
