"""The extension's routes. All are POSTs, so that no draft is ever part of an address."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project
from experience_engine.core.lessons import Status
from experience_engine.core.proposals import Proposer
from experience_engine.engine import Engine
from experience_engine.learning import notes
from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.extension.pairings import Pairing, pairings_of
from experience_engine.server.extension.suggestions import INTRODUCTION, suggest
from experience_engine.server.rest.callers import known_projects

_MAX_BODY = 64 * 1024
_REVOKED = "This browser's pairing was revoked. Run `experience extension` and pair again."


class _Pair(BaseModel):
    code: str
    name: str = Field(max_length=60)


class _Identify(BaseModel):
    id: str
    challenge: str


class _Advice(BaseModel):
    draft: str = Field(max_length=8000)
    project: str = ""


class _Propose(BaseModel):
    text: str
    project: str = ""


def _pair(daemon: Daemon, body: _Pair) -> object:
    pairings = pairings_of(daemon)
    invitation = pairings.redeem(body.code, time.time())
    pairing, token = pairings.add(body.name, time.time())
    return {"id": pairing.id, "token": token, "project": invitation.project}


def _identify(daemon: Daemon, body: _Identify) -> object:
    if not (pairing := pairings_of(daemon).with_id(body.id)):
        raise HTTPException(401, _REVOKED)
    return {"proof": pairing.proof(daemon.port, body.challenge)}


def _unpair(daemon: Daemon, request: Request) -> object:
    pairings_of(daemon).revoke(_require_pairing(request).id)
    return {}


def _status(daemon: Daemon) -> object:
    projects = [{"id": id, "name": name} for id, name in _project_names(daemon.engine).items()]
    return {"projects": projects, "paused": daemon.is_paused}


def _advice(daemon: Daemon, body: _Advice) -> object:
    names = _project_names(daemon.engine)
    project = body.project if body.project in names else ""
    items = [] if daemon.is_paused else suggest(daemon.engine, body.draft, project, time.time())
    return {"project": names.get(project, ""), "introduction": INTRODUCTION, "items": items}


def _propose(daemon: Daemon, body: _Propose) -> object:
    """Files text for review. It may be a model's or a page's words, so it never takes effect by itself."""
    if body.project and body.project not in _project_names(daemon.engine):
        raise ExperienceError("That project is no longer known. Choose another in the extension's popup.")
    proposal = replace(
        notes.note(body.text, body.project, proposer=Proposer.UNTRUSTED),
        doubt="it was saved from a web chat",
        needs_review=True,
    )
    result = daemon.write(lambda engine: engine.learner.propose(proposal, time.time()))
    if result.lesson is None:
        raise ExperienceError(f"It was not saved: {result.decision.reason}.")
    if result.lesson.status is not Status.PROPOSED:
        return {"message": f"This is known already: see `experience show {result.lesson.short_id}`."}
    return {"message": "Saved. Accept or reject it with `experience review`."}


def _project_names(engine: Engine) -> dict[str, str]:
    """The projects that may be chosen, by id. A name is the id's last part, where that is unambiguous."""
    allowed = (id for id in known_projects(engine) if id and engine.settings.allows(Project(id, "")))
    last_parts = {id: id.rpartition("/")[2] for id in allowed}
    uses = Counter(last_parts.values())
    names = {id: name if uses[name] == 1 else id for id, name in last_parts.items()}
    return dict(sorted(names.items(), key=lambda pair: pair[1].lower()))


def _require_pairing(request: Request) -> Pairing:
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    if not (pairing := pairings_of(web.daemon(request)).with_token(token)):
        raise HTTPException(401, _REVOKED)
    return pairing


routes = [
    web.route("/extension/pair", _pair, _Pair, limit=_MAX_BODY),
    web.route("/extension/identify", _identify, _Identify, limit=_MAX_BODY),
    web.route("/extension/unpair", _unpair),
    web.route("/extension/status", _status, guard=_require_pairing),
    web.route("/extension/advice", _advice, _Advice, limit=_MAX_BODY, guard=_require_pairing),
    web.route("/extension/propose", _propose, _Propose, limit=_MAX_BODY, guard=_require_pairing),
]
