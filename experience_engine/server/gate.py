"""Who may come in through the TCP port. Whoever can write a lesson can steer an agent."""

from __future__ import annotations

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from experience_engine.server.web import reply

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
OPEN = ("/health", "/v1/health")
_OWNER_ONLY = ("control", "daemon", "hook")
"""First path segments that `--no-auth` does not open: no old client uses them."""
_NEVER_FOR_PAGES = ("dashboard", "extension")
"""First path segments that `cors_origins` does not open."""
_NO_TOKEN = (
    "A token is needed. Run `experience token`, and send what it prints as `Authorization: Bearer <token>`."
)


@dataclass(frozen=True, slots=True)
class Gate:
    app: ASGIApp
    token: str
    origins: Collection[str]
    needs_token: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_unix_socket(scope):
            scope["owner"] = scope["admitted"] = True
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        scope["owner"] = self._has_token(headers)
        scope["admitted"] = scope["owner"] or not self.needs_token
        await (self._refusal(scope, headers) or self.app)(scope, receive, send)
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(
            token.strip().encode(), self.token.encode()
        )

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A page whose own name was pointed at 127.0.0.1 still sends that name.
        if not _LOOPBACK.fullmatch(host):
            return reply({"error": "This server answers only as 127.0.0.1 or localhost."}, 403)
        if scope["path"] == "/" and "text/html" in headers.get("accept", ""):
            return RedirectResponse("/dashboard/")
        section = scope["path"].lstrip("/").partition("/")[0]
        if _has_own_sign_in(section, origin, host):
            return None
        # A page's images and scripts are fetched with no Origin, but not without Sec-Fetch-Site.
        from_a_page = origin is not None or headers.get("sec-fetch-site", "none") != "none"
        if from_a_page and (origin not in self.origins or section in _NEVER_FOR_PAGES):
            return reply(
                {"error": "Web pages may not call this server, unless listed in `cors_origins`."}, 403
            )
        if scope["owner"] or scope["path"] in OPEN or not (self.needs_token or section in _OWNER_ONLY):
            return None
        return reply({"error": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})


def _has_own_sign_in(section: str, origin: str | None, host: str) -> bool:
    """Whether the dashboard or the browser extension is calling its own routes, which check it themselves."""
    if section == "extension":
        return origin is not None and origin.startswith("chrome-extension://")
    return section == "dashboard" and origin in (None, f"http://{host}")


def _is_unix_socket(scope: Scope) -> bool:
    """Tells the private socket, to which ASGI gives a path and no port. Only its owner can reach it."""
    return scope.get("server") is not None and scope["server"][1] is None
