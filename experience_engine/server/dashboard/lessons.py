"""What does it believe, and why? The list of lessons, and the page of one."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from experience_engine import steering
from experience_engine.advice import graph
from experience_engine.advice.ledger import Entry
from experience_engine.advice.ranking import SPEAKS_FROM, rank, score
from experience_engine.core.lessons import Lesson, Relation, Status, Tier
from experience_engine.core.moves import Move
from experience_engine.engine import Engine
from experience_engine.server.dashboard.pages import Context, Look, page

_MOST_NEIGHBOURS = 8
_MOST_HAPPENINGS = 30


@dataclass(frozen=True, slots=True)
class Happening:
    """A line of a lesson's timeline."""

    at: float
    what: str
    """A verdict, a status, or one of learned, given and move."""
    entry: Entry | None = None
    move: Move | None = None


def by_trust(lessons: Iterable[Lesson], now: float) -> list[Lesson]:
    return sorted(
        lessons, key=lambda it: (it.status is not Status.ACTIVE, it.tier, -score(it, now), -it.used_at, it.id)
    )


def projects_of(engine: Engine) -> list[str]:
    """Those that have lessons, the most recently used first."""
    latest: dict[str, float] = {}
    for lesson in engine.lessons:
        latest[lesson.project] = max(latest.get(lesson.project, 0.0), lesson.used_at)
    return sorted(filter(None, latest), key=lambda it: -latest[it])


def _lessons(look: Look) -> Context:
    tier, project = look.choice("tier", Tier), look.asked("project")
    status = None if look.asked("status") == "all" else look.choice("status", Status) or Status.ACTIVE
    chosen = [
        it
        for it in look.engine.lessons
        if status in (None, it.status) and (not project or it.applies_in(project))
    ]
    found = look.matching(chosen, lambda it: f"{it.id} {it.question} {it.advice}")
    shown = look.paged(by_trust((it for it in found if tier in (None, it.tier)), look.now))
    return {
        "found": shown,
        "scores": {it.id: score(it, look.now) for it in shown.rows},
        "counts": Counter(it.tier for it in found),
        "total": len(found),
        "projects": projects_of(look.engine),
        "is_new": not len(look.engine.lessons),
    }


def _lesson(look: Look) -> Context:
    engine = look.engine
    lesson = engine.lessons.get(look.id) or steering.find(engine, look.id)
    links = sorted(graph.links(lesson, engine.lessons), key=lambda it: it.relation is Relation.RELATES_TO)
    happenings = _timeline(engine, lesson)
    return {
        "lesson": lesson,
        "terms": rank(lesson, look.now),
        "score": score(lesson, look.now),
        "speaks_from": SPEAKS_FROM,
        "trigger_json": json.dumps(asdict(lesson.trigger), ensure_ascii=False) if lesson.trigger else "",
        "links": links[:_MOST_NEIGHBOURS],
        "more_links": links[_MOST_NEIGHBOURS:],
        "timeline": happenings[:_MOST_HAPPENINGS],
        "earlier": len(happenings[_MOST_HAPPENINGS:]),
    }


def _timeline(engine: Engine, lesson: Lesson) -> list[Happening]:
    """Latest first. Evidence that came of giving the advice is told once, with the call."""
    given = engine.ledger.about(lesson.id)
    told = {(it.session, it.verdict) for it in given}
    found = [
        Happening(lesson.created_at, "learned"),
        *(Happening(it.at, it.verdict or "given", entry=it) for it in given),
        *(Happening(it.at, it.verdict) for it in lesson.evidence if (it.session, it.verdict) not in told),
        *(
            Happening(it.at, "move", move=it)
            for it in engine.evolver.moves
            if lesson.id in (it.lesson, *(prior.id for prior in it.before))
        ),
    ]
    if lesson.status is not Status.ACTIVE and lesson.status_since > lesson.created_at:
        found.append(Happening(lesson.status_since, lesson.status))
    return sorted(found, key=lambda it: it.at)[::-1]


routes = [
    page("/lessons", "lessons.html", _lessons),
    page("/lessons/{id}", "lesson.html", _lesson),
    page("/try", "try.html", lambda look: {"projects": projects_of(look.engine)}),
]
