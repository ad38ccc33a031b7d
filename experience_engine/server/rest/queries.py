"""Endpoints that find lessons, and change nothing."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from experience_engine import steering, views
from experience_engine.advice.graph import links
from experience_engine.core.errors import NotFoundError
from experience_engine.core.lessons import Relation, Status, Verdict
from experience_engine.exchange.node import COLLECTIONS
from experience_engine.exchange.principles import timestamp
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.endpoints import Body, Endpoint, Name, Optional, Reply

_MOST_RESULTS = 20
_MOST_CANDIDATES = 200


class Search(Body):
    query: Name
    limit: int = Field(default=5, ge=1, description=f"More than {_MOST_RESULTS} counts as {_MOST_RESULTS}.")
    collection: Optional = ""


class Point(Reply):
    id: str
    score: float
    text: str
    collection: str


class Found(Reply):
    points: list[Point]


class OfLesson(Body):
    id: Name


class Edge(Reply):
    type: Relation
    target: str
    weight: float
    direction: Literal["outgoing", "incoming"]
    created_at: str


class Graph(Reply):
    id: str
    count: int
    edges: list[Edge]


class OfTopic(Body):
    topic: Name


class Moment(Reply):
    id: str
    trigger: str
    solution: str
    tier: int
    confirmed_at: list[str]
    created_at: str
    superseded: bool
    score: float


class Timeline(Reply):
    topic: str
    count: int
    timeline: list[Moment]


def search(daemon: Daemon, ask: Search) -> Found:
    """The active lessons that are nearest in words and meaning, of every tier or of one collection."""
    engine = daemon.engine
    points = [
        Point(id=lesson.id, score=hit.score, text=lesson.advice, collection=COLLECTIONS[lesson.tier])
        for hit in engine.finder.search(ask.query, _MOST_CANDIDATES, only="lessons")
        if (lesson := engine.lessons.get(hit.id)) and lesson.status is Status.ACTIVE
        if ask.collection in ("", COLLECTIONS[lesson.tier])
    ]
    return Found(points=points[: min(ask.limit, _MOST_RESULTS)])


def graph(daemon: Daemon, ask: OfLesson) -> Graph:
    """A lesson's edges. `generalizes` runs from a lesson to its principle. An unknown id has none."""
    try:
        found = links(steering.find(daemon.engine, ask.id), daemon.engine.lessons)
    except NotFoundError:
        found = []
    edges = [
        Edge(
            type=it.relation,
            target=it.other.id,
            weight=1.0,
            direction="outgoing" if it.outgoing != (it.relation is Relation.GENERALIZES) else "incoming",
            created_at=timestamp(it.at),
        )
        for it in found
    ]
    return Graph(id=ask.id, count=len(edges), edges=edges)


def timeline(daemon: Daemon, ask: OfTopic) -> Timeline:
    """How what is known about a topic has changed, the latest first."""
    engine = daemon.engine
    scores = {it.id: it.score for it in engine.finder.search(ask.topic, _MOST_RESULTS, only="lessons")}
    moments = [
        Moment(
            id=it.id,
            trigger=it.question,
            solution=it.advice,
            tier=it.tier,
            confirmed_at=list(map(timestamp, it.times(Verdict.CONFIRMED))),
            created_at=timestamp(it.created_at),
            superseded=it.status is Status.SUPERSEDED,
            score=scores.get(it.id, 0.0),
        )
        for it in views.timeline(engine, ask.topic, _MOST_RESULTS)
    ]
    return Timeline(topic=ask.topic, count=len(moments), timeline=moments)


endpoints = [
    Endpoint("POST", "/api/search", search),
    Endpoint("GET", "/api/graph", graph),
    Endpoint("GET", "/api/timeline", timeline),
]
