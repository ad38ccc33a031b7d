"""Clusters delivered cases by meaning. The model works while others write, so this is a step of its own."""

from __future__ import annotations

from experience_engine.server.daemon import Daemon
from experience_engine.skills.clusters import no_meaning
from experience_engine.skills.records import WAITING

_COMPARED = 300
"""How many of a namespace's latest cases. Older ones are still found by their words."""


def place_waiting(daemon: Daemon, only: str = "") -> None:
    """Clusters the waiting cases of all namespaces, or of `only` one. With no model it goes by words."""
    for namespace in {case.project for case in daemon.engine.cases.of_cluster(WAITING)}:
        if only in ("", namespace):
            _place(daemon, namespace)


def _place(daemon: Daemon, namespace: str) -> None:
    cases = sorted(daemon.engine.cases.of_project(namespace), key=lambda case: case.at)
    waiting = [case for case in cases if case.cluster == WAITING]
    requests = list({case.request for case in (*cases[-_COMPARED:], *waiting)})
    vectors = daemon.engine.finder.vectors(requests)
    rows = {} if vectors is None else dict(zip(requests, vectors, strict=True))

    def meaning(one: str, other: str) -> float:
        return float(rows[one] @ rows[other]) if one in rows and other in rows else 0.0

    daemon.write_derived(lambda engine: engine.casebook.place(waiting, meaning if rows else no_meaning))
