"""Finds transcripts and recognises their format from their content."""

from __future__ import annotations

import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import readers
from experience_engine.hosts.base import Reader
from experience_engine.hosts.opencode import history
from experience_engine.hosts.parser import Parser
from experience_engine.hosts.readers import Records
from experience_engine.hosts.records import records
from experience_engine.hosts.registry import HOSTS

_PARSERS = [host.parser for host in reversed(HOSTS.values()) if host.parser]
_SUFFIXES = (".jsonl", ".json", ".zst", ".ndjson", ".db")
_NO_TRANSCRIPTS_INSIDE = frozenset({".git", "node_modules", "tool-results", "tool-outputs"})
_HEAD = 4096
_ZSTD = b"\x28\xb5\x2f\xfd"
_DOCUMENT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(?:\s*"\w+"\s*:\s*"[^"]*"\s*,)*\s*"messages"\s*:\s*\[')


def open_transcript(path: Path, offset: int = 0) -> Reader | None:
    """Makes a reader for a file. None if it is no transcript, or not yet: hosts create them empty."""
    try:
        if history.is_history(path):
            return history.HistoryReader(path, offset)
        source = _source(path)
        parser = _recognise(source(path)) if source else None
    except OSError:
        return None
    if source is None or parser is None:
        return None
    if source is readers.plain_records:
        return readers.LineReader(parser, path, offset)
    return readers.WholeReader(parser, path, offset, source)


def open_text(text: str) -> Reader | None:
    """Makes a reader for a transcript's content. None if it is in no host's format."""
    data = text.encode("utf-8", "replace")
    if _DOCUMENT.match(data):
        lines = readers.split_document(data)
        parser = _recognise(lines)
    else:
        parser = _recognise(records(io.BytesIO(data)))
        lines = records(io.BytesIO(data + b"\n"))
    return readers.TextReader(parser, lines) if parser else None


def may_be_transcript(path: Path) -> bool:
    """Judges by the name alone, which is enough to ignore most files that change in a host's folder."""
    return path.name.lower().endswith(_SUFFIXES) and not path.name.endswith(".meta.json")


def transcripts_under(folder: Path) -> Iterator[Path]:
    """Every transcript below a folder, which need not exist. Linked folders are followed."""
    for parent, names in _walk(folder):
        present = set(names)
        for name in sorted(names):
            path = parent / name
            has_plain_twin = name.endswith(".zst") and path.stem in present
            if may_be_transcript(path) and not has_plain_twin and open_transcript(path):
                yield path


def linked_folders(folder: Path) -> list[Path]:
    """The folders elsewhere that links below this one lead to."""
    found = [folder.resolve()]
    for parent, _ in _walk(found[0]):
        if not any(parent.is_relative_to(known) for known in found):
            found.append(parent)
    return found[1:]


def _walk(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Gives each folder once, with its files. One that a link leads to is given under its real path."""
    waiting, walked = deque([folder]), set[str]()
    while waiting:
        for parent, folders, names in os.walk(waiting.popleft()):
            if (real := os.path.realpath(parent)) in walked:
                folders.clear()
                continue
            walked.add(real)
            folders[:] = sorted(set(folders) - _NO_TRANSCRIPTS_INSIDE)
            if os.path.basename(parent) == "opencode" and "opencode.db" in names:
                # The rest of OpenCode's data folder is credentials, snapshots and whole checkouts.
                folders[:], names = [], [name for name in names if name.endswith(".db")]
            links = (Path(parent, name) for name in folders if os.path.islink(os.path.join(parent, name)))
            # A link to a folder above would take in far more than history.
            waiting += (link.resolve() for link in links if not Path(real).is_relative_to(link.resolve()))
            yield Path(parent), names


def find_transcripts(paths: Iterable[Path]) -> list[Path]:
    """The transcripts in the given files and folders, each once. Every path must hold at least one."""
    found: dict[Path, None] = {}
    for path in map(Path, paths):
        if not os.path.exists(path):
            raise ExperienceError(f"{path} does not exist. Give a transcript or a folder that holds some.")
        if not os.access(path, os.R_OK):
            raise ExperienceError(f"{path} cannot be read. Check its permissions.")
        here = list(transcripts_under(path)) if path.is_dir() else [path] if open_transcript(path) else []
        if not here:
            raise ExperienceError(
                f"{path} holds no transcript of any agent that we know. "
                "It is another kind of file, or its JSON is damaged. "
                "Give their files as they wrote them (UTF-8), or a folder such as ~/.claude/projects."
            )
        found.update(dict.fromkeys(one.resolve() for one in here))
    return list(found)


def started_at(path: Path) -> float:
    """When a transcript's session began, from its opening; failing that, when the file last changed."""
    try:
        if history.is_history(path):
            return history.started_at(path) or path.stat().st_mtime
        source = _source(path)
        if source and (parser := _recognise(source(path))):
            opened = parser(path)
            for line in islice(source(path), readers.OPENING_LINES):
                if readers.read_opening(opened, [line]).now:
                    return opened.now
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _source(path: Path) -> Callable[[Path], Records] | None:
    if not path.is_file():  # opening a pipe would wait for ever
        return None
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
    if head.startswith(history.SQLITE):
        return None
    if head.startswith(_ZSTD):
        return readers.compressed_records
    return readers.document_records if _DOCUMENT.match(head) else readers.plain_records


def _recognise(lines: Records) -> type[Parser] | None:
    for _, record in islice(lines, readers.OPENING_LINES):
        for parser in _PARSERS:
            if record and parser.recognises(record):
                return parser
    return None
