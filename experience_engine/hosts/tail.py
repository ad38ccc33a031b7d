"""Reads the end of a transcript, for hosts whose hook leaves out the agent's last message."""

from __future__ import annotations

import os
from collections.abc import Iterator

from experience_engine.hosts.base import Json
from experience_engine.hosts.records import decode

_TAIL_BYTES = 128 * 1024


def last_records(transcript: str) -> Iterator[Json]:
    """Yields the last records, newest first. A file that cannot be read has none."""
    if not os.path.isfile(transcript):  # opening a pipe would wait for ever
        return
    try:
        with open(transcript, "rb") as stream:
            stream.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
            lines = stream.read(_TAIL_BYTES).splitlines()
    except OSError:
        return
    yield from filter(None, map(decode, reversed(lines)))
