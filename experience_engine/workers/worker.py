"""The worker's program: reads and prepares the transcripts that it is sent, in order. It writes no file."""

from __future__ import annotations

import gc
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from experience_engine.hosts import open_transcript
from experience_engine.workers.messages import Failed, Finished, Task, encode
from experience_engine.workers.preparing import PreparedBatch, prepare_batch

_MOST_UNSENT = 16
"""How many messages a worker may be ahead of the daemon. A batch is made from a few megabytes at most."""


def answers_to(task: Task) -> Iterator[PreparedBatch | Finished | Failed]:
    try:
        if reader := open_transcript(task.path, task.offset):
            yield from map(prepare_batch, reader.read())
            yield Finished(host=reader.host, offset=reader.offset, skipped=reader.skipped)
            return
    except Exception:
        pass
    yield Failed()


def main(connection: Connection) -> None:
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    unsent: queue.Queue[bytes] = queue.Queue(_MOST_UNSENT)
    threading.Thread(target=_receive, args=(connection, tasks), daemon=True).start()
    threading.Thread(target=_send, args=(connection, unsent), daemon=True).start()
    gc.freeze()
    gc.set_threshold(50_000)  # it makes many objects and next to no cycles
    while True:
        for answer in answers_to(tasks.get()):
            unsent.put(encode(answer))


def _receive(connection: Connection, tasks: queue.SimpleQueue[Task]) -> None:
    """Ends the process when the socket closes, which it does however the daemon ends."""
    with suppress(EOFError, OSError):
        while True:
            tasks.put(connection.recv())
    os._exit(0)


def _send(connection: Connection, unsent: queue.Queue[bytes]) -> None:
    with suppress(OSError):
        while True:
            connection.send_bytes(unsent.get())


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
