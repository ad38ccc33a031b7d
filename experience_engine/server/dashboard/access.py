"""Signing in and out, and the headers that keep a page's text from becoming anything else."""

from __future__ import annotations

import time
from dataclasses import dataclass

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from experience_engine.server import web
from experience_engine.server.dashboard.rendering import BASE, html
from experience_engine.server.dashboard.sign_ins import VISIT_SECONDS, Visit, sign_ins_of

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True, slots=True)
class StrictHeaders:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Only static files have a tag. The pages of an encrypted store must not lie in a disk cache.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        await self.app(scope, receive, sending)


def visit_of(request: Request) -> Visit | None:
    return sign_ins_of(web.daemon(request)).visit(request.cookies.get(_cookie_name(request), ""), time.time())


def require_key(request: Request) -> Visit:
    if not (visit := _visit_with_key(request)):
        raise HTTPException(401, "You are signed out. Run `experience dashboard` to sign in again.")
    return visit


def _visit_with_key(request: Request) -> Visit | None:
    visit = visit_of(request)
    return visit if visit and visit.has_key(request.headers.get("x-dashboard-key", "")) else None


async def signed_out(request: Request, status: int = 401) -> Response:
    return await run_in_threadpool(html, "sign-in.html", {}, status)


class _Ticket(BaseModel):
    ticket: str


async def _sign_in(request: Request) -> Response:
    if request.method != "POST":
        return await signed_out(request, 200)
    ticket = (await web.body(request, _Ticket, 1024)).ticket
    # A used link still leads in for somebody who is signed in already.
    visit = sign_ins_of(web.daemon(request)).exchange(ticket, time.time()) or _visit_with_key(request)
    if not visit:
        raise HTTPException(401, "That link has been used, or has expired.")
    response = web.reply({"key": visit.key})
    response.set_cookie(
        _cookie_name(request), visit.cookie, int(VISIT_SECONDS), path=BASE, httponly=True, samesite="strict"
    )
    return response


async def _sign_out(request: Request) -> Response:
    sign_ins_of(web.daemon(request)).end(require_key(request).cookie)
    response = web.reply({"go": f"{BASE}/sign-in"})
    response.delete_cookie(_cookie_name(request), BASE)
    return response


def _cookie_name(request: Request) -> str:
    """Names the cookie by port, or the demo's daemon and another user's would sign each other out."""
    return f"experience-{web.daemon(request).port}"


routes = [
    Route("/sign-in", _sign_in, methods=["GET", "POST"]),
    Route("/sign-out", _sign_out, methods=["POST"]),
]
