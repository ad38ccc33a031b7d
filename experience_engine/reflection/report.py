"""The figures about the model that `stats` shows."""

from __future__ import annotations

from dataclasses import dataclass

from experience_engine.reflection.records import Spending
from experience_engine.reflection.reflector import Reflector


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    calls_today: int
    daily_cap: int
    tokens_today: int
    daily_tokens: int
    waiting: int
    """Episodes, drafts and skills that no model has seen."""
    accepted: int
    unchanged: int
    """Answers that found nothing to change."""
    rejected: int


def report(reflector: Reflector, spent: Spending, since: float) -> Report:
    settings = reflector.settings()
    answered = [one for one in reflector.reflections if one.at >= since]
    return Report(
        calls_today=spent.calls,
        daily_cap=settings.brain_daily_cap,
        tokens_today=spent.tokens,
        daily_tokens=settings.brain_daily_tokens,
        waiting=sum(len(reflector.waiting(project)) for project in reflector.projects()),
        accepted=sum(one.accepted for one in answered),
        unchanged=sum(not (one.accepted or one.rejected) for one in answered),
        rejected=sum(one.rejected for one in answered),
    )
