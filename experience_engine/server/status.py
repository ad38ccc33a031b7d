"""What the daemon is doing, and what is wrong with it."""

from __future__ import annotations

import os
import time
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from experience_engine import __version__
from experience_engine.server import web
from experience_engine.server.daemon import Daemon


def status_of(daemon: Daemon) -> dict[str, Any]:
    troubles = daemon.troubles | {"watcher": daemon.watcher.trouble}
    status = {
        "version": __version__,
        "pid": os.getpid(),
        "user": daemon.home.user,
        "uptime": round(time.time() - daemon.started_at, 1),
        "port": daemon.port,
        "paused": daemon.is_paused,
        "agents": daemon.settings.agents,
        "last_hook": daemon.last_hook,
        "log": str(daemon.home.log_file),
        "open": daemon.is_open,
        "unsaved": daemon.has_unsaved_request,
    }
    if daemon.is_open:
        engine, (done, found) = daemon.engine, daemon.backlog
        troubles["embedder"] = engine.finder.trouble
        status |= {
            "store": engine.store.database.name,
            "encrypted": engine.store.encrypted,
            "lessons": len(engine.lessons),
            "backlog": {"done": done, "found": found},
            "skipped_lines": daemon.follower.skipped,
            "last_evolution": engine.evolver.last_run,
        }
    return status | {"troubles": {part: trouble for part, trouble in troubles.items() if trouble}}


async def status(request: Request) -> Response:
    return web.reply(status_of(web.daemon(request)))


routes = [Route("/daemon/status", status)]
