"""The REST API."""

from starlette.routing import BaseRoute

routes: list[BaseRoute] = []
