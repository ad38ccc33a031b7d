"""The pages of cases, and of the skills that are drawn from them."""

from __future__ import annotations

from experience_engine.server.dashboard.pages import Context, PageRequest, page
from experience_engine.skills.records import Standing

_STANDINGS = (Standing.VALIDATED, Standing.CANDIDATE, Standing.RETIRED)


def _cases(request: PageRequest) -> Context:
    project = request.project()
    chosen = [case for case in request.engine.cases if project in ("", case.project)]
    found = request.matching(chosen, lambda case: f"{case.intent} {case.insight}")
    return {"found": request.paged(sorted(found, key=lambda case: (-case.at, case.id)))}


def _case(request: PageRequest) -> Context:
    case = request.engine.cases.get(request.id) or request.engine.cases.find(request.id, "case")
    return {"case": case, "skills": [skill for skill in request.engine.skills if case.id in skill.cases]}


def _skills(request: PageRequest) -> Context:
    project = request.project()
    chosen = [skill for skill in request.engine.skills if project in ("", skill.project)]
    found = request.matching(chosen, lambda skill: " ".join((skill.name, skill.description, *skill.steps)))
    found.sort(key=lambda skill: (_STANDINGS.index(skill.standing), -skill.sessions, skill.id))
    return {"found": request.paged(found)}


def _skill(request: PageRequest) -> Context:
    skill = request.engine.skills.get(request.id) or request.engine.skills.find(request.id, "skill")
    cases = sorted(filter(None, map(request.engine.cases.get, skill.cases)), key=lambda case: -case.at)
    return {"skill": skill, "found": request.paged(cases)}


routes = [
    page("/cases", "cases.html", _cases),
    page("/cases/{id}", "case.html", _case),
    page("/skills", "skills.html", _skills),
    page("/skills/{id}", "skill.html", _skill),
]
