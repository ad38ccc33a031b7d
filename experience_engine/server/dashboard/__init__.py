"""The dashboard's pages."""

from starlette.routing import BaseRoute

routes: list[BaseRoute] = []
