"""Reads one transcript from a worker's results, and from the file where those give out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from experience_engine.hosts import open_transcript
from experience_engine.hosts.base import Batch, Reader
from experience_engine.storage.seen import hashes_of
from experience_engine.workers.messages import Finished
from experience_engine.workers.pool import NoResultError, Pool
from experience_engine.workers.preparing import PreparedBatch


class ReadAhead:
    """Like a `Reader`, but for one reading. `host` stays empty if the file is no transcript."""

    def __init__(self, pool: Pool, path: Path, offset: int) -> None:
        self.host = ""
        self.offset = offset
        self.skipped = 0
        self.own_reader: Reader | None = None
        """Set if the file was read in this process, which can then go on with what is appended."""
        self._pool = pool
        self._path = path

    def read(self) -> Iterator[Batch | PreparedBatch]:
        delivered: set[bytes] = set()
        with suppress(NoResultError):
            for result in self._pool.results(self._path):
                if isinstance(result, Finished):
                    self.host, self.offset, self.skipped = result.host, result.offset, result.skipped
                else:
                    delivered.add(b"".join(result.hashes))
                    yield result
            return
        if reader := open_transcript(self._path, self.offset):
            self.own_reader, self.host = reader, reader.host
            for batch in reader.read():
                if not delivered or b"".join(hashes_of(batch.session, batch.events)) not in delivered:
                    yield batch
            self.offset, self.skipped = reader.offset, reader.skipped
