"""Watches the rules files of the projects in use, and tells a person of rules that wait for their trust."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from cachetools import LRUCache

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.exchange import rules_file
from experience_engine.exchange.rules_file import RULES_FILE, Rule
from experience_engine.server.daemon import Daemon

_MOST_WATCHED = 32
_LAST_GOOD = "The last good rules stay in force."


@dataclass(frozen=True, slots=True)
class FileState:
    rules: tuple[Rule, ...] = ()
    fault: str = ""


class RulesWatcher:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._visited: dict[str, str] = {}
        """The checkout in which each project has been used since the last look. Hooks write to it."""
        self._watched: LRUCache[str, str] = LRUCache(_MOST_WATCHED)
        self._last_seen: dict[str, FileState] = {}

    def visit(self, project: Project) -> None:
        self._visited[project.id] = project.root

    def notice(self, project: Project) -> str:
        """Says what the person should know as a session starts. It takes no lock, and changes nothing."""
        state = state_of(project.root)
        if state.fault:
            return f"Experience Engine: {state.fault} {_LAST_GOOD}"
        if waiting := self._daemon.engine.team_rules.waiting(project.id, state.rules):
            return (
                f"Experience Engine: {RULES_FILE} has {waiting} team rule{'s' * (waiting > 1)} that you have "
                "not trusted yet. Read with `experience rules`, then run `experience rules trust`."
            )
        return ""

    def follow(self, folder: str = "") -> None:
        """Takes in the files that have changed. `status`, `doctor` and the dashboard report a broken one."""
        daemon, faults = self._daemon, []
        with daemon.lock, daemon.reporting_faults("team rules"):
            if folder and (here := daemon.engine.project_of(Session("", "", folder))):
                self.visit(here)
            for id in list(self._visited):
                self._watched[id] = self._visited.pop(id)
            for id, root in list(self._watched.items()):
                if os.path.isdir(root) and daemon.settings.allows(project := Project(id, root)):
                    if (state := state_of(root)) != self._last_seen.get(id):
                        self.take_in(project)
                    faults += [f"In {root}: {state.fault} {_LAST_GOOD}"] * bool(state.fault)
            if faults:
                raise ExperienceError(" ".join(faults))

    def take_in(self, project: Project, own: Mapping[str, str] | None = None) -> FileState:
        """Brings a project's lessons in line with its file, unless that is broken. It needs the lock."""
        self._watched[project.id] = project.root
        state = self._last_seen[project.id] = state_of(project.root)
        if not state.fault:
            self._daemon.engine.team_rules.update(project.id, state.rules, time.time(), own or {})
        return state


@cache
def rules_watcher(daemon: Daemon) -> RulesWatcher:
    return RulesWatcher(daemon)


def state_of(root: str) -> FileState:
    if not os.path.isabs(root) or not os.path.lexists(os.path.join(root, RULES_FILE)):
        return FileState()
    try:
        return _parsed(rules_file.read(root))
    except ExperienceError as fault:
        return FileState(fault=str(fault))


@lru_cache(maxsize=_MOST_WATCHED)
def _parsed(text: str) -> FileState:
    try:
        return FileState(rules=tuple(rules_file.parse(text)))
    except ExperienceError as fault:
        return FileState(fault=str(fault))
