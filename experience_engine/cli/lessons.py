"""How the commands print lessons, and name projects."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from experience_engine.cli.terminal import fields, table
from experience_engine.core.labels import project_labels

Json = dict[str, Any]

TIERS = ("T0 principle", "T1 reflex", "T2 lesson")
_EVERYWHERE = "(all)"
_UNKNOWN = "(unknown)"


def short(id: str) -> str:
    return id[:8]


def project_label(project: str) -> str:
    return project_labels([project])[project] or _UNKNOWN


def project_argument(name: str) -> str:
    """The daemon has another working folder."""
    return os.path.abspath(name) if name and os.path.isdir(name) else name


def day(at: float) -> str:
    return f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d}"


def standing(lesson: Json) -> str:
    state = "pinned" if lesson["pinned"] else "" if lesson["status"] == "active" else lesson["status"]
    return f"T{lesson['tier']} {state}".strip()


def lesson_table(lessons: Sequence[Json]) -> None:
    reaches = ["" if it["everywhere"] else it["project"] for it in lessons]
    labels = project_labels(reaches)
    rows = (
        (
            short(it["id"]),
            standing(it),
            _EVERYWHERE if it["everywhere"] else labels[reach] or _UNKNOWN,
            it["advice"],
        )
        for it, reach in zip(lessons, reaches, strict=True)
    )
    table(("ID", "Tier", "Project", "Advice"), rows, lines=2)


def lesson_fields(lesson: Json) -> None:
    state = "pinned" if lesson["pinned"] else lesson["status"]
    learned_in = f", learned in {lesson['project']}" if lesson["project"] else ""
    fields(
        [
            ("Lesson", f"{short(lesson['id'])}, {TIERS[lesson['tier']]}, {state}"),
            ("Advice", lesson["advice"]),
            ("When", lesson["when"] or "a prompt is about it, or a call has one of its rare words"),
            ("Project", f"all{learned_in}" if lesson["everywhere"] else lesson["project"]),
        ]
    )


def term_fields(terms: Iterable[Json]) -> None:
    fields((f"  {term['value']:+.2f} {term['name']}", term["why"]) for term in terms)


def link_table(links: Iterable[Json]) -> None:
    inward = {"generalizes": "generalized by", "supersedes": "superseded by"}
    names = (
        (it["relation"] if it["outgoing"] else inward.get(it["relation"], it["relation"]), it["lesson"])
        for it in links
    )
    rows = ((name, short(other["id"]), other["advice"]) for name, other in names)
    table(("Link", "ID", "Advice"), rows, lines=2)
