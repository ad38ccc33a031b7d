"""The latest messages and calls of one agent in one session, whole, from which episodes are cut."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from experience_engine.core.calls import ParsedCall
from experience_engine.core.episodes import Part
from experience_engine.core.events import Message, Outcome, Speaker
from experience_engine.core.lazy import lazy
from experience_engine.core.rewrites import Rewrite, rewrite_of, undoing
from experience_engine.core.triggers import fits
from experience_engine.learning.parts import part_of

TRAIL_LENGTH = 48
_REWRITE_REACH = 24
_MOST_CHANGES = 8
_MOST_EDITED = 12


@dataclass
class TrailItem:
    event: Message | ParsedCall
    dictated: frozenset[str] = frozenset()

    @lazy
    def part(self) -> Part:
        return part_of(self.event, self.dictated)

    @property
    def call(self) -> ParsedCall | None:
        return self.event if isinstance(self.event, ParsedCall) else None

    @property
    def at(self) -> float:
        return self.event.call.at if isinstance(self.event, ParsedCall) else self.event.at

    @property
    def is_person(self) -> bool:
        return isinstance(self.event, Message) and self.event.speaker is Speaker.PERSON

    @property
    def does_work(self) -> bool:
        """Whether it is a call that does more than look."""
        call = self.call
        return bool(call and (call.changes or call.acts or call.changes_something))


@dataclass(frozen=True, slots=True)
class Rework:
    """An earlier edit that the latest call changed or undid."""

    edit: ParsedCall
    rewrite: Rewrite
    between: list[TrailItem]


class Trail:
    def __init__(self) -> None:
        self.items: deque[TrailItem] = deque(maxlen=TRAIL_LENGTH)
        self.edited: dict[str, None] = {}
        """The files that have been edited since the person last spoke."""

    def add(self, item: TrailItem) -> None:
        self.items.append(item)
        if item.is_person:
            self.edited = {}
        elif item.call and item.call.went_well and len(self.edited) < _MOST_EDITED:
            self.edited.update(dict.fromkeys(item.call.edits[:_MOST_EDITED]))

    def turn(self) -> list[TrailItem]:
        """What has happened since the person last spoke."""
        found: list[TrailItem] = []
        for item in reversed(self.items):
            if item.is_person:
                break
            found.append(item)
        return found[::-1]

    def rework_by(self, latest: ParsedCall) -> Rework | None:
        """Finds the edit that a call reworks, if something failed or the person spoke in between."""
        discarded = _discarded_paths(latest)
        if not latest.went_well or not (latest.changes or discarded):
            return None
        for edit, between in self._doubted_edits():
            rewrite = _rewrite(edit, latest) if latest.changes else _undoing(edit, discarded)
            if rewrite:
                return Rework(edit, rewrite, between)
        return None

    def _doubted_edits(self) -> Iterator[tuple[ParsedCall, list[TrailItem]]]:
        recent = list(self.items)[-_REWRITE_REACH:]
        doubted = False
        for position in range(len(recent) - 1, -1, -1):
            call = recent[position].call
            declined = bool(call and call.call.outcome is Outcome.DECLINED)
            if call and call.changes and (doubted or declined) and call.call.outcome is not Outcome.FAILED:
                yield call, recent[position + 1 :]
            doubted = doubted or recent[position].is_person or bool(call and call.acts and call.failure)


def _rewrite(edit: ParsedCall, latest: ParsedCall) -> Rewrite | None:
    for first in edit.changes[:_MOST_CHANGES]:
        for second in latest.changes[:_MOST_CHANGES]:
            if rewrite := rewrite_of(first, second):
                return rewrite
    return None


def _undoing(edit: ParsedCall, discarded: list[str]) -> Rewrite | None:
    change = edit.changes[0]
    return undoing(change) if any(path == "." or fits(change.path, path) for path in discarded) else None


def _discarded_paths(parsed: ParsedCall) -> list[str]:
    """The paths whose changes a git command throws away; `.` for all of them."""
    paths: list[str] = []
    for command in parsed.acts:
        if command.name == "git revert" or (command.name == "git reset" and "--hard" in command.args):
            paths.append(".")
        elif command.name in ("git checkout", "git restore") and "--staged" not in command.args:
            paths += map(parsed.relative, command.operands[1:])
    return paths
