"""What the browser extension may ask. Its token opens these routes and no others."""

from experience_engine.server.extension.endpoints import routes

__all__ = ["routes"]
