"""The daemon's own work: reading transcripts, saving, and evolving when that is due."""

from __future__ import annotations

import gc
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import experience_engine
from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import started_at, transcripts_under
from experience_engine.install.profiles import history_folders
from experience_engine.server.daemon import Daemon
from experience_engine.server.instructions import follow_instructions
from experience_engine.server.memories.placing import place_waiting
from experience_engine.server.reflecting import start_reflecting
from experience_engine.server.renewal import start_renewal
from experience_engine.server.team_rules import rules_watcher
from experience_engine.settings import load_settings

TICK = 2.0
_SETTLE = 0.1
"""A transcript is written in bursts, which are read as one."""
_SAVE_EVERY = 2.0
_SCAN_EVERY = 60.0
_RETRY_EVOLUTION = 3600.0
_QUIET_AFTER_LEARN = 30.0
_LIVE_SETTINGS = {
    "agents",
    "mcp_agents",
    "brain_daily_cap",
    "brain_daily_tokens",
    "exclude",
    "guard",
    "end_of_turn",
    "strategies",
    "retention_days",
    "team_projects",
}


class Background:
    def __init__(self, daemon: Daemon, replaceable: bool) -> None:
        """A `replaceable` daemon exits when its package is upgraded, and the next hook starts the new one."""
        self._daemon = daemon
        self._package = _modified(Path(experience_engine.__file__)) if replaceable else None
        self._config = _modified(daemon.home.config_file)
        self._saved = self._scanned = time.monotonic()
        self._next_evolution = 0.0
        self._folders: list[Path] | None = None
        """Where the agents keep their history. Setup restarts the daemon when it adds a profile."""

    def run(self) -> None:
        daemon = self._daemon
        start_renewal(daemon)
        start_reflecting(daemon)
        while not daemon.stopping.is_set():
            daemon.wake.clear()
            with daemon.reporting_faults("daemon"):
                self._round()
            if daemon.wake.wait(TICK):
                daemon.stopping.wait(_SETTLE)

    def _round(self) -> None:
        daemon = self._daemon
        if self._is_outdated() and not daemon.has_unsaved_request:
            os.kill(os.getpid(), signal.SIGTERM)
        self._reload_settings()
        if not daemon.is_open:
            with daemon.reporting_faults("store"):
                daemon.open()
            return
        with daemon.lock:
            daemon.engine.seen.prepare()  # before any reading, which could not go on without it
        self._find_backlog()
        self._read_changes()
        self._save_and_refresh()
        follow_instructions(daemon)
        rules_watcher(daemon).follow()
        place_waiting(daemon)
        self._evolve_if_due()
        daemon.backlog = (daemon.backlog[0], daemon.backlog[0])

    def _is_outdated(self) -> bool:
        return self._package is not None and self._package != _modified(Path(experience_engine.__file__))

    def _save_and_refresh(self) -> None:
        daemon = self._daemon
        with daemon.lock:
            daemon.engine.tick(time.time())
            if daemon.engine.store.unsaved:
                daemon.save()
                if "store" in daemon.troubles:
                    return
            daemon.has_unsaved_request = False
            with daemon.reporting_faults("store"):
                daemon.engine.store.refresh()

    def _reload_settings(self) -> None:
        daemon = self._daemon
        if self._config == (modified := _modified(daemon.home.config_file)):
            return
        self._config, self._folders = modified, None
        with daemon.reporting_faults("settings"):
            new = load_settings(daemon.home.config_file)
            live = {name: getattr(new, name) for name in _LIVE_SETTINGS}
            daemon.settings = daemon.settings.model_copy(update=live)
            if daemon.is_open:
                daemon.engine.settings = daemon.settings
            if stale := [name for name, value in new if value != getattr(daemon.settings, name)]:
                raise ExperienceError(
                    f"{', '.join(stale)} changed. Run `experience stop`, then `experience start`."
                )

    def _find_backlog(self) -> None:
        daemon = self._daemon
        if self._folders is None:
            self._folders = history_folders(daemon.settings.agents, daemon.home)
        new = daemon.watcher.follow(self._folders)
        if time.monotonic() - self._scanned > _SCAN_EVERY:
            new += daemon.watcher.unwatched
            self._scanned = time.monotonic()
        found = list({path for folder in new for path in self._transcripts_in(folder.resolve())})
        if new and set(new) >= set(filter(os.path.isdir, self._folders)):
            daemon.follower.keep_only(found)
        waiting = sorted(filter(daemon.follower.is_behind, found), key=self._starting_order)
        if waiting:
            daemon.backlog = (0, len(waiting))
        for done, _ in enumerate(daemon.follower.catch_up_all(waiting), start=1):
            # The last one counts as done only after the evolution that follows it.
            daemon.backlog = (min(done, len(waiting) - 1), len(waiting))
            self._keep_backlog_so_far()
            self._read_changes()  # a session that is running now does not wait for old ones

    def _transcripts_in(self, folder: Path) -> Iterator[Path]:
        for path in transcripts_under(folder):
            self._daemon.pacer.pause()
            yield path

    def _starting_order(self, path: Path) -> tuple[float, Path]:
        self._daemon.pacer.pause()
        return started_at(path), path

    def _read_changes(self) -> None:
        daemon = self._daemon
        for path in daemon.watcher.take():
            if path.is_dir():  # it may be a whole history that has been moved in
                waiting = list(filter(daemon.follower.is_behind, self._transcripts_in(path)))
                for _ in daemon.follower.catch_up_all(waiting):
                    self._keep_backlog_so_far()
            elif not daemon.stopping.is_set() and daemon.follower.is_behind(path):
                daemon.follower.catch_up(path)
                self._save_if_due()

    def _keep_backlog_so_far(self) -> None:
        if self._save_if_due():
            # A full collection stops every hook, for longer with each record that it has to walk.
            gc.collect(1)
            gc.freeze()

    def _save_if_due(self) -> bool:
        if time.monotonic() - self._saved <= _SAVE_EVERY:
            return False
        self._daemon.save()
        self._saved = time.monotonic()
        return True

    def _evolve_if_due(self) -> None:
        """Goes by the wall clock, so a run that was missed in sleep or downtime is made up for."""
        daemon, now = self._daemon, time.time()
        waiting = time.monotonic() < self._next_evolution or 0 <= now - daemon.last_learn < _QUIET_AFTER_LEARN
        if waiting or daemon.stopping.is_set() or not len(daemon.engine.history):
            return
        if daemon.engine.evolver.is_due(now):
            self._next_evolution = time.monotonic() + _RETRY_EVOLUTION
            with daemon.reporting_faults("evolution"):
                daemon.evolve(only_if_due=True)


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
