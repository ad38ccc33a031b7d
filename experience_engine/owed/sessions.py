"""The work of recent sessions, fed by hooks as calls end and by transcripts as they are read."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.clocks import age
from experience_engine.core.events import DAY, MARKER, Message, Outcome, Session, Speaker
from experience_engine.core.moments import Ask, Moment
from experience_engine.core.records import RecordSet
from experience_engine.core.redact import redact
from experience_engine.core.syntax import MAX_LENGTH
from experience_engine.owed.work import Work

MAX_SESSIONS = 200
KEPT_FOR = 7 * DAY
MAX_PROMPT = 2000
_NO_EXIT_STATUS = frozenset({"codex"})
"""The hosts whose hook reports a finished command without saying how it ended."""


class Sessions(RecordSet[Work]):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()  # hooks and the learner both write

    def of(self, session: Session) -> Work:
        return self.get(session.key) or Work(session.key, "")

    def note_hook(self, ask: Ask, parsed: ParsedCall | None, project: str, now: float) -> None:
        session = ask.session
        if ask.moment is Moment.AFTER_CALL and parsed:
            parsed = _with_redacted_command(parsed)
            parsed = _without_secrets(parsed)
            no_status = parsed.call.outcome is Outcome.UNKNOWN and session.host in _NO_EXIT_STATUS
            self._change(
                session, project, lambda work: work.with_call(parsed, now, by_hook=True, no_status=no_status)
            )
        elif ask.moment is Moment.PROMPT:
            self._note_prompt(session, project, ask.prompt, now)
        elif ask.moment is Moment.END_OF_TURN and ask.last_message and not session.agent:
            self._change(session, project, lambda work: work.with_reply(ask.last_message, now))

    def note_event(self, session: Session, project: str, event: Message | ParsedCall) -> None:
        """Takes an event of a transcript."""
        if isinstance(event, ParsedCall):
            ended = event.call.at + event.call.seconds
            self._change(session, project, lambda work: work.with_call(event, ended, by_hook=False))
        elif event.speaker in (Speaker.PERSON, Speaker.SCRIPT):
            self._note_prompt(session, project, event.text, event.at)
        elif event.speaker is Speaker.AGENT and not session.agent:
            self._change(session, project, lambda work: work.with_reply(event.text, event.at))

    def note_check(self, session: Session, project: str, now: float) -> None:
        self._change(session, project, lambda work: replace(work, checked_at=now))

    def drop_idle(self, now: float) -> None:
        with self._lock:
            for work in self:
                if age(work.active_at, now) > KEPT_FOR:
                    self.remove(work.id)

    def clear(self) -> None:
        """Forgets every session, after a purge: any of them may quote what was erased."""
        with self._lock:
            for work in self:
                self.remove(work.id)

    def _note_prompt(self, session: Session, project: str, text: str, at: float) -> None:
        # Some hosts hand our own message back as a prompt, which leaves nothing of it or its marker.
        if text and MARKER not in text and not session.agent:
            prompt = redact(_ends(text))
            self._change(session, project, lambda work: work.with_prompt(prompt, at))

    def _change(self, session: Session, project: str, change: Callable[[Work], Work]) -> None:
        if not session.id:
            return
        with self._lock:
            work = self.get(session.key)
            if work is None and len(self) >= MAX_SESSIONS:
                self.remove(min(self, key=lambda other: other.active_at).id)
            self.put(change(work or Work(session.key, project)))


def _with_redacted_command(parsed: ParsedCall) -> ParsedCall:
    """Redacts the line whole. Cut into words, it has lost the quotes and pipes that mark a secret."""
    command = parsed.call.command[:MAX_LENGTH]
    if (redacted := redact(command)) == command:
        return parsed
    return ParsedCall(replace(parsed.call, command=redacted), parsed.root, parsed.prompt)


def _without_secrets(parsed: ParsedCall) -> ParsedCall:
    """Redacts a hook's command as its transcript's is, while the whole line can still show what is secret."""
    line = redact(parsed.call.command)
    return (
        parsed if line == parsed.call.command else ParsedCall(replace(parsed.call, command=line), parsed.root)
    )


def _ends(text: str) -> str:
    """Keeps the start and the end, where the request stands when a log is pasted. No word is cut."""
    if len(text) <= MAX_PROMPT:
        return text
    head, tail = text[: MAX_PROMPT // 2], text[-MAX_PROMPT // 2 :]
    return f"{head.rpartition(' ')[0]}\n{tail.partition(' ')[2]}"
