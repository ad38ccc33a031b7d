"""Embeds what is stored anew, on a thread of its own, after the embedder has been changed."""

from __future__ import annotations

import threading
from contextlib import suppress
from itertools import count

from experience_engine.providers.base import ProviderError, pause_after
from experience_engine.server.daemon import Daemon

_IDLE = 2.0


def start_renewal(daemon: Daemon) -> None:
    """Nobody joins the thread, so a slow embedder does not keep the daemon from stopping."""
    threading.Thread(target=_embed_anew, args=[daemon], name="renewal", daemon=True).start()


def _embed_anew(daemon: Daemon) -> None:
    while not daemon.is_open:
        if daemon.stopping.wait(_IDLE):
            return
    for failures in count(1):
        # `status` shows an embedder's failure already.
        with daemon.reporting_faults("renewal"), suppress(ProviderError):
            if daemon.engine.finder.renew():
                return
        if daemon.stopping.wait(pause_after(failures)):
            return
