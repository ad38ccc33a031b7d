"""The way into the dashboard, for whoever owns the daemon."""

from __future__ import annotations

import time

from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon
from experience_engine.server.dashboard.sign_ins import sign_ins_of


def dashboard(daemon: Daemon) -> dict[str, str]:
    """The ticket is in the fragment, which a browser sends to no server."""
    ticket = sign_ins_of(daemon).ticket(time.time())
    return {"url": f"http://127.0.0.1:{daemon.port}/dashboard/sign-in#{ticket}"}


routes = operations(dashboard)
