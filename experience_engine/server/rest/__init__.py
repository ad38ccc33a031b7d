"""The REST API, in the shapes that clients of the Node Experience Engine expect."""

from experience_engine.server import web
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest import advising, learning, monitoring, queries, sharing
from experience_engine.server.rest.endpoints import PREFIXES

ENDPOINTS = [
    endpoint for part in (monitoring, advising, learning, queries, sharing) for endpoint in part.endpoints
]


def _description(daemon: Daemon) -> object:
    from experience_engine.server.rest.openapi import describe  # slow to import, and seldom asked for

    return describe(ENDPOINTS)


routes = [
    *(route for endpoint in ENDPOINTS for route in endpoint.routes()),
    *(web.route(f"{prefix}/openapi.json", _description, method="GET") for prefix in PREFIXES),
]
