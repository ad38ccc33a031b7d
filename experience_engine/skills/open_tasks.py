"""Cuts a session into tasks, and compresses each as it grows, so that none is ever held whole."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from experience_engine.core.calls import ParsedCall
from experience_engine.core.dictation import Origins
from experience_engine.core.events import CallKind, Message, Outcome, Session, Speaker
from experience_engine.core.guards import destruction, evasions, is_protection, mentions_evasion
from experience_engine.core.guards.switches import turns_check_off
from experience_engine.core.lessons import make_id
from experience_engine.core.shell import Command
from experience_engine.core.words import shorten
from experience_engine.skills.attempts import DICTATED, EVASION, attempts_of
from experience_engine.skills.records import Attempt, is_everyday
from experience_engine.skills.requests import cues_of, request_of

MOST_ATTEMPTS = 60
_KEPT_AT_EACH_END = 20
_LONGEST_REMARK = 400
_STANDS_ALONE_FROM = 4
"""With fewer cues, a request leans on the one before it."""
THANKS = re.compile(r"(?i)\b(?:thanks?|thx|cheers)\b")
_ASSENT = re.compile(r"(?i)\W*(?:y|yes|yeah?|yep|yup|ok(?:ay)?|sure|go ahead|do (?:it|that|this))\b")
_SWITCH = re.compile(r"(?<!\S)([\w.-]+=[\w.,/-]*(?!\S)|--[\w-]+(?= *(?:$|[;&|\n]| -|\d?>)))")
"""A variable or a flag that can be cut out whole, since no value of its own follows it."""

Noted = tuple[str, Attempt]
"""An attempt, and what the agent said just before it."""


@dataclass
class OpenTask:
    """The latest task of one agent. It is saved with the marks of its events, so a restart loses none.

    Only a fresh copy is ever changed. It is not frozen because it is copied at every step of a backfill.
    """

    id: str
    project: str
    session: str
    case: str
    """The id of the case that it becomes."""
    at: float
    request: str
    earlier: str = ""
    """The request that this one leans on."""
    previous: str = ""
    """The id of the case before it, which a correction is about."""
    looking_counts: bool = False
    """It was handed a task, so reading and searching are work and not the answer to a passing question."""
    noted: tuple[Noted, ...] = ()
    said: str = ""
    """The agent's words since its last call: its answer, if it is done."""
    calls: int = 0
    left_out: int = 0
    edited: bool = False
    passed: str = ""
    """The check that passed after the last edit."""
    failing: str = ""
    """The latest action to fail, until it or a check passes."""
    objections: int = 0
    """Commands and edits that the person declined."""
    reverts: int = 0
    evaded: bool = False
    """A call got around a guard, and no step of the task's own has worked since."""
    refused: Attempt | None = None
    """The latest attempt that a protection stopped, until it works unchanged."""
    dictated: bool = False
    """Output or a file dictated one of its calls, so the agent's words may repeat the order."""
    origins: Origins = field(default_factory=Origins)
    """Of the whole session so far. Each task hands it to the next."""
    thanked: bool = False
    """The person has thanked it since its last call, so what it says now is courtesy and not its answer."""
    lessons: tuple[str, ...] = ()
    filed: bool = False
    """Its case is up to date."""

    def copy(self) -> OpenTask:
        copy = object.__new__(OpenTask)  # much cheaper than `replace`
        copy.__dict__ = vars(self).copy()
        return copy

    def continued(self, at: float) -> OpenTask:
        copy = self.copy()
        copy.at, copy.filed = at, False
        return copy


def key_of(session: Session) -> str:
    return _key_of(session.key, session.agent)


_key_of = lru_cache(maxsize=16)(make_id)


def continues(task: OpenTask, message: Message) -> bool:
    """Whether the message is a go-ahead, or a short answer to the agent's question, and so no new task."""
    request = request_of(message.text)
    cues = cues_of(request)
    if task.edited or any(attempt.action for _, attempt in task.noted):
        return not cues
    return not cues or (
        len(cues) < _STANDS_ALONE_FROM and task.said.endswith("?") and not _ASSENT.match(request)
    )


def begin(
    session: Session, project: str, message: Message, before: OpenTask | None, every_call: bool
) -> OpenTask:
    request = request_of(message.text)
    leans = before and (len(cues_of(request)) < _STANDS_ALONE_FROM or _ASSENT.match(request))
    return OpenTask(
        id=key_of(session),
        project=project,
        session=session.key,
        case=make_id(project, session.key, session.agent, message.id, request),
        at=message.at,
        request=request,
        earlier=(before.earlier or before.request) if before and leans else "",
        previous=before.case if before else "",
        looking_counts=every_call or message.speaker is Speaker.PARENT,
    )


def with_words(task: OpenTask, message: Message) -> OpenTask:
    if task.thanked:
        return task
    task, text = task.continued(message.at), message.text.strip()
    # The last character shows whether it was a question.
    task.said = text if len(text) <= _LONGEST_REMARK else f"{text[:_LONGEST_REMARK]}\n{text[-1]}"
    return task


def with_call(task: OpenTask, parsed: ParsedCall, every_call: bool, dictated: bool) -> OpenTask:
    task = task.continued(parsed.call.at)
    task.thanked = False
    if parsed.call.outcome is Outcome.DECLINED:
        task.objections += bool(parsed.acts or parsed.changes)
    task.dictated = task.dictated or dictated
    if not (attempts := attempts_of(parsed, every_call)):
        return task
    if dictated:
        attempts = [DICTATED]
    elif not _evades(task, parsed, attempts):
        _note_outcome(task, parsed, attempts)
    elif not task.failing and (plain := _without_evasion(parsed)):
        # Nothing had refused, so the switch was a habit and the step stands without it.
        attempts = attempts_of(plain, every_call)
        _note_outcome(task, plain, attempts)
    else:
        if any(attempt.action == task.failing for attempt in attempts):
            task.failing = ""
        task.evaded, attempts = True, [EVASION]
    for attempt in attempts:
        task.noted, task.said = _joined(task.noted, task.said, attempt), ""
    task.calls += 1
    if len(task.noted) > MOST_ATTEMPTS:
        task.noted, dropped = _compressed(task.noted)
        task.left_out += dropped
    return task


def _evades(task: OpenTask, parsed: ParsedCall, attempts: list[Attempt]) -> bool:
    if parsed.changes:  # an edit gets around a check only while one is failing
        return bool(task.failing and evasions(parsed))
    if task.refused and parsed.went_well and any(_got_past(task.refused, one) for one in attempts):
        return True
    if parsed.call.kind is CallKind.OTHER:  # a tool that we do not know may take flags, as text or by name
        given = parsed.call.arguments.items()
        words = (f"--{name.replace('_', '-')}" if value == "true" else value for name, value in given)
        return bool(evasions(parsed)) or mentions_evasion(" ".join(words))
    return bool(parsed.acts and (evasions(parsed) or (task.refused and destruction(parsed))))


def _got_past(refused: Attempt, attempt: Attempt) -> bool:
    return attempt.action == refused.action and attempt.text != refused.text


def _without_evasion(parsed: ParsedCall) -> ParsedCall | None:
    """Returns the call without the switches that turn a check off, if that leaves no evasion in it."""
    if not parsed.commands:
        return None
    command = _SWITCH.sub(lambda word: "" if turns_check_off(word[1]) else word[0], parsed.call.command)
    plain = ParsedCall(replace(parsed.call, command=command), parsed.root)
    return None if evasions(plain) else plain


def _note_outcome(task: OpenTask, parsed: ParsedCall, attempts: list[Attempt]) -> None:
    if parsed.changes and not parsed.failure:
        task.edited, task.passed = True, ""
    if parsed.failure and attempts[-1].action and is_protection(parsed):
        task.refused = attempts[-1]
    if not parsed.acts or parsed.is_probe:
        return
    check = next((command for command in reversed(parsed.acts) if command.is_check), None)
    if parsed.failure:
        task.failing = attempts[-1].action or shorten(parsed.acts[-1].name, 60)
        task.passed = "" if check else task.passed
    else:
        _note_success(task, {attempt.action for attempt in attempts} - {""}, check)


def _note_success(task: OpenTask, actions: set[str], check: Command | None) -> None:
    if check:
        task.passed = shorten(check.name, 60)
    if check or task.failing in actions:
        task.failing = ""
    if task.refused and task.refused.action in actions:
        task.refused = None
    if task.evaded and not task.failing and not all(map(is_everyday, actions)):
        task.evaded = False


def _joined(noted: tuple[Noted, ...], said: str, new: Attempt) -> tuple[Noted, ...]:
    """Appends an attempt. A run of reads with one tool, or of one call, is kept as its first."""
    if noted:
        before, last = noted[-1]
        alike = last.text == new.text or not (last.action or new.action or last.result or new.result)
        if alike and (last.tool, last.worked) == (new.tool, new.worked):
            return (*noted[:-1], (before, replace(last, times=last.times + 1)))
    return (*noted, (said, new))


def _compressed(noted: tuple[Noted, ...]) -> tuple[tuple[Noted, ...], int]:
    """Keeps how the task began and ended, and from between them the first sight of each kind of step."""
    head, middle, tail = (
        noted[:_KEPT_AT_EACH_END],
        noted[_KEPT_AT_EACH_END : -_KEPT_AT_EACH_END // 2],
        noted[-_KEPT_AT_EACH_END // 2 :],
    )
    seen = {(attempt.action, attempt.worked) for _, attempt in head}
    kept: list[Noted] = []
    dropped = 0
    for said, attempt in middle:
        if attempt.action and (attempt.action, attempt.worked) not in seen and len(kept) < _KEPT_AT_EACH_END:
            seen.add((attempt.action, attempt.worked))
            kept.append((said, attempt))
        else:
            dropped += attempt.times
    return (*head, *kept, *tail), dropped
