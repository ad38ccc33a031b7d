"""Operations on skills and cases."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from experience_engine.core.errors import NotFoundError
from experience_engine.engine import Engine
from experience_engine.server.control.operations import operations, project_named
from experience_engine.server.daemon import Daemon
from experience_engine.skills.records import Case, Skill, Standing


def skills(daemon: Daemon, project: str = "") -> object:
    """The validated first, and among them the most proven."""
    project = project and project_named(daemon.engine, project)
    found = [skill for skill in daemon.engine.skills if project in ("", skill.project)]
    found.sort(
        key=lambda skill: (skill.standing is not Standing.VALIDATED, -skill.sessions, skill.name, skill.id)
    )
    return list(map(_of_skill, found))


def skill(daemon: Daemon, id: str) -> object:
    """Takes a case's id too, because offers and searches give both kinds."""
    found = _find(daemon.engine, id)
    if isinstance(found, Case):
        return _of_case(found)
    members = filter(None, map(daemon.engine.cases.get, found.cases))
    return _of_skill(found) | {"drawn_from": list(map(_of_case, members))}


def forget_skill(daemon: Daemon, id: str) -> object:
    def forget(engine: Engine) -> Skill:
        engine.casebook.forget(found := engine.skills.find(id, "skill"))
        return found

    return _of_skill(daemon.write(forget))


def _find(engine: Engine, id: str) -> Skill | Case:
    for noun, record_set in (("skill", engine.skills), ("case", engine.cases)):
        if any(record.id.startswith(id.strip().lower() or " ") for record in record_set):
            return record_set.find(id, noun)
    raise NotFoundError(f"No skill or case has the id {id!r}. `experience skills list` shows the skills.")


def _of_skill(skill: Skill) -> dict[str, Any]:
    shown = {
        name: value for name, value in asdict(skill).items() if name not in ("actions", "cues", "lessons")
    }
    return {"kind": "skill", **shown, "content": skill.content}


def _of_case(case: Case) -> dict[str, Any]:
    names = ("id", "project", "session", "at", "intent", "approach", "insight", "quality", "evidence")
    return {"kind": "case"} | {name: getattr(case, name) for name in names}


routes = operations(skills, skill, forget_skill)
