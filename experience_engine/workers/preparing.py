"""The part of learning that depends on one event alone, and so can be done anywhere and in any order."""

from __future__ import annotations

from dataclasses import dataclass

from experience_engine.core.calls import ParsedCall
from experience_engine.core.dictation import words_of_call
from experience_engine.core.events import Call, Event, Message, Project, Session
from experience_engine.core.guards import evasions, is_protection
from experience_engine.core.redact import redact_event
from experience_engine.hosts.base import Batch
from experience_engine.hosts.projects import find_project, project_at
from experience_engine.owed.effects import effects_of
from experience_engine.skills.attempts import attempts_in_transcript
from experience_engine.storage.seen import hashes_of

_ATTRIBUTES = ("keys", "edits", "reads", "failure", "acts", "changes_something", "went_well", "complaint")
_COMMAND_ATTRIBUTES = ("name", "is_check", "flags")
_FUNCTIONS = (words_of_call, evasions, is_protection, effects_of, attempts_in_transcript)
"""What learning asks about nearly every call. One that is missing here is worked out by the daemon."""


@dataclass(frozen=True, slots=True)
class PreparedBatch:
    session: Session
    hashes: list[bytes]
    """Of the events as they were read, before redaction."""
    events: list[Message | ParsedCall]


def prepare(event: Event, project: Project) -> Message | ParsedCall:
    """Redacts an event, and parses it if it is a call."""
    event = redact_event(event)
    return ParsedCall(event, project_at(project, event).root) if isinstance(event, Call) else event


def prepare_batch(batch: Batch) -> PreparedBatch:
    """Prepares each event, and works out what learning will ask about the calls, which keep the answers."""
    project = find_project(batch.session)
    events = [prepare(event, project) for event in batch.events]
    for event in events:
        if isinstance(event, ParsedCall):
            _work_out(event)
    return PreparedBatch(batch.session, hashes_of(batch.session, batch.events), events)


def _work_out(parsed: ParsedCall) -> None:
    for name in _ATTRIBUTES:
        getattr(parsed, name)
    for command in parsed.acts:
        for name in _COMMAND_ATTRIBUTES:
            getattr(command, name)
    for function in _FUNCTIONS:
        function(parsed)
