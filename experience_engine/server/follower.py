"""Feeds transcripts to the engine, each from where it was left."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Call, Event, Outcome
from experience_engine.core.lessons import make_id
from experience_engine.engine import Engine
from experience_engine.environment.faults import bug_report, explain
from experience_engine.hosts import open_transcript
from experience_engine.hosts.base import Batch, Reader
from experience_engine.workers.messages import Task
from experience_engine.workers.pool import Pool
from experience_engine.workers.preparing import PreparedBatch
from experience_engine.workers.read_ahead import ReadAhead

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
        stamp = _stamp(path)
        reader = self._open.pop(path, None) or open_transcript(path, self._offset_of(path, stamp))
        if reader:
            self._catch_up_with(reader, path, stamp)

    def catch_up_all(self, paths: Sequence[Path]) -> Iterator[Path]:
        """Reads a backlog in order, with workers if it is large, and yields each path when it is done.

        Between two paths the caller may catch up with any transcript, even one of these.
        """
        stamps = {path: _stamp(path) for path in paths if path not in self._open}
        tasks = [_task(path, self._offset_of(path, stamp), stamp) for path, stamp in stamps.items()]
        offsets = {task.path: task.offset for task in tasks}
        with closing(Pool(tasks, self._stopping)) as pool:
            for path in paths:
                if self._stopping.is_set():
                    return
                if self.is_behind(path):
                    if path in self._open or stamps.get(path) != _stamp(path):
                        self.catch_up(path)
                    else:
                        self._catch_up_with(ReadAhead(pool, path, offsets[path]), path, stamps[path])
                yield path

    def read_whole(self, paths: Sequence[Path]) -> Iterator[Reading]:
        """Reads each transcript from its start, whatever has been read of it before."""
        with closing(Pool([_task(path, 0, _stamp(path)) for path in paths], self._stopping)) as pool:
            for path in paths:
                reading = self._read(ReadAhead(pool, path, 0))
                if not (reading.host or reading.trouble or self._stopping.is_set()):
                    reading.trouble = f"{path} is no longer a transcript."
                yield reading

    def keep_only(self, paths: list[Path]) -> None:
        """Drops the cursors of all other transcripts, which pile up as hosts delete old ones."""
        wanted = {make_id(str(path)) for path in paths}
        with self._lock:
            for cursor in self._cursors:
                if cursor.id not in wanted and not self._engine.store.database.shared:
                    self._cursors.remove(cursor.id)

    def _offset_of(self, path: Path, stamp: tuple[int, ...]) -> int:
        cursor = self._cursors.get(make_id(str(path)))
        resumes = cursor and stamp and cursor.stamp[:1] == stamp[:1] and stamp[1] > _REREAD_UP_TO
        return cursor.offset if cursor and resumes else 0

    def _catch_up_with(self, reader: Reader | ReadAhead, path: Path, stamp: tuple[int, ...]) -> None:
        self.skipped += self._read(reader).skipped
        if self._stopping.is_set() or not reader.host:
            return
        with self._lock:
            self._cursors.put(Cursor(make_id(str(path)), reader.offset, stamp))
        if still_open := reader.own_reader if isinstance(reader, ReadAhead) else reader:
            self._open[path] = still_open

    def _read(self, reader: Reader | ReadAhead) -> Reading:
        reading, skipped = Reading(), reader.skipped
        try:
            for batch in reader.read():
                if self._stopping.is_set():
                    break
                calls = _calls_among(batch.events)
                reading.sessions.add(batch.session.key)
                reading.calls += len(calls)
                reading.failures += sum(call.outcome is Outcome.FAILED for call in calls)
                self._learn(batch, reading)
        except Exception as error:  # one transcript must not keep the others from being read
            log.error("A transcript was not read to its end.\n%s", bug_report(error))
            reading.trouble = explain(error)
        reading.host, reading.skipped = reader.host, max(reader.skipped - skipped, 0)
        return reading

    def _learn(self, batch: Batch | PreparedBatch, reading: Reading) -> None:
        engine = self._engine
        try:
            with self._lock:
                new = engine.observe(batch) if isinstance(batch, Batch) else engine.observe_prepared(batch)
            reading.new += len(_calls_among(new))
        except Exception as error:  # nor one event keep the rest of its transcript
            log.error("An event was not learned from.\n%s", bug_report(error))
            reading.trouble = explain(error)


def _calls_among(events: Sequence[Event | ParsedCall]) -> list[Call]:
    unwrapped = (event.call if isinstance(event, ParsedCall) else event for event in events)
    return [event for event in unwrapped if isinstance(event, Call)]


def _task(path: Path, offset: int, stamp: tuple[int, ...]) -> Task:
    return Task(path=path, offset=offset, size=max(stamp[1] - offset, 0) if stamp else 0)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
        journal = path.with_name(f"{path.name}-wal")
        logged = journal.stat().st_mtime_ns if path.suffix == ".db" and journal.exists() else 0
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, logged
