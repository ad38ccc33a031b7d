"""The daemon's work with a language model: on a thread of its own, and when `experience reflect` asks."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

from experience_engine.providers import Brain, ProviderError, make_brain
from experience_engine.providers.base import pause_after
from experience_engine.reflection.applying import Outcome
from experience_engine.reflection.provider import CapReachedError, Consultation
from experience_engine.reflection.schedule import is_due, settled
from experience_engine.server.daemon import Daemon

_IDLE = 20.0
_CAP_REACHED = 600.0
_asking: WeakKeyDictionary[Daemon, threading.Lock] = WeakKeyDictionary()


class StoppingError(BaseException):
    """Ends a thread whose answer came after the store was closed. What it asked about still waits."""


def start_reflecting(daemon: Daemon) -> None:
    """Nobody joins the thread, so a slow model does not keep the daemon from stopping."""
    if brain := make_brain(daemon.settings):
        threading.Thread(target=_keep_reflecting, args=[daemon, brain], name="brain", daemon=True).start()


def reflect_once(daemon: Daemon, brain: Brain, project: str, *, only_if_due: bool = False) -> list[Outcome]:
    """Makes a project's next request, if anything waits. One is made at a time, so none is made twice."""

    @contextmanager
    def writing() -> Iterator[float]:
        with daemon.lock:
            if daemon.stopping.is_set():
                raise StoppingError
            yield time.time()
            daemon.save()

    engine = daemon.engine
    with _asking.setdefault(daemon, threading.Lock()):
        with writing() as now:
            waiting = engine.reflector.waiting(project, brain.name)
            waiting = settled(waiting, now) if only_if_due else waiting
            if not waiting or (only_if_due and not is_due(waiting, now)):
                return []
            request = engine.reflector.request(waiting)
        return Consultation(engine.reflector, brain, engine.budget, writing).ask(request)


def is_reading_history(daemon: Daemon) -> bool:
    done, found = daemon.backlog
    return done < found


def _keep_reflecting(daemon: Daemon, brain: Brain) -> None:
    failures, pause = 0, 2.0
    with suppress(StoppingError):
        while not daemon.stopping.wait(pause):
            if not daemon.is_open or daemon.is_paused or is_reading_history(daemon):
                continue
            failures, pause = failures + 1, pause_after(failures + 1)
            with daemon.reporting_faults("brain"):
                pause, failures = _round(daemon, brain), 0


def _round(daemon: Daemon, brain: Brain) -> float:
    """Makes one request for each project that is due. Returns how long to wait before the next round."""
    pause = _IDLE
    for project in daemon.engine.reflector.projects():
        try:
            outcomes = [] if daemon.is_paused else reflect_once(daemon, brain, project, only_if_due=True)
        except CapReachedError:
            return _CAP_REACHED
        if outcomes:
            require_usable(outcomes, brain)
            pause = 0.0
    return pause


def require_usable(outcomes: list[Outcome], brain: Brain) -> None:
    """Raises if the model could not give a usable answer in two tries, so that no more is spent on it."""
    if len(outcomes) > 1 and all(outcome.fault for outcome in outcomes):
        raise ProviderError(
            f"{brain.name} gave no usable answer: {outcomes[-1].fault}. Nothing was changed. "
            "If that goes on, choose a more capable model."
        )
