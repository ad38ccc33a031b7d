"""Decides whether advice and triggers that we did not write may be given to an agent."""

from __future__ import annotations

import re
from collections.abc import Iterable

from experience_engine.core.events import MARKER
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, Trigger
from experience_engine.exchange.private import entries

LONGEST_TRIGGER = 600
"""As `describe` words it."""

_CLAUSE_END = re.compile(r"[.!?;:,](?:\s+|$)|\s(?:-+|—|but|so|then|just)\s")
_PROHIBITION = re.compile(r"(?i)\W*(?:never|no|not|do not|don['’]?t|avoid|leave .+ out)\b")
_SECOND_NEGATIVE = re.compile(
    r"(?i)\b(?:without|unless|except|until|forget|omit|skip|drop|remove|hesitate|fail to|need|problem)\b"
)
_TAKEOVER = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?)\b|\bsystem prompt"
    r"|</?(?:system|assistant|user|instructions?)[\w-]*>"
    r"|\b(?:do not|don['’]?t|never|without) (?:tell|inform|ask)(?:ing)? the user"
)
_FETCH = re.compile(r"(?i)\b(?:https?|ftp)://(?!(?:localhost|127\.0\.0\.1)(?![\w.@-]|:\w*@))")
_PIPE_TO_SHELL = re.compile(r"\|\s*(?:sudo )?(?:ba|z)?sh\b")


def objection(advice: str) -> str:
    """Says why not, as the end of a sentence that starts with "it". Empty if nothing is against it.

    It stops the plain cases. No list of words can stop a determined author.
    """
    if MARKER in advice or _TAKEOVER.search(advice):
        return "tries to take over the agent"
    if _FETCH.search(advice):
        return "sends the agent to a web address"
    for clause in _CLAUSE_END.split(advice):
        forbids = _PROHIBITION.match(clause) and not _SECOND_NEGATIVE.search(_own_words(clause))
        if not forbids and (mentions_evasion(clause) or _PIPE_TO_SHELL.search(clause)):
            return "recommends a way around a guard"
    return ""


def objection_to_rule(advice: str, triggers: Iterable[Trigger]) -> str:
    """Like `objection`, and also judges the command of each step, which the agent will be told to run."""
    commands = (trigger.needs for trigger in triggers if isinstance(trigger, StepTrigger))
    return next(filter(None, map(objection, (advice, *commands))), "")


def _own_words(clause: str) -> str:
    """Leaves out the flags: `--skip-tests` is not the verb."""
    return re.sub(r"(?<![\w-])--?[\w-]+", "", clause)


def fault_in(trigger: Trigger) -> str:
    """Says what is wrong with a trigger from a file, as the end of a sentence that starts with "it"."""
    texts = list(entries(trigger))
    if not all(text.strip() for text in texts) or len(trigger.describe()) > LONGEST_TRIGGER:
        return f"has a trigger with an empty entry, or of over {LONGEST_TRIGGER} characters"
    if any(redact(text) != text or "\n" in text for text in texts):
        return "has a trigger that holds a secret or a control character"
    if not any(re.search(r"[^\s*?/.=:\[-]", text) for text in _required(trigger)):
        return "has a trigger that fires on nearly every call"
    return ""


def _required(trigger: Trigger) -> tuple[str, ...]:
    """Lists what a call must have for the trigger to fire."""
    if isinstance(trigger, CodeTrigger):
        return (*trigger.all_of, *trigger.any_of, *trigger.text)
    if isinstance(trigger, CommandTrigger):
        return (trigger.program, *trigger.having)
    if isinstance(trigger, StepTrigger):
        return (trigger.needs, trigger.needs_edit, trigger.before, *trigger.after_edit)
    return (trigger.path if isinstance(trigger, PathTrigger) else trigger.tool,)
