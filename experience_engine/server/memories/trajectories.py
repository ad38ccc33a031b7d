"""Turns chat-completion messages into events."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from experience_engine.core.events import Call, CallKind, Event, Message, Speaker
from experience_engine.core.redact import redact_event
from experience_engine.hosts.calls import Request, build_call
from experience_engine.hosts.records import decode
from experience_engine.hosts.reported import request_of, result_of
from experience_engine.hosts.text import clipped, digest, string, typed_words
from experience_engine.server.memories.bodies import ToolCall, Turn

_LONGEST_TEXT = 8000
_MOST_UNANSWERED = 128
_NEW_TEXT = frozenset({"content", "new_string"})
_PATH = frozenset({"file_path", "path"})
_SHELL = re.compile(r"(?i)bash|shell|terminal|command|cmd|exec|run")

HashedTurn = tuple[str, Turn]


def hash_turns(turns: Iterable[Turn], opening: str) -> Iterator[HashedTurn]:
    """Gives each message a hash that is the same whenever it is sent.

    `opening` is the hash of the person's latest message, so "Done." hashes differently in each task.
    """
    times: Counter[str] = Counter()
    for turn in turns:
        calls = [(call.id, call.function.name, call.function.arguments) for call in turn.tool_calls]
        task = "" if turn.role == "user" else opening
        content = digest(
            task, turn.role, turn.timestamp, turn.text, calls, turn.tool_call_id, turn.message_id
        )
        times[content] += 1
        id = digest(content, times[content])[:16]
        opening = id if turn.role == "user" else opening
        yield id, turn


def events_of(
    turns: Iterable[HashedTurn], unanswered: Sequence[Call]
) -> tuple[list[Event], tuple[Call, ...]]:
    """Returns the redacted events, and the calls that still have no result."""
    events: list[Event] = []
    waiting = {call.id: call for call in unanswered}
    for id, turn in turns:
        at = turn.timestamp / 1000
        if turn.role == "tool":
            if call := waiting.pop(digest(turn.tool_call_id), None):
                events.append(_answered(call, turn.text))
        elif words := clipped(typed_words(turn.text), _LONGEST_TEXT):
            events.append(Message(id, at, Speaker.PERSON if turn.role == "user" else Speaker.AGENT, words))
        waiting.update((call.id, call) for call in (_call(made, at) for made in turn.tool_calls))
    return list(map(redact_event, events)), tuple(map(redact_event, waiting.values()))[-_MOST_UNANSWERED:]


def _call(made: ToolCall, at: float) -> Call:
    arguments = decode(made.function.arguments.encode()) or {}
    request = request_of(digest(made.id), at, made.function.name, arguments, "")
    # Every framework has its own names for these tools, but much the same ones for their arguments.
    if request.kind is CallKind.OTHER:
        if arguments.keys() & _NEW_TEXT and arguments.keys() & _PATH:
            request = request._replace(kind=CallKind.EDIT)
        elif string(arguments.get("command") or arguments.get("cmd")) and _SHELL.search(request.tool):
            request = request._replace(kind=CallKind.SHELL)
    return build_call(request)


def _answered(call: Call, text: str) -> Call:
    report = decode(text.encode()) if text.startswith("{") else None
    result = result_of(call.kind, report or text)
    done = build_call(Request(call.id, call.at, call.kind, call.tool, {}, ""), result)
    return replace(
        call, outcome=done.outcome, output=done.output, exit_code=done.exit_code, host_guard=done.host_guard
    )
