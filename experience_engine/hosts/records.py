"""Turns a stream of bytes into JSON records, a line at a time and within stated limits."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import IO

import orjson

from experience_engine.hosts.base import Json

LONGEST_LINE = 32 * 2**20
"""Above the largest request that a model accepts, so above any line that a host writes."""


def decode(line: bytes) -> Json | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        # Strict JSON forbids a string that JavaScript cut inside a surrogate pair, and a rewriter's NaN.
        try:
            lenient = json.loads(line.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
            record = orjson.loads(json.dumps(lenient, ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError):
            return None
    return record if isinstance(record, dict) else None


def records(stream: IO[bytes]) -> Iterator[tuple[int, Json | None]]:
    """The size and the record of each line: None if it is unreadable, empty if it is blank.

    An unfinished last line is left for a later read.
    """
    while line := stream.readline(LONGEST_LINE):
        size = len(line)
        if line[-1:] == b"\n":
            yield size, {} if line.isspace() else decode(line)
        elif size == LONGEST_LINE:
            while line[-1:] != b"\n" and (line := stream.readline(2**20)):
                size += len(line)
            yield size, None
        elif (record := decode(line)) is not None:
            yield size, record
        else:
            return
