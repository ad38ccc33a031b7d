"""What the tests of the hosts share."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from experience_engine.core.events import Call, Message
from experience_engine.hosts import files, open_transcript, transcripts_under
from tests.support.isolation import REPOSITORY

FIXTURES = REPOSITORY / "tests" / "fixtures" / "hosts"
COMMAND = "/x/python -I -S /y/experience-hook host /y/daemon.sock 2>/dev/null || true"


def apply_all(edits, env):
    for edit in edits:
        files.apply(edit, Path(env["EXPERIENCE_HOME"], "backups"))


def copy_of(sample, folder):
    """The transcripts of a sample such as `claude/edges`, laid out as its host keeps them."""
    shutil.copytree(FIXTURES / sample, folder, dirs_exist_ok=True)
    for dump in folder.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(dump.read_text())
    return list(transcripts_under(folder))


def events_of(reader):
    return [event for batch in reader.read() for event in batch.events]


def read_all(paths):
    """Every session and event, each id once."""
    batches = [batch for path in paths for batch in open_transcript(path).read()]
    found = {}
    for batch in batches:
        for event in batch.events:
            found.setdefault(event.id, (batch.session, event))
    return list(found.values())


def calls_in(pairs):
    return [event for _, event in pairs if isinstance(event, Call)]


def said_by(speaker, pairs):
    return [event for _, event in pairs if isinstance(event, Message) and event.speaker is speaker]


def payload(host, name):
    return json.loads((FIXTURES / host / "hooks.json").read_text())[name]
