"""Notices transcripts that change, in folders that may not exist yet."""

from __future__ import annotations

import errno
import os
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from experience_engine.hosts import linked_folders, may_be_transcript

_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


_MOST_LINKS_WATCHED = 16  # each takes an inotify instance, of which a user has 128


@dataclass(slots=True)
class _Watch:
    inode: int
    observer: BaseObserver | None
    """None for a folder that has to be scanned instead."""
    is_complete: bool = True
    """False once the system may have refused to watch a new folder inside it."""

    @property
    def has_died(self) -> bool:
        return self.observer is not None and not all(one.is_alive() for one in self.observer.emitters)


class Watcher(events.FileSystemEventHandler):
    def __init__(self, wake: Callable[[], None]) -> None:
        self.trouble = ""
        self._wake = wake
        self._watches: dict[Path, _Watch] = {}
        self._links: dict[Path, list[Path]] = {}
        """For each folder of history, the folders elsewhere that it links to."""
        self._changed: dict[Path, None] = {}
        self._new_folders: list[Path] = []
        self._lock = threading.Lock()

    def follow(self, folders: Iterable[Path]) -> list[Path]:
        """Watches these folders, with those that they link to, and no others. Returns the newly watched."""
        with self._lock:
            made, self._new_folders = self._new_folders, []
        roots = [folder for folder in folders if os.path.isdir(folder)]
        links = self._links_from(roots, look_again=any(map(os.path.islink, made)))
        inodes = {folder: folder.stat().st_ino for folder in (*roots, *links)}
        self._drop_stale(inodes)
        new = [folder for folder in inodes if folder not in self._watches]
        for folder in new:
            observer = None if folder in links[_MOST_LINKS_WATCHED:] else self._observe(folder)
            self._watches[folder] = _Watch(inodes[folder], observer)
        if made and self._watches:
            self._check_limit(made[-1])
        return new

    @property
    def unwatched(self) -> list[Path]:
        """The folders in which a change may go unreported."""
        watches = self._watches.items()
        return [folder for folder, watch in watches if watch.observer is None or not watch.is_complete]

    @property
    def misses_changes(self) -> bool:
        """Whether hooks must report changes. macOS misses what is appended to a file that is kept open."""
        return bool(self.trouble) or sys.platform == "darwin"

    def covers(self, path: Path) -> bool:
        """Whether a path lies in a folder that it follows."""
        return any(path.is_relative_to(folder) for folder in list(self._watches))

    def note(self, path: Path) -> None:
        """Records that a path has changed, and wakes the reader."""
        # SQLite's changes land in its journal.
        path = path.with_name(path.name.removesuffix("-wal"))
        is_folder = os.path.isdir(path)
        if is_folder or may_be_transcript(path):
            with self._lock:
                self._changed[path] = None
                if is_folder:
                    self._new_folders.append(path)
            self._wake()

    def take(self) -> list[Path]:
        """The files and new folders that have changed since it was last asked."""
        with self._lock:
            changed, self._changed = self._changed, {}
        return list(changed)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.note(Path(os.fsdecode(event.dest_path or event.src_path)))

    def _links_from(self, roots: list[Path], *, look_again: bool) -> list[Path]:
        known = {} if look_again else self._links
        self._links = {root: known[root] if root in known else linked_folders(root) for root in roots}
        return [link for links in self._links.values() for link in links if os.path.isdir(link)]

    def _drop_stale(self, inodes: dict[Path, int]) -> None:
        for folder, watch in list(self._watches.items()):
            if inodes.get(folder) != watch.inode or watch.has_died:
                del self._watches[folder]
                if watch.observer:
                    watch.observer.stop()

    def _observe(self, folder: Path) -> BaseObserver | None:
        try:
            return _start_observer(self, folder, recursive=True)
        except OSError as error:
            self._report(folder, error)
            return None

    def _check_limit(self, new_folder: Path) -> None:
        """Asks for one more watch, because watchdog says nothing when a new folder is refused its own."""
        if sys.platform != "linux" or not any(watch.is_complete for watch in self._watches.values()):
            return
        try:
            _start_observer(events.FileSystemEventHandler(), new_folder, recursive=False).stop()
        except OSError as error:
            if error.errno == errno.ENOSPC:
                self._report(new_folder, error)
                for watch in self._watches.values():
                    watch.is_complete = False

    def _report(self, folder: Path, error: OSError) -> None:
        self.trouble = (
            f"{folder} cannot be watched ({error.strerror}), so it is scanned every minute instead. "
            "On Linux, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances."
        )


def _start_observer(handler: events.FileSystemEventHandler, folder: Path, *, recursive: bool) -> BaseObserver:
    observer = Observer()
    observer.schedule(handler, str(folder.resolve()), recursive=recursive, event_filter=_CHANGES)
    observer.start()
    return observer
