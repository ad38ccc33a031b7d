"""Who is signed in. Nothing here is stored, so stopping the daemon signs everybody out."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass

from experience_engine.core.events import DAY
from experience_engine.server.daemon import Daemon

TICKET_SECONDS = 300
VISIT_SECONDS = 7 * DAY


@dataclass(frozen=True, slots=True)
class Visit:
    cookie: str
    """Enough to look."""
    key: str
    """Needed to change anything. A browser sends cookies to every port of a host, but keeps this to ours."""
    until: float

    def has_key(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self.key.encode())


class SignIns:
    def __init__(self) -> None:
        self._tickets: dict[str, float] = {}
        self._visits: dict[str, Visit] = {}
        self._lock = threading.Lock()

    def ticket(self, now: float) -> str:
        """Issues a ticket, which can be exchanged for a visit once."""
        with self._lock:
            self._tickets = {old: until for old, until in self._tickets.items() if until > now}
            self._tickets[ticket := secrets.token_urlsafe(24)] = now + TICKET_SECONDS
        return ticket

    def exchange(self, ticket: str, now: float) -> Visit | None:
        with self._lock:
            if self._tickets.pop(ticket, 0.0) <= now:
                return None
            visit = Visit(secrets.token_urlsafe(32), secrets.token_urlsafe(32), now + VISIT_SECONDS)
            self._visits = {one.cookie: one for one in (*self._visits.values(), visit) if one.until > now}
        return visit

    def visit(self, cookie: str, now: float) -> Visit | None:
        found = self._visits.get(cookie)
        return found if found and found.until > now else None

    def end(self, cookie: str) -> None:
        with self._lock:
            self._visits.pop(cookie, None)


_by_daemon: dict[Daemon, SignIns] = {}


def sign_ins_of(daemon: Daemon) -> SignIns:
    # `functools.cache` could give two threads one each, and lose a ticket, as an open page reconnects.
    return _by_daemon.setdefault(daemon, SignIns())
