"""The summary of a session that the Node engine's hooks send: a line for each message, call and result.

It has no times and no ids, and of an edit only the start of the new text.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from experience_engine.core.events import CallKind, Event, Message, Outcome, Session, Speaker
from experience_engine.hosts.base import Batch, Json
from experience_engine.hosts.calls import NO_RESULT, Request, Result, build_call, exited
from experience_engine.hosts.records import decode
from experience_engine.hosts.reported import request_of, result_in
from experience_engine.hosts.text import clipped, digest, typed_words

_LABEL = re.compile(
    r"^[ \t]*(?:(User|Assistant|Developer|System|ToolOutput|Bash result|Session cwd):"
    r"|(ToolCall) ([^\s:]+)(?::|[ \t]*$)|(Bash exit) (-?\d{1,10}):?)",
    re.MULTILINE,
)
_SPEAKERS = {"User": Speaker.PERSON, "Assistant": Speaker.AGENT}
_RESULTS = ("ToolOutput", "Bash result", "Bash exit")
_STEP_SECONDS = 0.001
_LONGEST_TEXT = 4000
_COMPARED = 300
_MOST_PARALLEL = 32


@dataclass(frozen=True, slots=True)
class _Line:
    id: str
    at: float
    label: str
    detail: str
    """The tool, or the exit code."""
    text: str


def read_lines(text: str, session: Session, now: float) -> Batch | None:
    """Reads a summary, unless no line is a call. The text may add a folder to the sender's `session`."""
    lines = _split(text.removeprefix("\ufeff").replace("\r\n", "\n"), session, now)
    if not any(line.label == "ToolCall" for line in lines):
        return None
    folder = next((line.text for line in lines if line.label == "Session cwd"), "")
    session = replace(session, folder=folder or session.folder)
    events: list[Event] = []
    waiting: list[Request] = []
    written: dict[str, str] = {}
    for are_results, run in groupby(lines, lambda line: line.label in _RESULTS):
        if are_results:
            events += _calls(waiting, list(run))
            waiting = []
            continue
        for line in run:
            if line.label == "ToolCall":
                waiting.append(_request(line, session.folder, written))
            elif line.label in _SPEAKERS and (words := typed_words(line.text)):
                events += [*_calls(waiting, []), Message(line.id, line.at, _SPEAKERS[line.label], words)]
                waiting = []
    return Batch(session, [*events, *_calls(waiting, [])])


def _split(text: str, session: Session, now: float) -> list[_Line]:
    """Splits the text at its labels. Each id is a digest of all the text up to there."""
    labels = list(_LABEL.finditer(text))
    lines, id = [], session.id + session.folder
    for number, found in enumerate(labels, 1):
        body = text[found.end() : labels[number].start() if number < len(labels) else None].strip()
        id = digest(id, found[0].strip(), body)
        at = now - (len(labels) - number) * _STEP_SECONDS
        label, detail = found[1] or found[2] or found[4], found[3] or found[5] or ""
        lines.append(_Line(id, at, label, detail, clipped(body, _LONGEST_TEXT)))
    return lines


def _request(line: _Line, cwd: str, written: dict[str, str]) -> Request:
    kind = request_of(line.id, line.at, line.detail, {}, cwd).kind
    arguments: Json
    if kind is CallKind.SHELL:
        arguments = {"command": line.text}
    elif line.text.startswith("{"):
        arguments = decode(line.text.encode(errors="replace")) or {}
    elif kind in (CallKind.EDIT, CallKind.WRITE):
        path, new = [*line.text.split(maxsplit=1), "", ""][:2]
        # An edit that is much like the file's last one is taken to replace it.
        old, written[path] = written.get(path, ""), new
        alike = SequenceMatcher(None, old[:_COMPARED].split(), new[:_COMPARED].split()).ratio() >= 0.5
        alike = alike or SequenceMatcher(None, old[:100], new[:100]).ratio() >= 0.6
        arguments = {"file_path": path, "old_string": old if alike else "", "new_string": new}
    else:
        arguments = {"path": line.text}
    return request_of(line.id, line.at, line.detail, arguments, cwd)


def _calls(requests: list[Request], lines: list[_Line]) -> list[Event]:
    """Pairs calls with results. An empty output has no line, so the earlier calls may go without."""
    outputs = [line for line in lines if line.label == "ToolOutput"][-len(requests) :]
    results = {
        request.id: result_in(request.kind, line.text)
        for request, line in zip(reversed(requests), reversed(outputs), strict=False)
    }
    shells = [request for request in requests[-_MOST_PARALLEL:] if request.kind is CallKind.SHELL]
    for line in lines:
        if line.label != "ToolOutput" and shells:
            request = _answered_by(line, shells)
            shells.remove(request)
            results[request.id] = exited(int(line.detail or 0), _after_command(line.text, request))
    return [build_call(request, results.get(request.id) or _unreported(request)) for request in requests]


def _answered_by(line: _Line, shells: list[Request]) -> Request:
    """Finds the command that a result belongs to. Its line repeats the command before the output."""
    named = [request for request in shells if request.arguments["command"] in line.text]
    return max(named, key=lambda request: len(request.arguments["command"]), default=shells[-1])


def _unreported(request: Request) -> Result:
    return Result(Outcome.WORKED) if request.kind in (CallKind.EDIT, CallKind.WRITE) else NO_RESULT


def _after_command(text: str, request: Request) -> str:
    return re.sub(r"^\S*sh -l?c ", "", text).removeprefix(request.arguments["command"]).strip()
