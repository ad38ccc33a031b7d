"""The list of lessons, and the page of one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from experience_engine import steering
from experience_engine.advice import graph
from experience_engine.advice.explaining import effect
from experience_engine.advice.ranking import SPEAKS_FROM, rank, score
from experience_engine.core.lessons import Lesson, Relation, Status, Tier
from experience_engine.server.dashboard.pages import Context, PageRequest, page
from experience_engine.server.dashboard.timeline import timeline

_MOST_LINKS = 8
_MOST_EVENTS = 30


def by_trust(lessons: Iterable[Lesson], now: float) -> list[Lesson]:
    def order(lesson: Lesson) -> tuple[bool, Tier, float, float, str]:
        return (
            lesson.status is not Status.ACTIVE,
            lesson.tier,
            -score(lesson, now),
            -lesson.used_at,
            lesson.id,
        )

    return sorted(lessons, key=order)


def _lessons(request: PageRequest) -> Context:
    tier, project = request.choice("tier", Tier), request.project()
    status = None if request.asked("status") == "all" else request.choice("status", Status) or Status.ACTIVE
    chosen = [
        lesson
        for lesson in request.engine.lessons
        if status in (None, lesson.status) and (not project or lesson.applies_in(project))
    ]
    found = request.matching(chosen, lambda lesson: f"{lesson.id} {lesson.question} {lesson.advice}")
    shown = request.paged(by_trust((lesson for lesson in found if tier in (None, lesson.tier)), request.now))
    return {
        "found": shown,
        "scores": {lesson.id: score(lesson, request.now) for lesson in shown.rows},
        "counts": Counter(lesson.tier for lesson in found),
        "total": len(found),
        "is_new": not len(request.engine.lessons),
    }


def _lesson(request: PageRequest) -> Context:
    engine = request.engine
    lesson = steering.find(engine, request.id)
    links = sorted(graph.links(lesson, engine.lessons), key=lambda link: link.relation is Relation.RELATES_TO)
    events = timeline(engine, lesson)
    return {
        "lesson": lesson,
        "version": steering.version_of(lesson),
        "effect": effect(lesson, request.daemon.settings, request.daemon.engine.moves),
        "terms": rank(lesson, request.now),
        "score": score(lesson, request.now),
        "speaks_from": SPEAKS_FROM,
        "links": links[:_MOST_LINKS],
        "more_links": links[_MOST_LINKS:],
        "timeline": events[:_MOST_EVENTS],
        "earlier": len(events[_MOST_EVENTS:]),
    }


routes = [page("/lessons", "lessons.html", _lessons), page("/lessons/{id}", "lesson.html", _lesson)]
