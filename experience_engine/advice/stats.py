"""What the advice has saved and cost, and how memory has grown."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from experience_engine.advice.ledger import JUDGED, Entry, Kind
from experience_engine.advice.tally import Tally, counts
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY, HOUR
from experience_engine.core.lessons import Lesson, Status, Tier, Verdict

_UNITS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_MOST_DAYS = 730


@dataclass(frozen=True, slots=True)
class Stats:
    calls: int
    advice: int
    """Warnings, refusals, known fixes and owed steps."""
    refusals: int
    saves: int
    assists: int
    confirmed: int
    false_alarms: int
    ignored: int
    mistakes: int
    tokens: int
    hooks: int
    seconds: float
    principles: int
    reflexes: int
    lessons: int


@dataclass(frozen=True, slots=True)
class Day:
    at: float
    mistakes: int
    """Seen so far."""
    lessons: int
    """Active, in T1 and T2."""
    principles: int


def start_of(period: str, now: float) -> float:
    if period.strip().lower() == "all":
        return 0.0
    if found := re.fullmatch(r"(\d{1,5}) ?([hdw])", period.strip().lower()):
        return now - int(found[1]) * _UNITS[found[2]]
    raise ExperienceError(f"{period!r} is not a period. Write it like 12h, 7d, 4w or all.")


def stats(
    entries: Iterable[Entry], tallies: Iterable[Tally], lessons: Iterable[Lesson], since: float
) -> Stats:
    said = [entry for entry in entries if entry.at >= since]
    days = [tally for tally in tallies if tally.day >= since // DAY]
    total = expired_counts(days) + counts(said)
    tiers = Counter(lesson.tier for lesson in lessons if lesson.status is Status.ACTIVE)
    return Stats(
        calls=sum(tally.calls for tally in days),
        advice=sum(total[kind] for kind in JUDGED),
        refusals=total[Kind.REFUSAL],
        saves=total[Verdict.SAVE],
        assists=total[Verdict.ASSIST],
        confirmed=total[Verdict.CONFIRMED],
        false_alarms=total[Verdict.REFUTED],
        ignored=total[Verdict.IGNORED],
        mistakes=sum(tally.mistakes for tally in days),
        tokens=total["tokens"],
        hooks=sum(tally.hooks for tally in days),
        seconds=round(sum(tally.seconds for tally in days), 3),
        principles=tiers[Tier.PRINCIPLE],
        reflexes=tiers[Tier.REFLEX],
        lessons=tiers[Tier.LESSON],
    )


def expired_counts(tallies: Iterable[Tally]) -> Counter[str]:
    """Sums the kinds, verdicts and tokens of the advice that is too old to be in the ledger."""
    total = Counter[str]()
    for tally in tallies:
        total.update(dict(tally.expired))
    return total


def growth(tallies: Iterable[Tally], lessons: Iterable[Lesson], now: float) -> list[Day]:
    """Gives each day's totals. A lesson counts from its creation until it last stopped being active."""
    last = int(now // DAY)
    mistakes, plain, principles = changes = Counter[int](), Counter[int](), Counter[int]()
    for tally in tallies:
        mistakes[max(tally.day, last - _MOST_DAYS)] += tally.mistakes
    for lesson in lessons:
        counts = principles if lesson.tier is Tier.PRINCIPLE else plain
        counts[max(int(lesson.created_at // DAY), last - _MOST_DAYS)] += 1
        if lesson.status is not Status.ACTIVE:
            counts[max(int(max(lesson.status_since, lesson.created_at) // DAY), last - _MOST_DAYS)] -= 1
    days = range(min((day for counts in changes for day in counts), default=last + 1), last + 1)
    totals = (list(accumulate(counts[day] for day in days)) for counts in changes)
    return [Day(day * DAY, *counts) for day, *counts in zip(days, *totals, strict=True)]
