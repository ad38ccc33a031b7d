"""The daemon's work with models, on threads of its own: the brain's jobs, and embedding anew."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from experience_engine.brainwork.jobs import pause_after
from experience_engine.providers import Brain, ProviderError, make_brain
from experience_engine.server.daemon import Daemon

_IDLE = 2.0


class _Stopping(BaseException):
    """Ends a thread whose answer came after the store was closed. Its job is still in the queue."""


def start_thinking(daemon: Daemon) -> None:
    """Nobody joins these threads, so a slow model does not keep the daemon from stopping."""
    threading.Thread(target=_embed_anew, args=[daemon], name="renewal", daemon=True).start()
    if brain := make_brain(daemon.settings):
        threading.Thread(target=_think, args=[daemon, brain], name="brain", daemon=True).start()


def _think(daemon: Daemon, brain: Brain) -> None:
    @contextmanager
    def writing() -> Iterator[float]:
        with daemon.lock:
            if daemon.stopping.is_set():
                raise _Stopping
            yield time.time()
            daemon.save()

    busy = False
    with suppress(_Stopping):
        while not daemon.stopping.wait(0 if busy else _IDLE):
            busy, (done, found) = False, daemon.backlog
            if not daemon.is_open or daemon.is_paused or done < found:
                continue
            try:
                if busy := daemon.engine.agenda.work(brain, writing, time.time()):
                    daemon.troubles.pop("brain", None)
            except Exception:
                with daemon.reporting_faults("brain"):  # the trouble stands while the brain is left to rest
                    raise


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
