"""What the parsers of all transcript formats share. A parser takes decoded records and gives events."""

from __future__ import annotations

from abc import ABC, abstractmethod
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from experience_engine.core.events import Call, Event, Message, Outcome, Session, Speaker
from experience_engine.hosts.base import Batch, Json
from experience_engine.hosts.calls import Request, Result, build_call
from experience_engine.hosts.text import clipped

_LONGEST_MESSAGE = 8000
_MOST_WAITING = 500
_LATEST_TIME = 1e11  # the year 5138 in seconds, and 1973 in milliseconds
_INTERRUPTION = "interruption"


class Parser(ABC):
    host: ClassVar[str]

    def __init__(self, path: Path | None, session: Session | None = None) -> None:
        """Takes `session` from the transcript's opening when reading resumes further down."""
        self.path = path
        self.session = session or Session(self.host, path.name.partition(".")[0] if path else "", "")
        self.now = 0.0
        """The last time that a record gave."""
        self.headless = False
        """The host has marked this session as started by a script."""
        self.prompted = False
        """The session's opening prompt has gone by."""
        self.position = 0
        """Where the record being fed starts; the reader sets it."""
        self.count = 0
        """Events that have not been taken yet."""
        self.waiting: dict[str, Request] = {}
        self.holds: dict[str, int] = {}
        """Where the records start that a reader would have to see again to finish what they began."""
        self._batches: list[Batch] = []

    @staticmethod
    @abstractmethod
    def recognises(record: Json) -> bool:
        """Whether only this host writes such a record."""

    @abstractmethod
    def feed(self, record: Json) -> None:
        """Takes the next record. Raises one of `MALFORMED` if it is not of this format."""

    def flush(self) -> None:  # noqa: B027
        """Emits whatever was held back, because nothing more has been written for now."""

    def take(self) -> list[Batch]:
        batches, self._batches, self.count = self._batches, [], 0
        return batches

    def set_time(self, stamp: object) -> None:
        if stamp is not None:
            self.now = seconds_of(stamp)

    def emit(self, event: Event) -> None:
        if not self._batches or self._batches[-1].session is not self.session:
            self._batches.append(Batch(self.session, []))
        self._batches[-1].events.append(event)
        self.count += 1

    def say(self, message_id: str, speaker: Speaker, text: str) -> None:
        if not text:
            return
        interrupts = speaker is Speaker.PERSON and _INTERRUPTION in self.holds
        if speaker is Speaker.PERSON:
            # A call that outlives its turn is seldom answered, and must not hold the offset back for ever.
            self.holds.clear()
        self.emit(Message(message_id, self.now, speaker, clipped(text, _LONGEST_MESSAGE), interrupts))

    def prompt(self, message_id: str, text: str) -> None:
        """Emits a prompt under the origin that its place in the session gives it."""
        if not text:
            return
        if self.session.agent:
            self.say(message_id, Speaker.PARENT, text)
            return
        # A person may carry on what a script began, and some front ends run the CLI headless.
        speaker = Speaker.SCRIPT if self.headless and not self.prompted else Speaker.PERSON
        self.prompted = True
        self.say(message_id, speaker, text)

    def interrupt(self) -> None:
        self.holds.setdefault(_INTERRUPTION, self.position)

    def begin(self, request: Request) -> None:
        self.waiting[request.id] = request
        self.holds[request.id] = self.position
        if len(self.waiting) > _MOST_WAITING:
            self.settle(next(iter(self.waiting)))

    def settle(self, call_id: str) -> Request | None:
        self.holds.pop(call_id, None)
        return self.waiting.pop(call_id, None)

    def finish(self, request: Request, result: Result) -> None:
        self.record_call(build_call(request, result, self.now))

    def record_call(self, call: Call) -> None:
        if call.outcome is Outcome.DECLINED:
            self.interrupt()
        elif call.outcome is Outcome.WORKED and self.holds:
            self.holds.pop(_INTERRUPTION, None)  # the agent went on by itself
        self.emit(call)


def seconds_of(stamp: object) -> float:
    if isinstance(stamp, str):
        moment = datetime.fromisoformat(stamp)
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(stamp, int | float):
        seconds = stamp / 1000 if stamp > _LATEST_TIME else float(stamp)
    else:
        raise TypeError(f"not a time: {type(stamp).__name__}")
    if not 0 <= seconds <= _LATEST_TIME:
        raise ValueError(f"not a time: {stamp}")
    return seconds
