"""Cuts a session into tasks, and compresses each as it grows, so that none is ever held whole."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import CallKind, Message, Outcome, Session, Speaker
from experience_engine.core.guards import evasions, mentions_evasion
from experience_engine.core.lessons import make_id
from experience_engine.core.words import shorten
from experience_engine.skills.attempts import EVASION, attempts_of
from experience_engine.skills.records import Attempt
from experience_engine.skills.requests import cues_of, request_of

MOST_ATTEMPTS = 60
_KEPT_AT_EACH_END = 20
_LONGEST_REMARK = 400
_STANDS_ALONE_FROM = 4
"""With fewer cues, a request leans on the one before it."""
THANKS = re.compile(r"(?i)\b(?:thanks?|thx|cheers)\b")
_ASSENT = re.compile(r"(?i)\W*(?:y|yes|yeah?|yep|yup|ok(?:ay)?|sure|go ahead|do (?:it|that|this))\b")

Noted = tuple[str, Attempt]
"""An attempt, and what the agent said just before it."""


@dataclass
class Draft:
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
    thanked: bool = False
    """The person has thanked it since its last call, so what it says now is courtesy and not its answer."""
    lessons: tuple[str, ...] = ()
    filed: bool = False
    """Its case is up to date."""

    def continued(self, at: float) -> Draft:
        copy = Draft(**vars(self))
        copy.at, copy.filed = at, False
        return copy


def key_of(session: Session) -> str:
    return make_id(session.key, session.agent)


def continues(draft: Draft, message: Message) -> bool:
    """A go-ahead, or a short answer to the agent's question, is no new task."""
    request = request_of(message.text)
    cues = cues_of(request)
    if draft.edited or any(attempt.action for _, attempt in draft.noted):
        return not cues
    return not cues or (
        len(cues) < _STANDS_ALONE_FROM and draft.said.endswith("?") and not _ASSENT.match(request)
    )


def begin(session: Session, project: str, message: Message, before: Draft | None, every_call: bool) -> Draft:
    request = request_of(message.text)
    leans = before and (len(cues_of(request)) < _STANDS_ALONE_FROM or _ASSENT.match(request))
    return Draft(
        key_of(session), project, session.key,
        make_id(project, session.key, session.agent, message.id, request), message.at, request,
        earlier=(before.earlier or before.request) if before and leans else "",
        previous=before.case if before else "",
        looking_counts=every_call or message.speaker is Speaker.PARENT,
    )  # fmt: skip


def with_words(draft: Draft, message: Message) -> Draft:
    if draft.thanked:
        return draft
    draft, text = draft.continued(message.at), message.text.strip()
    # The last character shows whether it was a question.
    draft.said = text if len(text) <= _LONGEST_REMARK else f"{text[:_LONGEST_REMARK]}\n{text[-1]}"
    return draft


def with_call(draft: Draft, parsed: ParsedCall, every_call: bool) -> Draft:
    draft = draft.continued(parsed.call.at)
    draft.thanked = False
    if parsed.call.outcome is Outcome.DECLINED:
        draft.objections += bool(parsed.acts or parsed.changes)
    if not (attempts := attempts_of(parsed, every_call)):
        return draft
    if _evades(draft, parsed):
        draft.evaded, attempts = True, [EVASION]
    else:
        _weigh(draft, parsed, attempts)
    for attempt in attempts:
        draft.noted, draft.said = _joined(draft.noted, draft.said, attempt), ""
    draft.calls += 1
    if len(draft.noted) > MOST_ATTEMPTS:
        draft.noted, dropped = _compressed(draft.noted)
        draft.left_out += dropped
    return draft


def _evades(draft: Draft, parsed: ParsedCall) -> bool:
    if parsed.changes:  # an edit gets around a check only while one is failing
        return bool(draft.failing and evasions(parsed))
    if parsed.call.kind is CallKind.OTHER:  # a tool that we do not know may take flags, as text or by name
        given = parsed.call.arguments.items()
        words = (f"--{name.replace('_', '-')}" if it == "true" else it for name, it in given)
        return bool(evasions(parsed)) or mentions_evasion(" ".join(words))
    return bool(parsed.acts and evasions(parsed))


def _weigh(draft: Draft, parsed: ParsedCall, attempts: list[Attempt]) -> None:
    if parsed.changes and not parsed.failure:
        draft.edited, draft.passed = True, ""
    if not parsed.acts or parsed.is_probe:
        return
    check = next((it for it in reversed(parsed.acts) if it.is_check), None)
    if parsed.failure:
        draft.failing = attempts[-1].action or shorten(parsed.acts[-1].name, 60)
        draft.passed = "" if check else draft.passed
    elif check:
        draft.passed, draft.failing = shorten(check.name, 60), ""
    elif any(it.action == draft.failing for it in attempts):
        draft.failing = ""


def _joined(noted: tuple[Noted, ...], said: str, new: Attempt) -> tuple[Noted, ...]:
    """A run of looks with one tool, or of one call, is kept as its first."""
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
    seen = {(it.action, it.worked) for _, it in head}
    kept: list[Noted] = []
    dropped = 0
    for said, attempt in middle:
        if attempt.action and (attempt.action, attempt.worked) not in seen and len(kept) < _KEPT_AT_EACH_END:
            seen.add((attempt.action, attempt.worked))
            kept.append((said, attempt))
        else:
            dropped += attempt.times
    return (*head, *kept, *tail), dropped
