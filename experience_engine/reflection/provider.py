"""Puts requests to the configured provider, within the daily caps."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.lessons import make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.words import tokens
from experience_engine.providers.base import Brain
from experience_engine.reflection.answers import answer_schema
from experience_engine.reflection.applying import Outcome
from experience_engine.reflection.records import Spending
from experience_engine.reflection.reflector import Reflector
from experience_engine.reflection.requests import Request
from experience_engine.settings import Settings

Writing = Callable[[], AbstractContextManager[float]]
"""Keeps other writers out, gives the time, and saves afterwards."""


class CapReachedError(ExperienceError):
    """Nothing more may be sent today."""


class Budget:
    """Counts one daemon's requests and tokens by the day, in UTC."""

    def __init__(self, spending: RecordSet[Spending], settings: Callable[[], Settings], writer: str) -> None:
        self._spending = spending
        self._settings = settings
        self._id = make_id("brain", writer)

    def spent(self, now: float) -> Spending:
        today, last = int(now // DAY), self._spending.get(self._id)
        return last if last and last.day == today else Spending(self._id, today, 0)

    def charge_request(self, size: int, now: float) -> None:
        """Counts a request of that many tokens, or raises `CapReachedError`."""
        spent, settings = self.spent(now), self._settings()
        if spent.calls >= settings.brain_daily_cap:
            raise _reached(f"{settings.brain_daily_cap:,} requests", "brain_daily_cap")
        if spent.tokens + size > settings.brain_daily_tokens:
            raise _reached(f"{settings.brain_daily_tokens:,} tokens", "brain_daily_tokens")
        self._spending.put(replace(spent, calls=spent.calls + 1, tokens=spent.tokens + size))

    def charge_reply(self, size: int, now: float) -> None:
        spent = self.spent(now)
        self._spending.put(replace(spent, tokens=spent.tokens + size))


def _reached(cap: str, setting: str) -> CapReachedError:
    return CapReachedError(f"The daily cap of {cap} is reached. Raise {setting}, or wait until tomorrow.")


def tokens_in(request: Request) -> int:
    return tokens(request.prompt) + tokens(json.dumps(answer_schema()))


@dataclass(frozen=True, slots=True)
class Consultation:
    reflector: Reflector
    brain: Brain
    budget: Budget
    writing: Writing

    def ask(self, first: Request) -> list[Outcome]:
        """Makes a request, and its second try if need be. Raises `ProviderError` and `CapReachedError`.

        The model is asked outside `writing`, so nothing else waits for it.
        """
        outcomes: list[Outcome] = []
        request: Request | None = first
        while request:
            try:
                with self.writing() as now:
                    # Counted first, so that neither a failure nor a crash makes a request free.
                    self.budget.charge_request(tokens_in(request), now)
            except CapReachedError:
                if not outcomes:
                    raise
                break  # only the second try is left out: what the first one changed must still be told
            reply = self.brain.ask(request.prompt, answer_schema())
            with self.writing() as now:
                self.budget.charge_reply(tokens(reply), now)
                outcome, request = self.reflector.take(request, reply, self.brain.name, now)
            outcomes.append(outcome)
        return outcomes
