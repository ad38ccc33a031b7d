"""The routes behind the command line. They are private, and change with it."""

from experience_engine.server.control import dashboard, exchange, learning, looking, skills, steering

routes = [
    *looking.routes,
    *steering.routes,
    *learning.routes,
    *exchange.routes,
    *dashboard.routes,
    *skills.routes,
]
