"""The routes behind the command line."""

from starlette.routing import BaseRoute

routes: list[BaseRoute] = []
