"""The process that holds the built-in model.

It first sends why the model did not load, or an empty text. Then it answers each list of texts with vectors.
"""

from __future__ import annotations

import os
import sys
import threading
from multiprocessing.connection import Connection

from experience_engine.core.redact import redact
from experience_engine.core.words import shorten


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _serve(descriptor: int, folder: str) -> None:
    os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    parent = Connection(descriptor)
    try:
        # Imported here, so that a runtime which cannot load is reported like any other cause.
        from experience_engine.providers.builtin_model import Model

        model = Model(folder)
    except Exception as error:  # the hub, the disk and the runtime each have their own kinds
        parent.send(shorten(redact(f"{type(error).__name__}: {error}"), 200))
        return
    parent.send("")
    while True:
        parent.send([model.embed(text) for text in parent.recv()])


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2])
