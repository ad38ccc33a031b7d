"""Operations that explain a lesson, or what a call would draw."""

from __future__ import annotations

import time
from dataclasses import asdict

from experience_engine import steering, views
from experience_engine.advice.cautions import cautions
from experience_engine.advice.explaining import effect, step_notes
from experience_engine.advice.preview import files_edited, preview
from experience_engine.core.calls import ParsedCall
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Call, CallKind, Change, Session
from experience_engine.core.lessons import Relation, Status
from experience_engine.core.triggers import STEPS
from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon


def explain(daemon: Daemon, id: str) -> object:
    """Says what a lesson does, and how often it would have fired in the recorded history."""
    engine = daemon.engine
    lesson = steering.find(engine, id)
    project = "" if lesson.everywhere else lesson.project
    tried = preview(lesson.triggers, engine.history, project)
    return {
        "triggers": [asdict(trigger) for trigger in lesson.triggers],
        "conditions": [trigger.describe() for trigger in lesson.triggers],
        "effect": effect(lesson, engine.settings, engine.moves),
        "file": lesson.file,
        "replaces": [
            {"id": old.id, "advice": old.advice}
            for old in map(engine.lessons.get, lesson.targets(Relation.SUPERSEDES))
            if old and old.status is Status.SUPERSEDED
        ],
        "sources": [asdict(source) for source in lesson.sources],
        "preview": asdict(tried) | {"text": tried.describe()} if lesson.triggers else None,
        "warnings": cautions(lesson.triggers, tried, files_edited(engine.history, project)),
    }


def check(
    daemon: Daemon, folder: str, command: str = "", path: str = "", text: str | None = None, prompt: str = ""
) -> object:
    """Says what a new session would be told. With a path, `text` is what an edit adds; no text is a read."""
    engine, now = daemon.engine, time.time()
    if not (project := engine.project_of(Session("", "", folder))):
        raise ExperienceError(
            "This project is left out by `exclude` or `team_projects`, so it gets no advice."
        )
    if not path:
        call = Call("", now, CallKind.SHELL, "Bash", folder, command)
    elif text is None:
        call = Call("", now, CallKind.READ, "Read", folder, paths=(path,))
    else:
        call = Call("", now, CallKind.EDIT, "Edit", folder, changes=(Change(path, "", text),))
    parsed = ParsedCall(call, project.root, prompt)
    notes = step_notes(engine.lessons.under([STEPS], project.id), parsed)
    return {
        "project": project.id,
        "paused": daemon.is_paused,
        "matches": [
            views.match(match, project.id, now) for match in engine.matcher.before(parsed, project.id, now)
        ],
        "steps": [{"lesson": views.summary(note.lesson, now), "text": note.text} for note in notes],
    }


routes = operations(explain, check)
