"""The built-in embedder. Its model runs in a worker process, so it never holds the daemon's GIL or memory."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from experience_engine.providers.base import ProviderError, Vectors, batches, unit_rows
from experience_engine.providers.presets import EMBED_PRESETS

MODEL = EMBED_PRESETS["builtin"].model
_ANSWER_SECONDS = 180.0  # the first answer may include the download


class BuiltinEmbedder:
    def __init__(self, folder: Path, idle_seconds: float = 180, retry_seconds: float = 300) -> None:
        self.name = f"builtin:{MODEL}"
        self._folder = folder
        self._idle_seconds = idle_seconds
        self._retry_seconds = retry_seconds
        self._lock = threading.Lock()
        self._worker: _Worker | None = None
        self._idle: threading.Timer | None = None
        self._failure = ""
        self._retry_at = 0.0

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows: list[Sequence[float]] = []
        for batch in batches(texts):
            with self._lock:  # held for one batch, so that a query can get in between two
                rows += self._embed(batch)
        return unit_rows(rows)

    def close(self) -> None:
        if worker := self._worker:
            worker.process.kill()  # a call in progress would hold the lock until it ended
        self._rest()

    def _embed(self, batch: list[str]) -> list[list[float]]:
        try:
            worker = self._ready_worker()
            worker.connection.send(batch)
            rows: list[list[float]] = worker.answer()
        except (EOFError, OSError):
            self._stop()
            raise ProviderError(
                "The built-in model's process stopped or did not answer. It starts again on the next use; "
                "if this goes on, free some memory or choose another embed_provider."
            ) from None
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(self._idle_seconds, self._rest)
        self._idle.daemon = True
        self._idle.start()
        return rows

    def _ready_worker(self) -> _Worker:
        if self._worker and self._worker.process.poll() is None:
            return self._worker
        self._stop()
        if time.monotonic() < self._retry_at:
            raise ProviderError(self._failure)
        self._worker = _Worker(self._folder)
        try:
            cause = self._worker.answer()
        except TimeoutError:
            cause = "it took too long"
        if cause:
            self._stop()
            self._failure = (
                f"The built-in model could not be downloaded or loaded ({cause}). Check that huggingface.co "
                f"can be reached and that {self._folder} is writable, or choose another embed_provider."
            )
            self._retry_at = time.monotonic() + self._retry_seconds
            raise ProviderError(self._failure)
        return self._worker

    def _rest(self) -> None:
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._worker:
            self._worker.end()
        self._worker = self._idle = None


class _Worker:
    def __init__(self, folder: Path) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            # -P keeps the current folder, which may be anybody's project, off the import path.
            program = [sys.executable, "-P", "-m", f"{__name__}_worker"]
            self.process = subprocess.Popen(
                [*program, str(theirs.fileno()), str(folder)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,  # never written to: it closes when this process ends, however it ends
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
            )

    def answer(self) -> Any:
        if not self.connection.poll(_ANSWER_SECONDS):
            raise TimeoutError
        return self.connection.recv()

    def end(self) -> None:
        with self.process, self.connection:
            self.process.kill()
