"""Follows OpenCode's database, read-only. Rows change in place, so the offset is a time in milliseconds."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from experience_engine.core.events import CallKind, Session, Speaker
from experience_engine.hosts.base import MALFORMED, Batch, Json
from experience_engine.hosts.calls import Request
from experience_engine.hosts.opencode.tools import KINDS, result_of
from experience_engine.hosts.parser import Parser, seconds_of
from experience_engine.hosts.records import LONGEST_LINE, decode
from experience_engine.hosts.text import digest, string, typed_words, without_injections

SQLITE = b"SQLite format 3\0"

_OVERLAP = 10_000  # a row is stamped before it is committed, and several processes write
_PAGE = 250
_DEEPEST_SUBAGENT = 16
_CHANGED = """SELECT id, time_updated FROM part WHERE time_updated >= ? AND typeof(time_updated) = 'integer'
ORDER BY time_created, id"""
_PART = f"""SELECT part.session_id, part.time_created, message.id, CAST(message.data AS BLOB),
    CASE WHEN length(part.data) <= {LONGEST_LINE} THEN CAST(part.data AS BLOB) END
FROM part JOIN message ON message.id = part.message_id WHERE part.id = ?"""
_SESSION = "SELECT directory, parent_id FROM session WHERE id = ?"
_WHOLE_SESSION = "SELECT * FROM session WHERE id = ?"  # older versions have fewer columns
_FIRST_MESSAGE = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT 1"
_BEFORE_THE_REASON = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)


class OpenCodeParser(Parser):
    """Takes the parts of one session, each with its message."""

    host = "opencode"

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.keys() >= {"message", "part"}

    def feed(self, record: Json) -> None:
        message, part = record["message"], record["part"]
        self.set_time(record["time"])
        if part["type"] == "tool":
            self._call(part, string(message.get("path", {}).get("cwd")) or self.session.folder)
        elif part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
            self._text(message, part)
        if (message.get("error") or {}).get("name") == "MessageAbortedError":
            self.interrupt()

    def _text(self, message: Json, part: Json) -> None:
        text = string(part["text"])
        # A fork copies messages under new ids, and keeps their times.
        message_id = digest(message["time"]["created"], text)
        if message["role"] == "user":
            self.prompt(message_id, prompt_of(text))
        elif not message.get("summary") and "end" in part.get("time", ("end",)):
            self.say(message_id, Speaker.AGENT, without_injections(text))

    def _call(self, part: Json, cwd: str) -> None:
        state, tool = part["state"], string(part["tool"])
        if state["status"] not in ("completed", "error"):
            return
        kind, times = KINDS.get(tool, CallKind.OTHER), state.get("time", {})
        began = seconds_of(times.get("start", self.now))
        self.set_time(times.get("end"))
        request = Request(string(part["callID"]), began, kind, tool, state["input"], cwd)
        self.finish(request, result_of(kind, state))
        error = string(state.get("error")).removeprefix("Error: ")
        # OpenCode words the errors of its own tools. An MCP server or a plugin can say anything.
        if tool in KINDS and error.startswith(_BEFORE_THE_REASON):
            reason = without_injections(error.removeprefix(_BEFORE_THE_REASON))
            self.say(f"{request.id}:reason", Speaker.PERSON, reason)


class HistoryReader:
    host = OpenCodeParser.host

    def __init__(self, path: Path, offset: int) -> None:
        self.offset = offset
        self.skipped = 0
        self._path = path
        self._version: list[tuple[int, int, int]] = []
        self._recent: set[tuple[str, int]] = set()
        """The rows of the overlap that have been read."""
        self._parsers: dict[str, OpenCodeParser] = {}

    def read(self) -> Iterator[Batch]:
        # Opening the database touches its log, which would wake whoever watches it, again and again.
        version = _version(self._path)
        if version == self._version:
            return
        if self._version and [one[0] for one in version[:1]] != [self._version[0][0]]:
            self.offset, self._recent = 0, set()  # another database has taken its place
        try:
            with closing(_connect(self._path)) as database:
                changed = database.execute(_CHANGED, (self.offset - _OVERLAP,)).fetchall()
            fresh = [row[0] for row in changed if row not in self._recent]
            for start in range(0, len(fresh), _PAGE):
                yield from self._page(fresh[start : start + _PAGE])
        except sqlite3.Error:
            self.skipped += bool(version)
            return
        self.offset = max((updated for _, updated in changed), default=self.offset)
        self._recent = {row for row in changed if row[1] >= self.offset - _OVERLAP}
        self._parsers = {key: parser for key, parser in self._parsers.items() if parser.holds}
        self._version = version

    def _page(self, part_ids: list[str]) -> list[Batch]:
        """Parses some rows. No connection is held between pages, so OpenCode's checkpoints never wait."""
        with closing(_connect(self._path)) as database:
            for part_id in part_ids:
                for row in database.execute(_PART, (part_id,)).fetchall():
                    session_id, created, message_id, message, part = row
                    try:
                        if session_id not in self._parsers:
                            self._parsers[session_id] = _parser_from(database, session_id, message_id)
                        record = {"time": created, "message": decode(message), "part": decode(part or b"")}
                        self._parsers[session_id].feed(record)
                    except MALFORMED:
                        self.skipped += 1
        return [batch for parser in self._parsers.values() for batch in parser.take()]


def prompt_of(text: str) -> str:
    """Gives the typed words, less the quotes that `opencode run` puts around an argument with spaces."""
    if len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', ""):
        text = text[1:-1].replace('\\"', '"')
    return typed_words(text)


def forbids_questions(permissions: list[Json]) -> bool:
    """Whether a session may not ask the person anything, which is how `opencode run` marks its own."""
    return any(rule["permission"] == "question" and rule["action"] == "deny" for rule in permissions)


def is_history(path: Path) -> bool:
    if path.suffix.lower() != ".db" or not path.is_file():
        return False
    with suppress(sqlite3.Error), closing(_connect(path)) as database:
        database.execute(_PART, ("",))
        database.execute(_SESSION, ("",))
        return True
    return False


def started_at(path: Path) -> float:
    with suppress(sqlite3.Error, *MALFORMED), closing(_connect(path)) as database:
        return seconds_of(database.execute("SELECT min(time_created) FROM session").fetchone()[0])
    return 0.0


def _parser_from(database: sqlite3.Connection, session_id: str, message_id: str) -> OpenCodeParser:
    """Makes a parser that takes up a session at this message."""
    parser = OpenCodeParser(None, _session(database, session_id))
    cursor = database.execute(_WHOLE_SESSION, (session_id,))
    columns = dict(zip((column[0] for column in cursor.description), cursor.fetchone(), strict=True))
    parser.headless = forbids_questions(json.loads(columns.get("permission") or "[]"))
    parser.prompted = database.execute(_FIRST_MESSAGE, (session_id,)).fetchone() != (message_id,)
    return parser


def _session(database: sqlite3.Connection, own: str) -> Session:
    folder, parent = database.execute(_SESSION, (own,)).fetchone()
    top: Any = own
    for _ in range(_DEEPEST_SUBAGENT):
        if not parent:
            break
        top = parent
        _, parent = database.execute(_SESSION, (top,)).fetchone() or ("", None)
    return Session(OpenCodeParser.host, string(top), string(folder), "" if top == own else string(own))


def _log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _connect(path: Path) -> sqlite3.Connection:
    # With no log nobody has it open, and SQLite would otherwise leave a new log beside it.
    mode = "mode=ro" if _log(path).exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, timeout=1)


def _version(path: Path) -> list[tuple[int, int, int]]:
    found = []
    with suppress(OSError):
        for file in (path, _log(path)):
            status = file.stat()
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return found
