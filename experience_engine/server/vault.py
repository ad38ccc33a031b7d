"""The routes that encrypt, decrypt and unlock the store."""

from starlette.routing import BaseRoute

routes: list[BaseRoute] = []
