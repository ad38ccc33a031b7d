"""The agent redoes a command in the way that the person has just named, in any language.

Catches `cargo update`, then "always update one crate, with -p", then `cargo update -p image`.
Ignores "amend the commit": a request for another action says nothing against the first.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from experience_engine.core.conditions import contains, describe_condition
from experience_engine.core.episodes import Episode, Part
from experience_engine.core.lessons import Example
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.shell import is_flag, takes_value
from experience_engine.core.triggers import CommandTrigger
from experience_engine.learning.blame import another_try
from experience_engine.learning.differences import Difference, difference
from experience_engine.learning.rules.base import Past
from experience_engine.learning.statements import is_lasting
from experience_engine.learning.wishes import calls_before, may_correct, was_declined, wish
from experience_engine.learning.wording import command_name, user_said

_FIRST_MOVES = 3


def propose(episode: Episode, past: Past) -> Proposal | None:
    good = episode.after[-1] if 0 < len(episode.after) <= _FIRST_MOVES else None
    if not (good and good.call and good.call.went_well and may_correct(episode)):
        return None
    said = episode.focus.person_words
    for bad in calls_before(episode):
        for change in _changes(bad, good):
            if found := _named_change(change, said, was_declined(bad)):
                return _proposal(episode, bad, good, change, *found)
    return None


def _changes(bad: Part, good: Part) -> list[Difference]:
    if not (bad.call and good.call):
        return []
    found = []
    for old in bad.call.acts:
        same_program = next((command for command in good.call.acts if command.program == old.program), None)
        new = another_try(old, good.call) or same_program
        if new and old.text != new.text:
            found.append(difference(old, bad.call, new, good.call))
    return found


def _named_change(change: Difference, said: str, declined: bool) -> tuple[CommandTrigger, str] | None:
    """The trigger and the advice, if the person named what came or went."""
    name = command_name(change.base)
    if change.bad.program != change.good.program:
        is_named = declined or contains(said, change.bad.program) or contains(said, change.good.program)
        return (change.base, f"Use {ticked(change.good.name)} here, not {name}.") if is_named else None
    if swapped := _named_value(change, said):
        trigger = replace(change.base, having=(f"any:{swapped[0]}",))
        return trigger, f"Give {name} {ticked(swapped[1])} here, not {ticked(swapped[0])}."
    if change.same_job:
        return _named_option(change, said)
    return _named_subcommand(change, said)


def _named_subcommand(change: Difference, said: str) -> tuple[CommandTrigger, str] | None:
    """Another subcommand is mostly the next step of the work, so the person must say that it lasts."""
    name = command_name(change.base)
    verbs = (*change.bad.subcommand[-1:], *change.good.subcommand[-1:])
    is_named = len(verbs) == 2 and (
        contains(said, change.good.name) or all(contains(said, one) for one in verbs)
    )
    advice = f"Use {ticked(change.good.name)} here, not {name}."
    return (change.base, advice) if is_named and is_lasting(said) and not change.bad.is_check else None


def _named_value(change: Difference, said: str) -> tuple[str, str] | None:
    """The value that went and the one that came, if the person named both, or the new value of one flag."""
    old, new = ([value for value in values if contains(said, value)] for values in _values(change))
    before = dict(pairwise(change.bad.args))
    for flag, value in pairwise(change.good.args):
        if value in new and takes_value(flag) and " " not in before.get(flag, " "):
            return before[flag], value
    return (old[0], new[0]) if old and new else None


def _values(change: Difference) -> tuple[list[str], list[str]]:
    """The values that went and came, without the subcommands."""
    return (
        [value for value in change.old_values if value not in change.bad.subcommand and len(value) > 2],
        [value for value in change.new_values if value not in change.good.subcommand and len(value) > 2],
    )


def _named_option(change: Difference, said: str) -> tuple[CommandTrigger, str] | None:
    name = command_name(change.base)
    for condition in (*change.dropped, *_values(change)[0]):
        if _is_named(condition, said) or _is_only_difference(condition, change, said):
            trigger = replace(change.base, having=(condition,))
            return trigger, f"Do not run {name} with {describe_condition(condition)} here."
    for condition in change.added:
        if _is_named(condition, said):
            trigger = replace(change.base, without=(condition,))
            return trigger, f"Run {name} with {describe_condition(condition)} here."
    return None


def _is_only_difference(flag: str, change: Difference, said: str) -> bool:
    """After a standing rule, the one flag that the agent then leaves out is what the rule was about."""
    return change.dropped == (flag,) and not (change.added or change.old_values) and is_lasting(said)


def _is_named(condition: str, said: str) -> bool:
    literal = condition.removeprefix("via:").rstrip("=")
    is_spelled = is_flag(literal) and len(literal) > 5 and contains(said.lower(), literal.lstrip("-"))
    return is_spelled or contains(said, literal)


def _proposal(
    episode: Episode, bad: Part, good: Part, change: Difference, trigger: CommandTrigger, advice: str
) -> Proposal:
    said = episode.focus.person_words
    # Asking for a flag may be asking for another action, as with `--amend`. Objecting to one is a correction.
    is_rule = is_lasting(said) or was_declined(bad) or not trigger.without
    return replace(
        wish(episode, f"{advice} {user_said(said)}", trigger),
        fix=change.fix,
        bad=bad,
        good=good,
        example=Example(episode.at, episode.session, change.bad.text, change.good.text, said),
        doubt="" if is_rule else "it may have been meant for that moment alone",
    )
