"""The REST API, in the shapes that clients of the Node Experience Engine expect."""

from experience_engine.server.rest import advising, learning, monitoring, queries, sharing
from experience_engine.server.rest.endpoints import routes_of

ENDPOINTS = [it for part in (monitoring, advising, learning, queries, sharing) for it in part.endpoints]

routes = routes_of(ENDPOINTS)
