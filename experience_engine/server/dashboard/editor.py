"""The form that adds or edits a rule, and the preview of what its triggers would have done."""

from __future__ import annotations

import time

from pydantic import Field

from experience_engine import steering
from experience_engine.advice.cautions import cautions
from experience_engine.advice.preview import files_edited, preview
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.lessons import Lesson, Status
from experience_engine.core.proposals import MAX_ADVICE, MAX_TRIGGERS
from experience_engine.core.triggers import Trigger
from experience_engine.engine import Engine
from experience_engine.learning.plain_words import triggers_in
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard import trigger_form
from experience_engine.server.dashboard.buttons import what_happens
from experience_engine.server.dashboard.pages import Context, Form, LessonForm, Reply, action, fragment
from experience_engine.server.dashboard.projects import project_from
from experience_engine.server.dashboard.rendering import BASE


class _Opening(Form):
    id: str = ""
    """Empty for a new rule."""
    project: str = ""


class _Draft(_Opening):
    version: str = ""
    advice: str = Field("", max_length=MAX_ADVICE)
    triggers: list[dict[str, str]] = Field([], max_length=3 * MAX_TRIGGERS)


def _open(daemon: Daemon, form: _Opening) -> Reply:
    lesson = steering.find(daemon.engine, form.id) if form.id else None
    context = {
        "lesson": lesson,
        "version": steering.version_of(lesson) if lesson else "",
        "chosen_project": form.project,
        "triggers": list(map(trigger_form.values_of, lesson.triggers)) if lesson else [],
        "kinds": trigger_form.KINDS,
        "defaults": trigger_form.DEFAULTS,
    }
    return fragment(daemon, "editor.html", context)


def _preview_draft(daemon: Daemon, form: _Draft) -> Reply:
    """Shows what saving would give. A form that is half filled in is no failure, so it gets a hint."""
    engine = daemon.engine
    try:
        if form.id:
            lesson = steering.find(engine, form.id)
            project = "" if lesson.everywhere else lesson.project
            triggers = steering.triggers_after_edit(engine, lesson, form.advice, _given(form, lesson))
        else:
            project = project_from(engine, form.project)
            given = steering.within_project(engine, project, _given(form, None) or ())
            triggers = given or triggers_in(form.advice, engine.history.commands(project))
    except ExperienceError as error:
        return fragment(daemon, "draft.html", {"hint": str(error)})
    if not triggers and not form.advice.strip():
        return fragment(daemon, "draft.html", {"hint": "Write the rule, and see here when it would speak."})
    return fragment(daemon, "draft.html", {"hint": ""} | _tried(engine, triggers, project))


def _preview_lesson(daemon: Daemon, form: LessonForm) -> Reply:
    lesson = steering.find(daemon.engine, form.id)
    project = "" if lesson.everywhere else lesson.project
    return fragment(daemon, "past.html", _tried(daemon.engine, lesson.triggers, project))


def _save(daemon: Daemon, form: _Draft) -> Reply:
    return _edit(daemon, form) if form.id else _add(daemon, form)


def _add(daemon: Daemon, form: _Draft) -> Reply:
    project, triggers = project_from(daemon.engine, form.project), _given(form, None)
    if project and not daemon.settings.allows(Project(project, daemon.engine.checkouts.root_of(project))):
        raise ExperienceError(f"{project} is left out by `exclude` or `team_projects`.")
    rule = daemon.write(lambda engine: steering.remember(engine, form.advice, project, triggers, time.time()))
    return {"message": f"The rule is added. {what_happens(rule, daemon)}", "go": f"{BASE}/lessons/{rule.id}"}


def _edit(daemon: Daemon, form: _Draft) -> Reply:
    def edit(engine: Engine) -> tuple[Lesson, Lesson]:
        old = steering.find(engine, form.id, form.version)
        return old, steering.edit(engine, old.id, form.advice, _given(form, old), time.time())

    old, lesson = daemon.write(edit)
    done = "Saved and accepted." if old.status is Status.PROPOSED else "Saved."
    return {"message": f"{done} {what_happens(lesson, daemon)}", "version": steering.version_of(lesson)}


def _given(form: _Draft, lesson: Lesson | None) -> tuple[Trigger, ...] | None:
    """Reads the form's triggers. None if they are the lesson's own, untouched, which may follow its words."""
    own = lesson.triggers if lesson else ()
    shown = list(map(trigger_form.values_of, own))
    # An untouched trigger is kept as it is, so that nothing depends on reading back what the form showed.
    triggers = tuple(
        own[shown.index(values)] if values in shown else trigger_form.trigger_from(values)
        for values in form.triggers
    )
    return None if triggers == own else triggers


def _tried(engine: Engine, triggers: tuple[Trigger, ...], project: str) -> Context:
    if not triggers:
        return {"triggers": (), "tried": None, "cautions": []}
    tried = preview(triggers, engine.history, project)
    warnings = cautions(triggers, tried, files_edited(engine.history, project))
    return {"triggers": triggers, "tried": tried, "cautions": warnings}


routes = [
    action("editor", _Opening, _open),
    action("draft", _Draft, _preview_draft),
    action("past", LessonForm, _preview_lesson),
    action("save", _Draft, _save),
]
