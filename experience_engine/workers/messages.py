"""What the daemon and a worker send each other. It is pickled, over a socket that only those two hold."""

from __future__ import annotations

import io
import pickle
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from experience_engine.core.events import Call, Change, Message
from experience_engine.core.failures import Failure
from experience_engine.skills.records import Attempt


@dataclass(frozen=True, slots=True)
class Task:
    """A transcript to read. The answer is a `PreparedBatch` for each batch, then `Finished` or `Failed`."""

    path: Path
    offset: int
    size: int
    """The bytes from the offset to the end."""


@dataclass(frozen=True, slots=True)
class Finished:
    host: str
    offset: int
    skipped: int


@dataclass(frozen=True, slots=True)
class Failed:
    """Says no more than that: the daemon reads the transcript itself, and reports what it meets."""


def encode(message: object) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = dict.fromkeys(_FIELDS, _as_constructor_call)
    pickler.dump(message)
    return buffer.getvalue()


_FIELDS: dict[type, attrgetter[tuple[Any, ...]]] = {
    record: attrgetter(*(field.name for field in fields(record)))
    for record in (Call, Change, Message, Failure, Attempt)
}


def _as_constructor_call(record: object) -> tuple[type, tuple[Any, ...]]:
    """Spares the daemon the default way of restoring a frozen record, which looks its fields up each time."""
    return type(record), _FIELDS[type(record)](record)
