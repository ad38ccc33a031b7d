"""The pages of cases, and of the skills that are drawn from them."""

from __future__ import annotations

from experience_engine.server.dashboard.pages import Context, Look, page
from experience_engine.skills.records import Standing


def _cases(look: Look) -> Context:
    cases, project = list(look.engine.cases), look.asked("project")
    found = look.matching(
        [it for it in cases if project in ("", it.project)], lambda it: f"{it.intent} {it.insight}"
    )
    return {
        "found": look.paged(sorted(found, key=lambda it: (-it.at, it.id))),
        "projects": sorted({it.project for it in cases} - {""}),
    }


def _case(look: Look) -> Context:
    case = look.engine.cases.get(look.id) or look.engine.cases.find(look.id, "case")
    return {"case": case, "skills": [it for it in look.engine.skills if case.id in it.cases]}


def _skills(look: Look) -> Context:
    skills, project = list(look.engine.skills), look.asked("project")
    chosen = [it for it in skills if project in ("", it.project)]
    found = look.matching(chosen, lambda it: " ".join((it.name, it.description, *it.steps)))
    order = (Standing.VALIDATED, Standing.CANDIDATE, Standing.RETIRED)
    return {
        "found": look.paged(sorted(found, key=lambda it: (order.index(it.standing), -it.sessions, it.id))),
        "projects": sorted({it.project for it in skills} - {""}),
    }


def _skill(look: Look) -> Context:
    skill = look.engine.skills.get(look.id) or look.engine.skills.find(look.id, "skill")
    cases = sorted(filter(None, map(look.engine.cases.get, skill.cases)), key=lambda it: -it.at)
    return {"skill": skill, "found": look.paged(cases)}


routes = [
    page("/cases", "cases.html", _cases),
    page("/cases/{id}", "case.html", _case),
    page("/skills", "skills.html", _skills),
    page("/skills/{id}", "skill.html", _skill),
]
