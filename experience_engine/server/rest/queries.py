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
from experience_engine.server.rest.endpoints import Body, Endpoint, Name, Reply, Text

_MOST_RESULTS = 20
_MOST_CANDIDATES = 200


class Search(Body):
    query: Name
    limit: int = Field(default=5, ge=1, description=f"More than {_MOST_RESULTS} counts as {_MOST_RESULTS}.")
    collection: Text = ""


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


def search(daemon: Daemon, body: Search) -> Found:
    """Finds the active lessons that are nearest in words and meaning, of every tier or of one collection."""
    engine = daemon.engine
    points = [
        Point(id=lesson.id, score=hit.score, text=lesson.advice, collection=COLLECTIONS[lesson.tier])
        for hit in engine.finder.search(body.query, _MOST_CANDIDATES, only="lessons")
        if (lesson := engine.lessons.get(hit.id)) and lesson.status is Status.ACTIVE
        if body.collection in ("", COLLECTIONS[lesson.tier])
    ]
    return Found(points=points[: min(body.limit, _MOST_RESULTS)])


def graph(daemon: Daemon, body: OfLesson) -> Graph:
    """Lists a lesson's edges. `generalizes` runs from a lesson to its principle. An unknown id has none."""
    try:
        found = links(steering.find(daemon.engine, body.id), daemon.engine.lessons)
    except NotFoundError:
        found = []
    edges = [
        Edge(
            type=link.relation,
            target=link.other.id,
            weight=1.0,
            direction="outgoing" if link.outgoing != (link.relation is Relation.GENERALIZES) else "incoming",
            created_at=timestamp(link.at),
        )
        for link in found
    ]
    return Graph(id=body.id, count=len(edges), edges=edges)


def timeline(daemon: Daemon, body: OfTopic) -> Timeline:
    """Shows how what is known about a topic has changed, the latest first."""
    engine = daemon.engine
    scores = {hit.id: hit.score for hit in engine.finder.search(body.topic, _MOST_RESULTS, only="lessons")}
    moments = [
        Moment(
            id=lesson.id,
            trigger=lesson.question,
            solution=lesson.advice,
            tier=lesson.tier,
            confirmed_at=list(map(timestamp, lesson.times(Verdict.CONFIRMED))),
            created_at=timestamp(lesson.created_at),
            superseded=lesson.status is Status.SUPERSEDED,
            score=scores.get(lesson.id, 0.0),
        )
        for lesson in views.timeline(engine, body.topic, _MOST_RESULTS)
    ]
    return Timeline(topic=body.topic, count=len(moments), timeline=moments)


endpoints = [
    Endpoint("POST", "/api/search", search),
    Endpoint("GET", "/api/graph", graph),
    Endpoint("GET", "/api/timeline", timeline),
]
