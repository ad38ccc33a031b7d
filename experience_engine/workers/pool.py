"""Runs workers for one backlog, and hands over their results in the order of the backlog."""

from __future__ import annotations

import logging
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from bisect import bisect
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from multiprocessing.connection import Connection
from pathlib import Path

from experience_engine.workers.messages import Failed, Finished, Task
from experience_engine.workers.preparing import PreparedBatch

SMALLEST_BACKLOG = 4 * 2**20
"""In bytes. The daemon reads less than this in about the time that it would lose by starting a worker."""
PATIENCE = 3.0
"""By how many seconds the daemon's waiting may exceed its working before it goes on without the workers."""
_READ_MEANWHILE = 2**20
"""The bytes at the start of a backlog that the daemon reads itself, while the workers start."""
_MOST_WORKERS = 2
"""Preparing is about half of the work, so the daemon could not keep up with more."""
_TASKS_AHEAD = 8
_POLL_SECONDS = 0.1
_STALL_SECONDS = 10
_LOWEST_PRIORITY = 19

log = logging.getLogger(__name__)


class NoResultError(Exception):
    """No worker will deliver the rest of this transcript, so the caller must read it."""


class Pool:
    """Starts no process for a small backlog. One thread uses it, and closes it when the backlog is read."""

    def __init__(self, tasks: Sequence[Task], stopping: threading.Event) -> None:
        self._stopping = stopping
        first = bisect(list(accumulate(task.size for task in tasks)), _READ_MEANWHILE)
        self._left_to_caller = {task.path for task in tasks[:first]}
        self._unassigned = deque(task for task in tasks if task.path not in self._left_to_caller)
        self._assigned: deque[tuple[Task, _Worker]] = deque()
        """The tasks whose results are still to be taken, in order."""
        self._workers: list[_Worker] = []
        self._patience = PATIENCE
        self._waited_until = time.monotonic()
        if sum(task.size for task in tasks) >= SMALLEST_BACKLOG:
            try:
                for _ in range(min(len(self._unassigned), _spare_cores(), _MOST_WORKERS)):
                    self._workers.append(_Worker())
                self._assign()
            except OSError:  # the system is out of processes or memory
                self.close()

    def results(self, path: Path) -> Iterator[PreparedBatch | Finished]:
        """Yields a transcript's batches and then its end. Drops those of the ones that were passed over."""
        try:
            while self._assigned and path not in self._left_to_caller:
                task, worker = self._assigned[0]
                answer = self._receive(worker)
                if not isinstance(answer, PreparedBatch):
                    self._assigned.popleft()
                    self._assign()
                if task.path != path:
                    continue
                if isinstance(answer, Failed):
                    break
                yield answer
                if isinstance(answer, Finished):
                    return
        except Exception as error:  # a worker has died or stalled, or runs newer code after an upgrade
            log.info("The backlog is read without workers from here on (%s).", type(error).__name__)
            self.close()
        raise NoResultError

    def close(self) -> None:
        self._assigned.clear()
        while self._workers:
            self._workers.pop().end()

    def _assign(self) -> None:
        while self._workers and self._unassigned and len(self._assigned) < _TASKS_AHEAD * len(self._workers):
            task, worker = self._unassigned.popleft(), min(self._workers, key=self._load_of)
            worker.connection.send(task)
            self._assigned.append((task, worker))

    def _load_of(self, worker: _Worker) -> int:
        return sum(task.size for task, assignee in self._assigned if assignee is worker)

    def _receive(self, worker: _Worker) -> PreparedBatch | Finished | Failed:
        """Gives up on a worker that hangs, or that gets too little of a busy machine to be of help."""
        began = time.monotonic()
        deadline = began + min(self._patience + began - self._waited_until, PATIENCE)
        while not worker.connection.poll(_POLL_SECONDS):
            if self._stopping.is_set() or time.monotonic() > deadline:
                raise TimeoutError
        answer: PreparedBatch | Finished | Failed = worker.connection.recv()
        self._waited_until = time.monotonic()
        self._patience = deadline - self._waited_until
        return answer


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        # A worker may also hang halfway through a message.
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", _STALL_SECONDS, 0))
        self.connection = Connection(ours.detach())
        with theirs:
            # The flags keep a project's folder and PYTHONPATH from supplying our modules.
            self.process = subprocess.Popen(
                [sys.executable, "-E", "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, _LOWEST_PRIORITY)

    def end(self) -> None:
        self.connection.close()
        self.process.kill()
        # On a busy machine a process of low priority is slow even to exit.
        threading.Thread(target=self.process.wait, name="worker's exit", daemon=True).start()


def _spare_cores() -> int:
    """Counts the cores beside the one on which the daemon learns."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0)) - 1
    return (os.cpu_count() or 1) - 1
