"""Feeds transcripts to the engine, each from where it was left."""

from __future__ import annotations

import logging
import threading
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from experience_engine.core.events import Call, Outcome
from experience_engine.core.lessons import make_id
from experience_engine.engine import Engine
from experience_engine.faults import bug_report, explain
from experience_engine.hosts import open_transcript
from experience_engine.hosts.base import Batch, Reader

_MOST_OPEN = 32
_REREAD_UP_TO = 4 * 2**20
"""A file of this size is read again after a restart, so that a failure still meets its fix."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Cursor:
    id: str
    offset: int
    stamp: tuple[int, ...]
    """The file's inode, size and time when it was last read."""
    project: str = ""


@dataclass(slots=True)
class Reading:
    """What reading one transcript came to."""

    host: str = ""
    sessions: set[str] = field(default_factory=set)
    calls: int = 0
    failures: int = 0
    new: int = 0
    """Calls that had not been seen before."""
    skipped: int = 0
    trouble: str = ""


class Follower:
    """Reads transcripts into the engine, locking for a batch at a time so that no file blocks it."""

    def __init__(self, engine: Engine, lock: threading.RLock, stopping: threading.Event) -> None:
        self.skipped = 0
        self._engine = engine
        self._lock = lock
        self._stopping = stopping
        self._cursors = engine.store.record_set("cursor", Cursor)
        self._open: LRUCache[Path, Reader] = LRUCache(_MOST_OPEN)

    def is_behind(self, path: Path) -> bool:
        cursor = self._cursors.get(make_id(str(path)))
        return cursor is None or cursor.stamp != _stamp(path)

    def catch_up(self, path: Path) -> None:
        id, stamp = make_id(str(path)), _stamp(path)
        cursor = self._cursors.get(id)
        resumes = cursor and stamp and cursor.stamp[0] == stamp[0] and stamp[1] > _REREAD_UP_TO
        reader = self._open.pop(path, None) or open_transcript(
            path, cursor.offset if cursor and resumes else 0
        )
        if reader is None:
            return
        reading = self._read(reader)
        self.skipped += reading.skipped
        if self._stopping.is_set():
            return
        with self._lock:
            self._cursors.put(Cursor(id, reader.offset, stamp))
        self._open[path] = reader

    def read_whole(self, path: Path) -> Reading:
        reader = open_transcript(path)
        return self._read(reader) if reader else Reading(trouble=f"{path} is no longer a transcript.")

    def keep_only(self, paths: list[Path]) -> None:
        """Drops the cursors of all other transcripts, which pile up as hosts delete old ones."""
        wanted = {make_id(str(path)) for path in paths}
        with self._lock:
            for cursor in self._cursors:
                if cursor.id not in wanted and not self._engine.store.database.shared:
                    self._cursors.remove(cursor.id)

    def _read(self, reader: Reader) -> Reading:
        reading, skipped = Reading(reader.host), reader.skipped
        try:
            for batch in reader.read():
                if self._stopping.is_set():
                    break
                calls = [event for event in batch.events if isinstance(event, Call)]
                reading.sessions.add(batch.session.key)
                reading.calls += len(calls)
                reading.failures += sum(call.outcome is Outcome.FAILED for call in calls)
                self._learn(batch, reading)
        except Exception as error:  # one transcript must not keep the others from being read
            log.error("A transcript was not read to its end.\n%s", bug_report(error))
            reading.trouble = explain(error)
        reading.skipped = max(reader.skipped - skipped, 0)
        return reading

    def _learn(self, batch: Batch, reading: Reading) -> None:
        try:
            with self._lock:
                reading.new += sum(isinstance(event, Call) for event in self._engine.observe(batch))
        except Exception as error:  # nor one event keep the rest of its transcript
            log.error("An event was not learned from.\n%s", bug_report(error))
            reading.trouble = explain(error)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
        journal = path.with_name(f"{path.name}-wal")
        logged = journal.stat().st_mtime_ns if path.suffix == ".db" and journal.exists() else 0
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, logged
