"""Decides whether advice that we did not write may be given to an agent."""

from __future__ import annotations

import re

from experience_engine.core.events import MARKER
from experience_engine.core.guards import mentions_evasion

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
    """Why not, as the end of a sentence that starts with "it". Empty if nothing is against it.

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


def _own_words(clause: str) -> str:
    """`--skip-tests` is a flag, and not the verb."""
    return re.sub(r"(?<![\w-])--?[\w-]+", "", clause)
