"""The routes for cases and skills."""

from starlette.routing import BaseRoute

routes: list[BaseRoute] = []
