"""Endpoints that share and import a principle."""

from __future__ import annotations

import time

from experience_engine import steering
from experience_engine.core.errors import NotFoundError
from experience_engine.core.lessons import Status, Tier
from experience_engine.exchange.principles import Shared, receive, share
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.endpoints import Body, Endpoint, Name, Reply


class OfPrinciple(Body):
    principle_id: Name


class Sent(Reply):
    shared: Shared
    success: bool


class Principle(Reply):
    id: str
    principle: str
    status: Status


class Imported(Reply):
    imported: Principle
    success: bool


def share_principle(daemon: Daemon, body: OfPrinciple) -> Sent:
    """Gives a T0 principle with its trigger, and without its project's paths, name or evidence."""
    lesson = steering.find(daemon.engine, body.principle_id)
    if lesson.tier is not Tier.PRINCIPLE:  # the Node engine's clients count on this
        raise NotFoundError(f"{lesson.short_id} is not a principle. `experience share` takes any lesson.")
    shared = share(lesson, daemon.home.user, time.time())
    return Sent(shared=Shared.model_validate(shared), success=True)


def import_principle(daemon: Daemon, body: Shared) -> Imported:
    """Takes a `shared` object. It advises at once, and may refuse after three confirmations here."""
    lesson = daemon.write(lambda engine: receive(body, engine.lessons, engine.learner.verifier, time.time()))
    return Imported(
        imported=Principle(id=lesson.id, principle=lesson.advice, status=lesson.status), success=True
    )


endpoints = [
    Endpoint("POST", "/api/principles/share", share_principle, may_be_missing=True),
    Endpoint("POST", "/api/principles/import", import_principle),
]
