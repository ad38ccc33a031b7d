"""The daemon as a process: its lock, sockets, log and threads."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from logging.handlers import RotatingFileHandler

import uvicorn

from experience_engine.environment.home import Home
from experience_engine.ipc.launcher import write_launcher
from experience_engine.server.app import make_app
from experience_engine.server.background import Background
from experience_engine.server.daemon import Daemon
from experience_engine.settings import load_settings

_LOG_BYTES = 2**20
_SWITCH_SECONDS = 0.0002
"""How long a hook waits, each time that it needs the interpreter, for a thread that is learning."""
_COLLECT_AFTER = (5000, 10, 100)
"""A full collection stops every hook, and learning makes many objects but few cycles."""


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """Sleeps until a signal comes, where uvicorn's own wakes ten times a second."""
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await stop.wait()


def serve(home: Home, *, needs_token: bool, detached: bool, ready: Callable[[Daemon], None]) -> None:
    """Runs until it is signalled. The caller holds the daemon's lock."""
    daemon = Daemon(home, load_settings(home.config_file))
    _log_to(home)
    daemon.token = home.token()
    with daemon.reporting_faults("launcher"):
        write_launcher(home)
    with daemon.reporting_faults("store"):
        daemon.open()
    config = uvicorn.Config(
        make_app(daemon, needs_token),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    config.load()
    sockets = [_tcp(daemon), _unix(home)]
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(*_COLLECT_AFTER)
    worker = threading.Thread(target=Background(daemon, replaceable=detached).run, name="background")
    worker.start()
    try:
        signal.signal(signal.SIGTERM, lambda *_: None)  # uvicorn raises it again once it has stopped
        ready(daemon)
        _Server(config).run(sockets)
    finally:
        home.socket.unlink(missing_ok=True)
        daemon.stopping.set()
        daemon.wake.set()
        worker.join()
        daemon.close()


def _unix(home: Home) -> socket.socket:
    home.socket.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(os.fspath(home.socket))
    listener.listen(1024)
    return listener


def _tcp(daemon: Daemon) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", daemon.settings.port))
    except OSError as error:
        listener = socket.create_server(("127.0.0.1", 0))
        daemon.troubles["port"] = (
            f"Port {daemon.settings.port} cannot be used ({os.strerror(error.errno or 0)}), "
            f"so the REST API is on {listener.getsockname()[1]}. Hooks are not affected. "
            "Set EXP_SERVER_PORT to choose another."
        )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each kept-alive request waits 40 ms
    daemon.port = listener.getsockname()[1]
    return listener


def _log_to(home: Home) -> None:
    """Logs only our own messages: those of libraries may quote what they were given."""
    handler = RotatingFileHandler(home.log_file, maxBytes=_LOG_BYTES, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    handler.addFilter(logging.Filter("experience_engine"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.raiseExceptions = False  # a full disk
