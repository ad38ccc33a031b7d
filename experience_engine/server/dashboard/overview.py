"""The first page: whether the advice is helping or, before there is much of it, what the history shows."""

from __future__ import annotations

from experience_engine.advice import stats
from experience_engine.advice.ledger import JUDGED
from experience_engine.core.lessons import Lesson, Status
from experience_engine.engine import Engine
from experience_engine.server.dashboard.lessons import by_trust
from experience_engine.server.dashboard.look_back import look_back_of
from experience_engine.server.dashboard.pages import Context, PageRequest, page
from experience_engine.server.dashboard.saves import advice_since, outcomes_since

_LATEST = 3
_LISTED = 5
_ENOUGH_ADVICE = 10
"""Until this much advice has been given, the page also shows what the history would have drawn."""
_SERIES = ("at", "mistakes", "lessons", "principles")


def _overview(request: PageRequest) -> Context:
    engine, period = request.engine, request.asked("since", "30d")
    days = stats.growth(engine.tallies, engine.lessons, request.now)
    advice, expired = advice_since(engine, 0.0), stats.expired_counts(engine.tallies)
    ever_given = len(advice) + sum(expired[kind] for kind in JUDGED)
    active = [lesson for lesson in engine.lessons if lesson.status is Status.ACTIVE]
    repeated = _most_repeated(engine)
    looks_back = ever_given < _ENOUGH_ADVICE and any(page.traces for page in engine.history)
    return {
        "period": period,
        "outcomes": outcomes_since(engine, stats.start_of(period, request.now)),
        "ever_given": ever_given,
        "looks_back": looks_back,
        "past": look_back_of(request.daemon).latest() if looks_back else None,
        "days": days,
        "series": [[getattr(day, name) for day in days] for name in _SERIES],
        "latest": advice[:_LATEST],
        "repeated": repeated[:_LISTED],
        "repeats": sum(lesson.times_said - 1 for lesson in repeated),
        "active": len(active),
        "trusted": by_trust(active, request.now)[:_LISTED],
        "is_new": not (len(engine.lessons) or len(engine.ledger) or len(engine.history)),
    }


def _most_repeated(engine: Engine) -> list[Lesson]:
    wishes = (lesson for lesson in engine.lessons if lesson.status in (Status.ACTIVE, Status.PROPOSED))
    repeated = (lesson for lesson in wishes if len(lesson.sources) > 1 and lesson.times_said > 1)
    return sorted(repeated, key=lambda lesson: (-lesson.times_said, -lesson.used_at, lesson.id))


routes = [page("/", "overview.html", _overview)]
