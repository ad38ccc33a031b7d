"""Reads the FileStore of the Node Experience Engine, and never writes to it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from experience_engine.core.errors import ExperienceError
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import (
    MAX_EVIDENCE,
    Claim,
    Evidence,
    Lesson,
    Relation,
    Status,
    Tier,
    Verdict,
    make_id,
)
from experience_engine.core.proposals import Decision, Proposal, Proposer, Ruling, Scope
from experience_engine.core.redact import redact
from experience_engine.core.words import shorten
from experience_engine.exchange.principles import as_advice
from experience_engine.exchange.screening import objection
from experience_engine.hosts.base import MALFORMED
from experience_engine.hosts.parser import seconds_of
from experience_engine.hosts.text import string
from experience_engine.learning.building import lesson_from
from experience_engine.learning.verifier import Verifier

COLLECTIONS = {
    Tier.PRINCIPLE: "experience-principles",
    Tier.REFLEX: "experience-behavioral",
    Tier.LESSON: "experience-selfqa",
}
_EDGES = "experience-edges"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Json = dict[str, Any]
Placer = Callable[[str], str | None]
"""For the Node engine's name of a project, ours: empty if it is unknown, None if it is out of bounds."""


@dataclass(slots=True)
class Switch:
    """What importing a FileStore came to."""

    folder: str
    added: list[int] = field(default_factory=lambda: [0, 0, 0])
    """By tier."""
    edges: int = 0
    known: int = 0
    left_out: int = 0
    silent: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def bring_in(
    start: Path, user: str, lessons: LessonIndex, verifier: Verifier, place: Placer, now: float
) -> Switch:
    """Imports a FileStore. Every file is read before the first lesson is stored."""
    folder = _store_folder(start, user)
    switch = Switch(str(folder))
    points = {tier: list(_points(folder, name, switch)) for tier, name in COLLECTIONS.items()}
    edges = [edge for _, edge in _points(folder, _EDGES, switch)]
    new: dict[str, Lesson] = {}
    for tier, found in points.items():
        for where, data in found:
            project = place(string(data.get("_projectSlug")))
            if project is None:
                switch.left_out += 1
            elif not (lesson := _lesson(data, tier, project, verifier, now)):
                switch.unreadable.append(f"{where} has no solution or principle")
            elif lesson.id in new or lessons.get(lesson.id):
                switch.known += 1
            else:
                new[lesson.id] = lesson
                switch.added[tier] += 1
    for edge in edges:
        switch.edges += _link(edge, new, lessons, now)
    for lesson in new.values():
        lessons.put(lesson)
    switch.silent = [lesson.id for lesson in new.values() if lesson.status is Status.SILENT]
    return switch


def _store_folder(start: Path, user: str) -> Path:
    """Takes `~/.experience`, its `store`, or one user's folder in that."""
    for folder in (start / "store" / user, start / "store", start / user, start):
        if _holds_lessons(folder):
            return folder
    others = sorted(map(str, filter(_holds_lessons, (*start.glob("store/*"), *start.glob("*")))))
    if others:
        raise ExperienceError(
            f"{start} has no lessons of the user {user!r}. Give one of: {', '.join(others)}"
        )
    raise ExperienceError(
        f"{start} holds no {COLLECTIONS[Tier.LESSON]}.json or its like. Give the Node engine's folder; "
        "if it kept its lessons in Qdrant, save them as files first (see docs/exchange.md)."
    )


def _holds_lessons(folder: Path) -> bool:
    return any((folder / f"{name}.json").is_file() for name in COLLECTIONS.values())


def _points(folder: Path, collection: str, switch: Switch) -> Iterator[tuple[str, Json]]:
    path = folder / f"{collection}.json"
    if not path.is_file():
        return
    try:
        points = json.loads(path.read_bytes())
        if isinstance(points, dict):  # as Qdrant answers a scroll
            points = points["result"]["points"]
        points = points[:]
    except (OSError, *MALFORMED) as error:
        raise ExperienceError(
            f"Nothing was imported: {path} cannot be read as a JSON list ({error}). Fix it or move it away."
        ) from None
    for number, point in enumerate(points, 1):
        where = f"{path.name}: entry {number}"
        try:
            data = json.loads(point["payload"]["json"])
            yield where, {**data, "id": point.get("id") or data.get("id")}
        except MALFORMED:
            switch.unreadable.append(f"{where} has no JSON object in `payload.json`")


def _lesson(data: Json, tier: Tier, project: str, verifier: Verifier, now: float) -> Lesson | None:
    """Makes a lesson with no trigger, because theirs are sentences. One that is not safe is kept silent."""
    principle, solution, why = (string(data.get(name)).strip() for name in ("principle", "solution", "why"))
    if not as_advice(principle, solution):
        return None
    advice = as_advice(principle, solution, why and f"Why: {why}")
    claim = Claim.WISH if data.get("evidenceClass") == "user-correction" else Claim.FAILURE
    proposal = Proposal(proposer=Proposer.IMPORT, claim=claim, scope=Scope(project=project), advice=advice)
    is_safe = verifier.verify(proposal).ruling is Ruling.ACTIVE and not objection(advice)
    asked = shorten(redact(string(data.get("trigger")) or string(data.get("question"))), 200)
    return replace(
        lesson_from(proposal, Decision(ruling=Ruling.ACTIVE), now),
        id=_id(data["id"] or advice),
        created_at=_time(data.get("createdAt"), now) or now,
        question=asked or shorten(advice, 120),
        tier=tier,
        tier_since=now,
        status=Status.ACTIVE if is_safe else Status.SILENT,
        evidence=_confirmations(data, now),
    )


def _confirmations(data: Json, now: float) -> tuple[Evidence, ...]:
    # Before that version, the Node engine wrote down a confirmation whenever a lesson was retrieved.
    stamps = data.get("confirmedAt") if data.get("signalVersion") == 2 else None
    times = sorted({_time(stamp, now) for stamp in stamps} - {0.0}) if isinstance(stamps, list) else []
    return tuple(Evidence(f"node:{at!r}", Verdict.CONFIRMED, at) for at in times[-MAX_EVIDENCE:])


def _link(edge: Json, new: dict[str, Lesson], known: LessonIndex, now: float) -> bool:
    """Adds an edge, unless it leads to a deleted lesson or is the loop that marks a demotion."""
    if edge.get("type") not in list(Relation):
        return False
    relation, source, target = Relation(edge["type"]), _id(edge.get("source")), _id(edge.get("target"))
    if relation is Relation.GENERALIZES:  # theirs runs from the lesson to the principle
        source, target = target, source
    if source == target or source not in new or not (target in new or known.get(target)):
        return False
    at, before = _time(edge.get("createdAt"), now) or now, new[source]
    new[source] = before.with_edge(relation, target, at)
    if relation is Relation.SUPERSEDES and target in new:
        new[target] = new[target].with_status(Status.SUPERSEDED, at)
    return new[source] is not before


def _id(theirs: object) -> str:
    """Makes our id of theirs. A UUID is kept, since people's scripts and notes hold it."""
    text = str(theirs).lower()
    return text if _UUID.fullmatch(text) else make_id("node", text)


def _time(stamp: object, now: float) -> float:
    try:
        return min(seconds_of(stamp), now)
    except MALFORMED:
        return 0.0
