"""Checks that are only needed for a model's words: it has read strangers' text, and it can make things up."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from experience_engine.advice.cautions import cautions
from experience_engine.advice.preview import Preview
from experience_engine.core.triggers import StepTrigger, Trigger
from experience_engine.exchange.screening import fault_in as fault_in_trigger
from experience_engine.exchange.screening import objection
from experience_engine.reflection.requests import Request

_TICKED = re.compile(r"`([^`]+)`")
_FLAG_OR_PATH = re.compile(r"(?<![\w-])--[a-z][\w-]+|[\w.~-]*/[\w./-]*\w\.\w+|\./[\w./-]*\w")
_UNTRIED = Preview(fired=0, occasions=0, occasions_are="", sessions=0, calls=0, samples=())


def fault_in(advice: str, triggers: Sequence[Trigger], vouched: str | None, foreign: str = "") -> str:
    """Says what is wrong with a model's advice and triggers. Empty if nothing is.

    `vouched` is what people typed and agents ran, and `foreign` is tool output. With no `vouched`, commands
    are not checked.
    """
    if reason := objection(advice):
        return f"it {reason}"
    if reason := next(filter(None, map(fault_in_trigger, triggers)), ""):
        return f"it {reason}"
    if vouched is not None and (reason := _unvouched(advice, triggers, vouched, foreign)):
        return reason
    return " ".join(cautions(triggers, _UNTRIED))


def _unvouched(advice: str, triggers: Sequence[Trigger], vouched: str, foreign: str) -> str:
    for name in _commands_and_paths(advice):
        if name in foreign and not _is_vouched(name, vouched):
            return f"`{name}` comes only from tool output, so leave it out"
    for trigger in triggers:
        if isinstance(trigger, StepTrigger) and not _is_vouched(trigger.needs, vouched):
            return f"nobody has typed or run `{trigger.needs}` here"
    return ""


def vouched_in(request: Request) -> str:
    texts = list(request.commands)
    for lesson in request.lessons.values():
        texts += [lesson.advice, *(trigger.describe() for trigger in lesson.triggers)]
    for shown in request.excerpts.shown.values():
        call = shown.part.call
        texts.append(shown.part.person_words)
        if call and not shown.part.dictated:
            texts += [call.call.command, *call.paths, *(f"{one.old} {one.new}" for one in call.changes)]
    return "\n".join(texts)


def foreign_in(request: Request) -> str:
    return "\n".join(one.part.call.call.output for one in request.excerpts.shown.values() if one.part.call)


def _commands_and_paths(advice: str) -> Iterator[str]:
    yield from (span for span in _TICKED.findall(advice) if " " in span)
    yield from _FLAG_OR_PATH.findall(advice)


def _is_vouched(line: str, vouched: str) -> bool:
    return all(word in vouched for word in line.split() if word != "&&")
