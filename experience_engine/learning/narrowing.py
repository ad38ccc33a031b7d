"""Adds an exception to a trigger that fired on a call that went well."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.lessons import Example
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.learning.command_triggers import marks


def narrowed(
    trigger: Trigger, innocent: ParsedCall, examples: Sequence[Example], limit: int
) -> Trigger | None:
    """None when nothing tells the call from the known mistakes, or there are `limit` exceptions already."""
    if len(trigger.unless) >= limit:
        return None
    narrower: Trigger
    if isinstance(trigger, CommandTrigger):
        guilty = {
            mark for it in examples for command in example_call(it.bad).commands for mark in marks(command)
        }
        telling = sorted({mark for command in trigger.matches(innocent) for mark in marks(command)} - guilty)
        narrower = replace(trigger, unless=(*trigger.unless, *telling[:1]))
    elif isinstance(trigger, CodeTrigger):
        guilty = {name for it in examples for name in code.NAME.findall(it.bad)}
        names = {name for line in trigger.matches(innocent) for name in code.NAME.findall(line)} - guilty
        # A type says more about the kind of case than a variable does.
        telling = sorted(names, key=lambda name: (not name[0].isupper(), -len(name), name))
        narrower = replace(trigger, unless=(*trigger.unless, *telling[:1]))
    else:
        return None
    return None if narrower.fires_on(innocent) else narrower
