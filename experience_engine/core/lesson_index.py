"""The lessons, indexed so that the cost of a match does not grow with their number."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter

from experience_engine.core.lessons import Claim, Lesson, Status
from experience_engine.core.records import RecordSet

_EVERYWHERE = "*"
_ANY = "?"
UNTRIGGERED = "untriggered"
"""The key of lessons that have no trigger."""
BRIEFED = "briefed"
"""The key of lessons that may be in a briefing."""
MISSING_PROGRAM = "missing program"
"""The key of lessons that say a program is not installed."""
PROMOTABLE = "promotable"
"""The key, in any project, of lessons that have earned their promotion."""
UNVERIFIED = "unverified"
"""The key, in any project, of lessons that the verifier has yet to see."""
_WISHES = "wishes"


class LessonIndex(RecordSet[Lesson]):
    def __init__(self) -> None:
        super().__init__()
        # Values are tuples, replaced whole, so that hooks can read while the learner writes.
        self._index: dict[tuple[str, str], tuple[str, ...]] = {}
        self._keys_ever_filed: set[str] = set()
        """An edit has a key for each name in it, nearly none of which any lesson has."""
        self._pointing_at: dict[str, tuple[str, ...]] = {}

    def under(self, keys: Iterable[str], project: str) -> list[Lesson]:
        """Lessons of any status that apply in a project and are filed under one of the keys."""
        index, filed = self._index, self._keys_ever_filed.intersection(keys)
        ids = {id for key in filed for reach in (project, _EVERYWHERE) for id in index.get((reach, key), ())}
        return self._oldest_first(ids) if ids else []

    def advising(self, keys: Iterable[str], project: str) -> list[Lesson]:
        """Lessons whose fix is filed under one of the keys."""
        return self.under((f"fix {key}" for key in keys), project)

    def wishes(self, project: str, live_only: bool = True) -> list[Lesson]:
        """The wishes that were learned or written in a project."""
        found = self._oldest_first(self._index.get((project, _WISHES), ()))
        return [lesson for lesson in found if lesson.is_live or not live_only]

    def in_any_project(self, key: str) -> list[Lesson]:
        return self._oldest_first(self._index.get((_ANY, key), ()))

    def pointing_at(self, id: str) -> list[Lesson]:
        """Lessons that have an edge to this one."""
        return self._oldest_first(self._pointing_at.get(id, ()))

    def load(self, id: str, record: Lesson | None) -> None:
        old = self.get(id)
        super().load(id, record)
        for slot in _slots(old) - _slots(record):
            self._index[slot] = tuple(other for other in self._index[slot] if other != id)
        for slot in _slots(record) - _slots(old):
            self._keys_ever_filed.add(slot[1])
            self._index[slot] = (*self._index.get(slot, ()), id)
        for target in _targets(old) - _targets(record):
            self._pointing_at[target] = tuple(other for other in self._pointing_at[target] if other != id)
        for target in _targets(record) - _targets(old):
            self._pointing_at[target] = (*self._pointing_at.get(target, ()), id)

    def _oldest_first(self, ids: Iterable[str]) -> list[Lesson]:
        """The index is in the order of loading, and a restart must not change what is learned."""
        return sorted(filter(None, map(self.get, ids)), key=attrgetter("created_at", "id"))


def _slots(lesson: Lesson | None) -> set[tuple[str, str]]:
    if lesson is None:
        return set()
    keys = [trigger.key for trigger in lesson.triggers] or [UNTRIGGERED]
    if lesson.error:
        keys.append(lesson.error.key)
    if lesson.fix:
        keys.append(f"fix {lesson.fix.key}")
    is_theirs = lesson.pinned or lesson.stated or lesson.times_said > 1
    if lesson.status is Status.ACTIVE and (lesson.tier < 2 or is_theirs):
        keys.append(BRIEFED)
    if lesson.missing_program:
        keys.append(MISSING_PROGRAM)
    slots = {(_EVERYWHERE if lesson.everywhere else lesson.project, key) for key in keys}
    return slots | _slots_across_projects(lesson, keys[0])


def _slots_across_projects(lesson: Lesson, first_key: str) -> set[tuple[str, str]]:
    wanted = {
        (_ANY, first_key): bool(lesson.portable_advice),
        (_ANY, PROMOTABLE): lesson.is_due_for_promotion,
        (_ANY, UNVERIFIED): not lesson.proposer,
        (lesson.project, _WISHES): lesson.claim is Claim.WISH,
    }
    return {slot for slot, applies in wanted.items() if applies}


def _targets(lesson: Lesson | None) -> set[str]:
    return {edge.target for edge in lesson.edges} if lesson else set()
