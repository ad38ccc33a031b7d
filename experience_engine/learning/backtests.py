"""The verifier's third check: what a trigger would have done on the project's past calls."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass

from experience_engine.core.conditions import contains
from experience_engine.core.history import History, Trace
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger

_FEW_USES = 5
"""Fewer uses of a program than this say nothing about what is usual."""
_MOST_OF_ALL_CALLS = 0.2
_FEW_CALLS = 100


@dataclass(frozen=True, slots=True)
class Trial:
    """How a trigger that predicts a failure fares on the past."""

    trigger: Trigger
    caught: int
    """Past failures, with the same error, that it would have foreseen."""
    false_alarms: int


def trial(
    trigger: Trigger,
    history: History,
    project: str,
    error: str,
    since: float = 0.0,
    blamed: Set[tuple[str, str]] = frozenset(),
) -> Trial:
    """Tries a trigger. Successes that only failures followed, in two sessions, no longer count.

    Nor do the edits that are `blamed`, each named by its session's hash and its file.
    """
    found = history.backtest(trigger, project, since)
    successes = [trace for trace in found.went_well if (trace.session, trace.where) not in blamed]
    failures = [trace for trace in found.failed if trace.error == error or not error]
    last_success = max((trace.at for trace in successes), default=0.0)
    has_changed = len({trace.session for trace in failures if trace.at > last_success}) > 1
    return Trial(trigger, len(failures), 0 if has_changed else len(successes))


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Those with no false alarm, the one that foresees most first. Equals keep their order."""
    return sorted((one for one in trials if not one.false_alarms), key=lambda one: -one.caught)


def too_wide(trigger: Trigger, words: str, history: History, project: str) -> str:
    """Says why a wish's trigger reaches beyond the person's words. Empty if it does not.

    Calls from before a wish do not refute it, but they show what else its trigger would interrupt.
    """
    if isinstance(trigger, CommandTrigger) and trigger.program:
        return _covers_most_uses(trigger, words, history, project)
    if not isinstance(trigger, CodeTrigger | PathTrigger | CommandTrigger):
        return ""
    recent = history.recent(project, _FEW_CALLS)
    fired = sum(trigger.fires_on(trace.parsed()) for trace in recent)
    if len(recent) == _FEW_CALLS and fired > _MOST_OF_ALL_CALLS * len(recent):
        return f"it would have fired on {fired} of the last {len(recent)} calls"
    return ""


def _covers_most_uses(trigger: CommandTrigger, words: str, history: History, project: str) -> str:
    if trigger.unless_asked or _is_spelled_out(trigger, words):
        return ""
    every_use = CommandTrigger(trigger.program, trigger.subcommand)
    uses: Sequence[Trace] = history.backtest(every_use, project).went_well
    fired = sum(trigger.fires_on(trace.parsed()) for trace in uses)
    if len(uses) >= _FEW_USES and 2 * fired > len(uses):
        return f"it would have fired on {fired} of the last {len(uses)} times of {every_use.describe()}"
    return ""


def _is_spelled_out(trigger: CommandTrigger, words: str) -> bool:
    """Whether the person named the command, or what it has or lacks, so that the width is their own."""
    said = words.lower()
    conditions = (*trigger.having, *trigger.without)
    if not conditions:
        return contains(said, " ".join((trigger.program, *trigger.subcommand))) or (
            trigger.program != "git" and contains(said, trigger.program)
        )
    names = (condition.lower().rpartition(":")[2].strip("-=*") for condition in conditions)
    return any(name[:6] in said for name in names if name)
