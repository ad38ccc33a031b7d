"""What the tests of the hosts share."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from experience_engine.core.events import Call, Message, Speaker
from experience_engine.hosts import files, open_text, open_transcript, transcripts_under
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


def prompts_in(pairs):
    """What was asked of the main agent, whether by a person or by a script."""
    askers = (Speaker.PERSON, Speaker.SCRIPT)
    return [event.text for _, event in pairs if isinstance(event, Message) and event.speaker in askers]


def payload(host, name):
    return json.loads((FIXTURES / host / "hooks.json").read_text())[name]


def commands_in(pairs):
    return [(call.command, call.outcome) for call in calls_in(pairs) if call.command]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_records(*records):
    """The same as `read_all`, for a transcript that must have nothing to skip."""
    reader = open_text(as_lines(records))
    pairs = [(batch.session, event) for batch in reader.read() for event in batch.events]
    assert reader.skipped == 0
    return pairs


def claude_record(kind, content, **fields):
    common = {"sessionId": "s", "cwd": "/shop", "timestamp": "2026-01-01T00:00:00Z"}
    return {"type": kind, "message": {"content": content}, **common, **fields}


def claude_call(call_id, output="", *, tool="Bash", given=None, is_error=False, **fields):
    """The record of a call and that of its result."""
    use = {"type": "tool_use", "id": call_id, "name": tool, "input": given or {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
    return [claude_record("assistant", [use]), claude_record("user", [result], **fields)]
