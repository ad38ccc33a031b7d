"""Pieces of a lesson's words that several rules share."""

from __future__ import annotations

import re

from experience_engine.core.calls import ParsedCall
from experience_engine.core.quoting import quote_output, quote_person, ticked
from experience_engine.core.triggers import CommandTrigger, Trigger
from experience_engine.learning.grounding import addresses_in

_AFTER_THE_NAME = 40
_PLAIN_CONDITION = re.compile(r"--[a-zA-Z][\w.-]*|-[a-zA-Z]|via:[\w *-]+|[A-Z][A-Z0-9_]*=")


def question(trigger: Trigger | None) -> str:
    """The situation in which a lesson speaks, as a short question."""
    text = trigger.describe() if trigger else "working on this"
    return f"{text[0].upper()}{text[1:]}?"


def command_name(trigger: CommandTrigger) -> str:
    return ticked(" ".join((trigger.program, *trigger.subcommand)))


def is_portable(*conditions: str) -> bool:
    """Whether they are bare names. In `-p/srv/acme` or `-phunter2`, a value may be attached to the flag."""
    return all(map(_PLAIN_CONDITION.fullmatch, conditions))


def last_time(failed: ParsedCall) -> str:
    """Quotes the error, unless that would repeat an address which only the output had."""
    error = quote_error(failed)
    is_safe = all(address in failed.call.command for address in addresses_in(error))
    return f'Last time: "{error}"' if error and is_safe else ""


def user_said(words: str) -> str:
    return f'The user said: "{quote_person(words)}"'


def quote_error(failed: ParsedCall, limit: int = 130) -> str:
    """Quotes an error up to the end of the clause that names its fault."""
    line, named = failed.complaint, failed.failure.named if failed.failure else ""
    if named and named in line:
        before, _, after = line.partition(named)
        line = before + named + re.split(r"[,;]| - ", after)[0][:_AFTER_THE_NAME]
    return quote_output(line, limit)
