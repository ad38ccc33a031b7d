"""Owns the engine, and lets one writer at a time change it."""

from __future__ import annotations

import gc
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lessons import make_id
from experience_engine.core.moves import Move
from experience_engine.engine import Engine
from experience_engine.environment.faults import bug_report, explain
from experience_engine.environment.home import Home
from experience_engine.memory.cipher import Cipher
from experience_engine.providers import make_embedder
from experience_engine.server.follower import Follower
from experience_engine.server.pacing import Pacer
from experience_engine.server.watcher import Watcher
from experience_engine.settings import Settings
from experience_engine.storage.database import open_database
from experience_engine.storage.errors import StoreError
from experience_engine.storage.keys import PASSPHRASE_VARIABLE, Keys
from experience_engine.storage.store import Store, key_source

T = TypeVar("T")

log = logging.getLogger(__name__)


class Daemon:
    """Holds what requests and threads share. It runs even without its store, to say what is wrong."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.started_at = time.time()
        self.port = 0
        self.token = ""
        self.troubles: dict[str, str] = {}
        """By the part that has it, each with its remedy."""
        self.backlog = (0, 1)
        """How many of the transcripts that were found waiting have been read, and of how many."""
        self.last_hook: dict[str, float] = {}
        self.first_folders: dict[str, str] = {}
        """Where each session was when its first hook came."""
        self.last_learn = 0.0
        self.has_unsaved_request = False
        """Stopping now would lose a change that cannot be learned again from a transcript."""
        self.pacer = Pacer()
        self.lock = threading.RLock()
        self.wake = threading.Event()
        self.stopping = threading.Event()
        self.watcher = Watcher(self.wake.set)
        self._keys = Keys(os.environ.pop(PASSPHRASE_VARIABLE, ""))  # no child process needs it
        self._opened: tuple[Engine, Follower] | None = None

    @property
    def is_open(self) -> bool:
        return self._opened is not None

    @property
    def engine(self) -> Engine:
        return self._parts[0]

    @property
    def follower(self) -> Follower:
        return self._parts[1]

    @property
    def is_paused(self) -> bool:
        return self.home.paused_file.exists()

    def open(self, cipher: Cipher | None = None) -> None:
        with self.lock:
            if self._opened:
                return
            database = open_database(self.home, self.settings)
            try:
                engine = Engine(
                    Store(database, cipher or self._keys.cipher_for(key_source(database))),
                    self.settings,
                    make_embedder(self.settings, self.home.cache_folder),
                    user=self.home.user,
                    writer=make_id(socket.gethostname(), str(self.home.folder)),
                )
                engine.pause = self.pacer.pause
                self._opened = engine, Follower(engine, self.lock, self.stopping)
            except BaseException:
                database.close()
                raise
        gc.freeze()  # or each full collection would walk the whole store while a hook waits
        self.troubles.pop("store", None)
        self.wake.set()

    def write(self, work: Callable[[Engine], T]) -> T:
        """Makes a change that somebody asked for, and raises `StoreError` unless it is safely on disk."""
        with self.lock:
            result = work(self.engine)
            if failure := self.save():
                self.has_unsaved_request = True
                raise StoreError(
                    f"The change is in effect, but is not saved yet. {failure} It is saved as soon as that "
                    "works, and lost if the daemon ends first."
                )
        self.wake.set()
        return result

    def write_derived(self, work: Callable[[Engine], T]) -> T:
        """Makes a change of the daemon's own. If it cannot be saved now, it goes with a later save."""
        with self.lock:
            result = work(self.engine)
            self.save()
        self.wake.set()
        return result

    def save(self) -> str:
        """Saves what has changed. Returns why that is neither in the store nor in its spool, if so."""
        with self.lock:
            is_safe = False
            with self.reporting_faults("store"):
                try:
                    self.engine.store.save()
                    is_safe = True
                except StoreError as error:
                    is_safe = error.is_spooled
                    raise
            self.has_unsaved_request &= not is_safe
            return "" if is_safe else self.troubles["store"]

    def evolve(self, *, dry_run: bool = False, only_if_due: bool = False) -> list[Move]:
        """Runs an evolution, in one transaction and on one daemon of a team at a time."""
        meanings = self.engine.meanings()

        def evolve(engine: Engine) -> list[Move]:
            with engine.store.alone():
                now = time.time()
                skip = only_if_due and not engine.evolver.is_due(now)
                return [] if skip else engine.evolve(now, meanings, dry_run=dry_run)

        return self.write_derived(evolve) if dry_run or only_if_due else self.write(evolve)

    @contextmanager
    def reporting_faults(self, part: str) -> Iterator[None]:
        """Logs a failure of work that nobody waits on, once, and keeps it for `status` and `doctor`."""
        try:
            yield
        except Exception as error:
            if self.troubles.get(part) != (trouble := explain(error)):
                expected = isinstance(error, ExperienceError | OSError)
                log.error("%s: %s", part, trouble if expected else bug_report(error))
            self.troubles[part] = trouble
        else:
            self.troubles.pop(part, None)

    def close(self) -> None:
        self.watcher.follow([])
        if self._opened:
            self.save()
            self.engine.close()

    @property
    def _parts(self) -> tuple[Engine, Follower]:
        if self._opened is None:
            raise StoreError(self.troubles.get("store", "The store is not open yet. Try again."))
        return self._opened
