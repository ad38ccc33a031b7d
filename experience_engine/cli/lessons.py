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
    """Makes a folder's path absolute, because the daemon has another working folder."""
    return os.path.abspath(name) if name and os.path.isdir(name) else name


def day(at: float) -> str:
    return f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d}"


def standing(lesson: Json) -> str:
    state = "pinned" if lesson["pinned"] else "" if lesson["status"] == "active" else lesson["status"]
    return f"T{lesson['tier']} {state}".strip()


def lesson_table(lessons: Sequence[Json]) -> None:
    reaches = ["" if lesson["everywhere"] else lesson["project"] for lesson in lessons]
    labels = project_labels(reaches)
    rows = (
        (
            short(lesson["id"]),
            standing(lesson),
            _EVERYWHERE if lesson["everywhere"] else labels[reach] or _UNKNOWN,
            lesson["advice"],
        )
        for lesson, reach in zip(lessons, reaches, strict=True)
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
            *(("Or when", condition) for condition in lesson["conditions"][1:]),
            ("Only for", " on ".join(filter(None, (lesson["host"], lesson["machine"])))),
            ("Project", f"all{learned_in}" if lesson["everywhere"] else lesson["project"]),
        ]
    )


def term_fields(terms: Iterable[Json]) -> None:
    fields((f"  {term['value']:+.2f} {term['name']}", term["why"]) for term in terms)


def link_table(links: Iterable[Json]) -> None:
    inward = {"generalizes": "generalized by", "supersedes": "superseded by"}
    names = (
        (
            link["relation"] if link["outgoing"] else inward.get(link["relation"], link["relation"]),
            link["lesson"],
        )
        for link in links
    )
    rows = ((name, short(other["id"]), other["advice"]) for name, other in names)
    table(("Link", "ID", "Advice"), rows, lines=2)
