"""Notices transcripts that change, in folders that may not exist yet."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from experience_engine.hosts import may_be_transcript

_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, wake: Callable[[], None]) -> None:
        self.trouble = ""
        self._wake = wake
        self._watched: dict[Path, tuple[int, BaseObserver | None]] = {}
        """Each folder's inode, and its observer unless the system refused one."""
        self._changed: dict[Path, None] = {}
        self._lock = threading.Lock()

    def follow(self, folders: Iterable[Path]) -> list[Path]:
        """Watches these folders and no others. Returns those that it has just begun to watch."""
        present = {folder: folder.stat().st_ino for folder in folders if os.path.isdir(folder)}
        for folder, (inode, observer) in list(self._watched.items()):
            died = observer and not all(emitter.is_alive() for emitter in observer.emitters)
            if present.get(folder) != inode or died:
                del self._watched[folder]
                if observer:
                    observer.stop()
        new = [folder for folder in present if folder not in self._watched]
        self._watched |= {folder: (present[folder], self._observe(folder)) for folder in new}
        return new

    @property
    def unwatched(self) -> list[Path]:
        return [folder for folder, (_, observer) in self._watched.items() if observer is None]

    @property
    def misses_changes(self) -> bool:
        """macOS does not report what is appended to a file that its writer keeps open."""
        return bool(self.trouble) or sys.platform == "darwin"

    def covers(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in list(self._watched))

    def note(self, path: Path) -> None:
        # SQLite's changes land in its journal.
        path = path.with_name(path.name.removesuffix("-wal"))
        if may_be_transcript(path) or os.path.isdir(path):
            with self._lock:
                self._changed[path] = None
            self._wake()

    def take(self) -> list[Path]:
        """The files and new folders that have changed since it was last asked."""
        with self._lock:
            changed, self._changed = self._changed, {}
        return list(changed)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.note(Path(os.fsdecode(event.dest_path or event.src_path)))

    def _observe(self, folder: Path) -> BaseObserver | None:
        observer = Observer()
        try:
            observer.schedule(self, str(folder.resolve()), recursive=True, event_filter=_CHANGES)
            observer.start()
        except OSError as error:
            self.trouble = (
                f"{folder} cannot be watched ({error.strerror}), so it is scanned every minute instead. "
                "On Linux, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances."
            )
            return None
        return observer
