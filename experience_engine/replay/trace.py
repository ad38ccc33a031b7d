"""The lines of `experience replay --trace`: sessions, changes to lessons, and pieces of advice."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from experience_engine.advice.ledger import Entry, Kind
from experience_engine.core.lesson_index import LessonIndex

Line = dict[str, Any]

_MOMENTS = {
    Kind.BRIEFING: "briefing",
    Kind.OFFER: "prompt",
    Kind.WARNING: "call",
    Kind.REFUSAL: "call",
    Kind.FIX: "failure",
}


class Tracer:
    def __init__(self, lessons: LessonIndex, write: Callable[[Line], None]) -> None:
        self._lessons = lessons
        self._write = write
        self._written: dict[str, Line] = {}

    def session(self, session: str, at: float) -> None:
        self._write({"type": "session", "session": session, "at": at})

    def advice(self, entries: Iterable[Entry], is_stop: bool) -> None:
        for entry in entries:
            moment = "stop" if is_stop else _MOMENTS.get(entry.kind, "call")
            for id in filter(self._lessons.get, entry.subject.split()):
                line = {"lesson_id": id, "session": entry.session, "at": entry.at, "text": entry.text}
                self._write({"type": "advice", "moment": moment, **line})

    def changed_lessons(self, at: float) -> None:
        """Writes the lessons that have changed since the last call. A replay's store is never saved."""
        for id in list(self._lessons.unsaved):
            lesson = self._lessons.get(id)
            self._lessons.mark_saved(id, lesson)
            if lesson is None:
                continue
            line = {
                "id": id,
                "status": lesson.status,
                "claim": lesson.claim,
                "tier": int(lesson.tier),
                "proposer": lesson.proposer,
                "advice": lesson.advice,
                "when": [trigger.describe() for trigger in lesson.triggers],
                "sources": [{"session": source.session, "at": source.at} for source in lesson.sources],
            }
            if line != self._written.get(id):
                self._written[id] = line
                self._write({"type": "lesson", "at": at, **line})
