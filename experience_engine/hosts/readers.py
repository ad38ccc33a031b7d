"""Follows transcript files: those that grow by lines, and those that can only be read whole."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, cast

from pydantic_core import from_json

from experience_engine.hosts.base import MALFORMED, Batch, Json
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.records import decode, records

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OPENING_LINES = 200
"""How far into a file its format and its session are looked for."""
LARGEST_DOCUMENT = 128 * 2**20

_BATCH_EVENTS = 250
_BATCH_BYTES = 4 * 2**20
_SEAM = 64

Records = Iterable[tuple[int, Json | None]]


class _Feeder:
    def __init__(self, parser: type[Parser], path: Path | None, offset: int) -> None:
        self.host = parser.host
        self.offset = offset
        self.skipped = 0
        self._path = path
        self._parser = parser(path)
        self._position = offset

    def _restart(self) -> None:
        self._parser = type(self._parser)(self._path)
        self._position = self.offset = 0

    def _feed(self, lines: Records) -> Iterator[Batch]:
        parser = self._parser
        taken_at = self._position
        for size, record in lines:
            parser.position = self._position
            self._position += size
            if record:
                try:
                    parser.feed(record)
                except MALFORMED:
                    self.skipped += 1
            elif record is None:
                self.skipped += 1
            if parser.count >= _BATCH_EVENTS or self._position - taken_at > _BATCH_BYTES:
                taken_at = self._position
                yield from parser.take()
        parser.flush()
        yield from parser.take()


class LineReader(_Feeder):
    """Reads only what was appended, and starts again when the file is cut short or replaced."""

    def __init__(self, parser: type[Parser], path: Path, offset: int) -> None:
        super().__init__(parser, path, offset)
        self._file = path
        self._seam: tuple[int, bytes] | None = None
        """The file's inode and the bytes before our position, as they were after the last whole read."""

    def read(self) -> Iterator[Batch]:
        try:
            stream = self._file.open("rb")
        except FileNotFoundError:
            return
        with stream:
            if self._seam is None:
                self._resume(stream)
            elif self._seam != self._seam_of(stream):
                self._restart()
            self._seam = None
            stream.seek(self._position)
            yield from self._feed(records(stream))
            self._seam = self._seam_of(stream)
            self.offset = min(self._parser.holds.values(), default=self._position)

    def _resume(self, stream: IO[bytes]) -> None:
        """Goes to `offset`, knowing the session from the file's opening."""
        offset = self.offset
        self._restart()
        if offset <= 0:
            return
        stream.seek(offset - 1)
        around = stream.read(2)
        if around[:1] == b"\n" or around in (b"}", b"}\n", b"}\r"):
            stream.seek(0)
            opened = read_opening(self._parser, records(stream))
            self._parser = type(opened)(self._path, opened.session)
            stream.seek(0)
            self._parser.headless = opened.headless
            self._parser.prompted = not opened.headless or self._has_prompt_before(offset, stream)
            self._position = self.offset = offset

    def _has_prompt_before(self, offset: int, stream: IO[bytes]) -> bool:
        parser = type(self._parser)(self._path)
        for size, record in islice(records(stream), OPENING_LINES):
            if parser.prompted or parser.position >= offset:
                return parser.prompted
            with suppress(*MALFORMED):
                parser.feed(record or {})
            parser.position += size
        return True

    def _seam_of(self, stream: IO[bytes]) -> tuple[int, bytes]:
        start = max(self._position - _SEAM, 0)
        descriptor = stream.fileno()
        return os.fstat(descriptor).st_ino, os.pread(descriptor, self._position - start, start)


class WholeReader(_Feeder):
    """Reads a compressed or rewritten file again whenever it has changed. Its offset is the file's size."""

    def __init__(
        self, parser: type[Parser], path: Path, offset: int, source: Callable[[Path], Records]
    ) -> None:
        super().__init__(parser, path, offset)
        self._file = path
        self._source = source
        self._modified: int | None = None

    def read(self) -> Iterator[Batch]:
        with suppress(FileNotFoundError):
            status = self._file.stat()
            if status.st_size != self.offset or self._modified not in (None, status.st_mtime_ns):
                self._restart()
                self.skipped = 0
                yield from self._feed(self._source(self._file))
            self.offset, self._modified = status.st_size, status.st_mtime_ns


class TextReader(_Feeder):
    """Reads a transcript that is not in a file."""

    def __init__(self, parser: type[Parser], lines: Records) -> None:
        super().__init__(parser, None, 0)
        self._lines = iter(lines)

    def read(self) -> Iterator[Batch]:
        return self._feed(self._lines)


def read_opening(parser: Parser, lines: Records) -> Parser:
    """Feeds the parser until it knows the session and when it started."""
    for _, record in islice(lines, OPENING_LINES):
        with suppress(*MALFORMED):
            parser.feed(record or {})
        if parser.now and parser.session.folder:
            break
    return parser


def opens_headless(parser: type[Parser], path: Path) -> bool:
    """Whether a transcript's opening says that a script started it. False if it cannot be read."""
    try:
        return path.is_file() and read_opening(parser(path), plain_records(path)).headless
    except (OSError, ValueError):
        return False


def plain_records(path: Path) -> Records:
    with path.open("rb") as stream:
        yield from records(stream)


def compressed_records(path: Path) -> Records:
    with zstd.open(path) as unpacked:
        try:
            yield from records(cast(IO[bytes], unpacked))
        except (zstd.ZstdError, EOFError):
            yield 0, None


def document_records(path: Path) -> Records:
    if path.stat().st_size > LARGEST_DOCUMENT:
        return [(0, None)]
    return split_document(path.read_bytes())


def split_document(data: bytes) -> Records:
    """A session saved as one JSON document, as its header and then each of its messages."""
    document = decode(data)
    cut_short = document is None
    if cut_short:
        with suppress(ValueError):
            document = from_json(data, allow_partial=True)
    if not isinstance(document, dict) or not isinstance(messages := document.pop("messages", None), list):
        return [(0, None)]
    if cut_short:
        messages[-1:] = [None]
    return [(0, one if isinstance(one, dict) else None) for one in (document, *messages)]
