"""The page that shows what an agent would be told about a call, as `experience check` does."""

from __future__ import annotations

import os
import time
from typing import Literal

from pydantic import Field

from experience_engine.advice import wording
from experience_engine.advice.explaining import step_notes
from experience_engine.core.calls import ParsedCall
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Call, CallKind, Change
from experience_engine.core.triggers import STEPS
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard.pages import Context, Form, PageRequest, Reply, action, fragment, page
from experience_engine.server.dashboard.projects import project_from

_NO_FOLDER = "/no/known/folder"


class _Trial(Form):
    project: str = ""
    kind: Literal["command", "edit", "read"]
    command: str = Field("", max_length=20_000)
    path: str = Field("", max_length=1000)
    text: str = Field("", max_length=200_000)
    prompt: str = Field("", max_length=2000)


def _page(request: PageRequest) -> Context:
    latest = max(request.engine.tallies, key=lambda tally: (tally.day, tally.calls), default=None)
    return {"chosen_project": request.project() or (latest.project if latest else "")}


def _try(daemon: Daemon, form: _Trial) -> Reply:
    engine, now = daemon.engine, time.time()
    project = project_from(engine, form.project)
    typed_folder = form.project.strip() if os.path.isabs(form.project.strip()) else ""
    root = engine.checkouts.root_of(project) or typed_folder or _NO_FOLDER
    parsed = ParsedCall(_call(form, root, now), root, form.prompt)
    matches = engine.matcher.before(parsed, project, now)
    context = {
        "told": [(match, wording.spoken(match, project)) for match in matches],
        "steps": step_notes(engine.lessons.under([STEPS], project), parsed),
        "root": "" if root == _NO_FOLDER else root,
    }
    return fragment(daemon, "trial.html", context)


def _call(form: _Trial, root: str, now: float) -> Call:
    if form.kind == "command":
        if not form.command.strip():
            raise ExperienceError("Type a command first.")
        return Call("", now, CallKind.SHELL, "Bash", root, form.command)
    if not form.path.strip():
        raise ExperienceError("Name the file first.")
    path = os.path.join(root, os.path.expanduser(form.path.strip()))
    if form.kind == "read":
        return Call("", now, CallKind.READ, "Read", root, paths=(path,))
    return Call("", now, CallKind.EDIT, "Edit", root, changes=(Change(path, "", form.text),))


routes = [page("/try", "try.html", _page), action("try", _Trial, _try)]
