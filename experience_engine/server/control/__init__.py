"""The routes behind the command line. They are private, and change with it."""

from experience_engine.server.control import (
    agent,
    dashboard,
    exchange,
    explaining,
    extension,
    learning,
    queries,
    reflection,
    review,
    rules,
    skills,
    steering,
)

routes = [
    *queries.routes,
    *steering.routes,
    *explaining.routes,
    *review.routes,
    *rules.routes,
    *learning.routes,
    *reflection.routes,
    *agent.routes,
    *exchange.routes,
    *dashboard.routes,
    *extension.routes,
    *skills.routes,
]
