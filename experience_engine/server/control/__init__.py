"""The routes behind the command line. They are private, and change with it."""

from experience_engine.server.control import (
    dashboard,
    exchange,
    explaining,
    learning,
    queries,
    skills,
    steering,
)

routes = [
    *queries.routes,
    *steering.routes,
    *explaining.routes,
    *learning.routes,
    *exchange.routes,
    *dashboard.routes,
    *skills.routes,
]
