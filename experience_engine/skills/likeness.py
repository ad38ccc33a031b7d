"""The cases, indexed by their words, and how alike two of them are in what was asked and what was done."""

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
        return sorted(self._under(("", "cluster", cluster)), key=lambda it: (it.at, it.id))

    def count(self, project: str, facet: str = "all", value: str = "") -> int:
        return len(self._index.get((project, facet, value), ()))

    def overlap(self, project: str, facet: str, one: tuple[str, ...], other: tuple[str, ...]) -> float:
        """The cosine of two sets of cues or actions, in which the rarer count for more."""
        if not (shared := tuple(filter(other.__contains__, one))):
            return 0.0
        weight = self._weight
        return weight(project, facet, shared) / sqrt(
            weight(project, facet, one) * weight(project, facet, other)
        )

    def asked_with(self, project: str, cues: Iterable[str]) -> list[Case]:
        """Those whose requests have all of these words."""
        ids = set.intersection(*(set(self._index.get((project, "cue", cue), {}).copy()) for cue in cues))
        return list(filter(None, map(self.get, ids)))

    def asked_like(self, project: str, cues: Collection[str]) -> list[Case]:
        """The few whose requests have most words in common with these."""
        shared: Counter[str] = Counter()
        for cue in cues:
            shared.update(list(self._index.get((project, "cue", cue), ())))
        enough = len(cues) / 6
        found = [
            (-count * count / len(it.cues), it.at, id)
            for id, count in shared.items()
            if count >= enough and (it := self.get(id))
        ]
        return [it for *_, id in nsmallest(_NEIGHBOURS, found) if (it := self.get(id))]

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
            return sum(self._weight(project, facet, (it,)) for it in values)
        return log((self.count(project) + _PRIOR) / max(self.count(project, facet, values[0]), 2))

    def _under(self, slot: tuple[str, str, str]) -> list[Case]:
        return [case for id in list(self._index.get(slot, ())) if (case := self.get(id))]


def cluster_for(case: Case, cases: Cases, meaning: Meaning) -> str:
    """The cluster whose latest members it is most like on average; empty if none is near enough."""
    near = cases.asked_like(case.project, case.cues)
    if meaning is not no_meaning:
        by_meaning = sorted(cases.of_project(case.project), key=lambda it: -meaning(case.request, it.request))
        near += by_meaning[:_NEIGHBOURS]
    placed = (it for it in near if it.cluster not in NO_CLUSTER)
    likely = {it.cluster for it in placed if likeness(case, it, cases, meaning) >= _JOINS_FROM}

    def average(cluster: str) -> float:
        members = cases.of_cluster(cluster)[-_MEMBERS_COMPARED:]
        return sum(likeness(case, it, cases, meaning) for it in members) / len(members)

    best, cluster = max(((average(it), it) for it in likely), default=(0.0, ""))
    return cluster if best >= _JOINS_FROM else ""


def likeness(one: Case, other: Case, cases: Cases, meaning: Meaning) -> float:
    """Neither is enough alone: most tasks end in the same checks, and one request has many answers."""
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
