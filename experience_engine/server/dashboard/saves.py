"""The page that lists each piece of advice, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass

from experience_engine.advice import stats
from experience_engine.advice.ledger import JUDGED, Entry
from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import Verdict
from experience_engine.engine import Engine
from experience_engine.server.dashboard.pages import Context, PageRequest, page

UNSETTLED = "none"


@dataclass(frozen=True, slots=True)
class Outcomes:
    """The figures of a period. The Overview and this page both show these, so they agree."""

    stats: stats.Stats
    counts: dict[str, int]
    """By verdict, with `UNSETTLED` for the rest. They add up to all the advice."""


def outcomes_since(engine: Engine, since: float) -> Outcomes:
    found = stats.stats(engine.ledger, engine.tallies, engine.lessons, since)
    counts: dict[str, int] = {
        Verdict.SAVE.value: found.saves,
        Verdict.ASSIST.value: found.assists,
        Verdict.CONFIRMED.value: found.confirmed,
        Verdict.REFUTED.value: found.false_alarms,
        Verdict.IGNORED.value: found.ignored,
    }
    return Outcomes(found, counts | {UNSETTLED: found.advice - sum(counts.values())})


def advice_since(engine: Engine, since: float) -> list[Entry]:
    """Lists the advice that gets a verdict, the latest first."""
    judged = (entry for entry in engine.ledger if entry.kind in JUDGED and entry.at >= since)
    return sorted(judged, key=lambda entry: -entry.at)


def _saves(request: PageRequest) -> Context:
    since, chosen = stats.start_of(request.asked("since", "all"), request.now), request.asked("outcome")
    outcomes = outcomes_since(request.engine, since)
    if chosen and chosen not in outcomes.counts:
        raise ExperienceError(f"outcome must be one of {', '.join(outcomes.counts)}. Correct the address.")
    rows = [
        entry for entry in advice_since(request.engine, since) if chosen in ("", entry.verdict or UNSETTLED)
    ]
    return {
        "counts": outcomes.counts,
        "total": outcomes.stats.advice,
        "found": request.paged(rows),
        "expired": outcomes.counts.get(chosen, outcomes.stats.advice) - len(rows),
    }


routes = [page("/saves", "saves.html", _saves)]
