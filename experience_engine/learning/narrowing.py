"""Adds an exception to a trigger that fired on a call that went well."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.lessons import Example
from experience_engine.core.shell import Command
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.learning.differences import conditions_of, targets_of


def narrowed(
    trigger: Trigger, innocent: ParsedCall, examples: Sequence[Example], limit: int
) -> Trigger | None:
    """Returns None when nothing tells the call from the known mistakes, or it has `limit` exceptions."""
    if len(trigger.unless) >= limit:
        return None
    if isinstance(trigger, CommandTrigger):
        exceptions = _only_in_command(trigger, innocent, examples)
    elif isinstance(trigger, CodeTrigger):
        exceptions = _only_in_code(trigger, innocent, examples)
    else:
        return None
    narrower = replace(trigger, unless=(*trigger.unless, *exceptions[:1]))
    return None if narrower.fires_on(innocent) else narrower


def _only_in_command(trigger: CommandTrigger, innocent: ParsedCall, examples: Sequence[Example]) -> list[str]:
    bad = [command for example in examples for command in example_call(example.bad).commands]
    known = {feature for command in bad for feature in _features(command)}
    return [one for command in trigger.matches(innocent) for one in _features(command) if one not in known]


def _features(command: Command) -> list[str]:
    """What may set one use of a command apart, the likeliest first."""
    targets = [target for target in targets_of(command) if " " not in target]
    return [*command.subcommand, *conditions_of(command), *targets]


def _only_in_code(trigger: CodeTrigger, innocent: ParsedCall, examples: Sequence[Example]) -> list[str]:
    known = {name for example in examples for name in code.NAME.findall(example.bad)}
    names = {name for line in trigger.matches(innocent) for name in code.NAME.findall(line)} - known
    # A type says more about the kind of case than a variable does.
    return sorted(names, key=lambda name: (not name[0].isupper(), -len(name), name))
