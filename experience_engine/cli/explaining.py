"""Prints a lesson with what it will do, and how often it would have done it."""

from __future__ import annotations

from experience_engine.cli.lessons import TIERS, Json, day, short
from experience_engine.cli.terminal import fields, say
from experience_engine.ipc.connection import Connection

_MOST_SAMPLES = 3
_NO_TRIGGER = "a session starts, a prompt is about it, or a call has one of its rare words"


def explained(lesson: Json) -> Json:
    """Adds the lesson's effect, preview and warnings to what the daemon gave of it."""
    explanation: Json = Connection().call("explain", id=lesson["id"])
    return explanation | lesson


def print_explained(lesson: Json) -> None:
    state = "pinned" if lesson["pinned"] else lesson["status"]
    learned_in = f", learned in {lesson['project']}" if lesson["project"] else ""
    first, *others = lesson["conditions"] or [_NO_TRIGGER]
    tried = lesson["preview"] or {"text": "", "samples": []}
    fields(
        [
            ("Lesson", f"{short(lesson['id'])}, {TIERS[lesson['tier']]}, {state}"),
            ("Advice", lesson["advice"]),
            ("When", first),
            *(("Or when", condition) for condition in others),
            ("Then", lesson["effect"]),
            ("Project", f"all{learned_in}" if lesson["everywhere"] else lesson["project"]),
            ("From", lesson["file"]),
            *(("Replaces", f"{short(old['id'])}: {old['advice']}") for old in lesson["replaces"]),
            ("History", tried["text"]),
            *((f"  {day(sample['at'])}", sample["text"]) for sample in tried["samples"][:_MOST_SAMPLES]),
        ]
    )
    for warning in lesson["warnings"]:
        say(f"Warning: {warning}", "yellow")
