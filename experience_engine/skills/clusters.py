"""Indexes cases by their words, and clusters them by what was asked and what was done."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from heapq import nsmallest
from math import log, sqrt

from experience_engine.core.records import RecordSet
from experience_engine.skills.records import NO_CLUSTER, Case

Meaning = Callable[[str, str], float]
"""The cosine of two requests; 0 where no model has said."""

_PRIOR = 20
"""Imagined unrelated cases, so that what the first few real ones share does not look commonplace."""
_NEIGHBOURS = 12
_MEMBERS_COMPARED = 6
_JOINS_FROM = 0.42


def no_meaning(one: str, other: str) -> float:
    return 0.0


class Cases(RecordSet[Case]):
    """Hooks read the index while the learner writes it, so they only ever take copies of its entries."""

    def __init__(self) -> None:
        super().__init__()
        self._index: defaultdict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
        self._weight = lru_cache(maxsize=8192)(self._weigh)

    def of_project(self, project: str) -> list[Case]:
        return self._under((project, "all", ""))

    def of_cluster(self, cluster: str) -> list[Case]:
        """Oldest first. The empty cluster holds those that have yet to be placed."""
        return sorted(self._under(("", "cluster", cluster)), key=lambda case: (case.at, case.id))

    def count(self, project: str, facet: str = "all", value: str = "") -> int:
        return len(self._index.get((project, facet, value), ()))

    def overlap(self, project: str, facet: str, one: tuple[str, ...], other: tuple[str, ...]) -> float:
        """Returns the cosine of two sets of cues or actions, in which the rarer count for more."""
        if not (shared := tuple(filter(other.__contains__, one))):
            return 0.0
        weight = self._weight
        return weight(project, facet, shared) / sqrt(
            weight(project, facet, one) * weight(project, facet, other)
        )

    def asked_with(self, project: str, cues: Iterable[str]) -> list[Case]:
        """Returns the cases whose requests have all of these words."""
        ids = set.intersection(*(set(self._index.get((project, "cue", cue), {}).copy()) for cue in cues))
        return list(filter(None, map(self.get, ids)))

    def asked_like(self, project: str, cues: Collection[str]) -> list[Case]:
        """Returns the few cases whose requests have most words in common with these."""
        shared: Counter[str] = Counter()
        for cue in cues:
            shared.update(list(self._index.get((project, "cue", cue), ())))
        enough = len(cues) / 6
        found = [
            (-count * count / len(case.cues), case.at, id)
            for id, count in shared.items()
            if count >= enough and (case := self.get(id))
        ]
        return [case for *_, id in nsmallest(_NEIGHBOURS, found) if (case := self.get(id))]

    def load(self, id: str, record: Case | None) -> None:
        old, new = _slots(self.get(id)), _slots(record)
        super().load(id, record)
        for slot in new - old:
            self._index[slot][id] = None
        for slot in old - new:
            del self._index[slot][id]
            if not self._index[slot]:
                del self._index[slot]
        if any(facet != "cluster" for _, facet, _ in old ^ new):
            self._weight.cache_clear()

    def _weigh(self, project: str, facet: str, values: tuple[str, ...]) -> float:
        if len(values) > 1:
            return sum(self._weight(project, facet, (value,)) for value in values)
        return log((self.count(project) + _PRIOR) / max(self.count(project, facet, values[0]), 2))

    def _under(self, slot: tuple[str, str, str]) -> list[Case]:
        return [case for id in list(self._index.get(slot, ())) if (case := self.get(id))]


def cluster_for(case: Case, cases: Cases, meaning: Meaning) -> str:
    """Returns the cluster whose latest members it is most like on average; empty if none is near enough."""
    near = cases.asked_like(case.project, case.cues)
    if meaning is not no_meaning:
        by_meaning = sorted(
            cases.of_project(case.project), key=lambda known: -meaning(case.request, known.request)
        )
        near += by_meaning[:_NEIGHBOURS]
    placed = (neighbour for neighbour in near if neighbour.cluster not in NO_CLUSTER)
    likely = {
        neighbour.cluster
        for neighbour in placed
        if similarity(case, neighbour, cases, meaning) >= _JOINS_FROM
    }

    def average(cluster: str) -> float:
        members = cases.of_cluster(cluster)[-_MEMBERS_COMPARED:]
        return sum(similarity(case, member, cases, meaning) for member in members) / len(members)

    best, cluster = max(((average(candidate), candidate) for candidate in likely), default=(0.0, ""))
    return cluster if best >= _JOINS_FROM else ""


def similarity(one: Case, other: Case, cases: Cases, meaning: Meaning) -> float:
    """Scores request and steps both: most tasks end in the same checks, and a request has many answers."""
    asked = max(
        cases.overlap(one.project, "cue", one.cues, other.cues), meaning(one.request, other.request) - 0.1
    )
    if asked < _JOINS_FROM**2:
        return 0.0
    return sqrt(asked * cases.overlap(one.project, "action", one.actions, other.actions))


def _slots(case: Case | None) -> set[tuple[str, str, str]]:
    if case is None:
        return set()
    project = case.project
    return {
        (project, "all", ""),
        ("", "cluster", case.cluster),
        *((project, "cue", cue) for cue in case.cues),
        *((project, "action", action) for action in case.actions),
    }
