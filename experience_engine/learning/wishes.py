"""Reads a message's episode for the rules: what the person said, and what the agent did around it."""

from __future__ import annotations

import re

from experience_engine.core.episodes import Episode, Part
from experience_engine.core.events import Outcome
from experience_engine.core.lessons import Claim
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.quoting import sentences
from experience_engine.core.triggers import Trigger
from experience_engine.learning.statements import is_one_off, rule_sentences

_LONGEST_CORRECTION = 400
_SHORTEST_CORRECTION = 12
_MOST_LINES = 3
_AGREES = re.compile(r"(?i)\W*(?:ok|okay|alright|yes|yeah|yep|great|good|nice|thanks|perfect)\b(?!\W+but\b)")
_REQUEST = re.compile(
    r"(?i)\W*(?:(?:ok|okay|and|also|now|so|hm+|actually|yes|yeah|great|please)\W+)*"
    r"(?:(?:can|could|should|shall|do|would) (?:we|you)\b(?! (?:not|stop|never|always)\b)|"
    r"let'?s\b|i(?:'d| would| want| think)\b|maybe\b)"
)


def wish(episode: Episode, advice: str, *triggers: Trigger, quote: str = "") -> Proposal:
    """Builds a rule's proposal from a person's message, or from the part of it in `quote`."""
    return Proposal(
        proposer=Proposer.RULE,
        claim=Claim.WISH,
        scope=Scope(project=episode.project),
        advice=advice,
        triggers=triggers,
        episodes=(episode,),
        quotes=(quote or episode.focus.person_words,),
    )


def may_correct(episode: Episode) -> bool:
    """Whether the message states something. A question or a request leads to rework too, but is no rule."""
    text = episode.focus.person_words
    if len(text) > _LONGEST_CORRECTION or is_one_off(text):
        return False
    if _AGREES.match(text) or _REQUEST.match(text) or text.count("\n") > _MOST_LINES:
        return False
    stated = [one for one in sentences(text) if one[-1] not in "?？" and not _REQUEST.match(one)]
    stated += rule_sentences(text)
    return len("".join(stated).encode(errors="replace")) >= _SHORTEST_CORRECTION


def calls_before(episode: Episode) -> list[Part]:
    """The calls that the person may be answering, the latest first. One that failed needed no objection."""
    return [part for part in reversed(episode.before) if part.call and not part.call.failure]


def was_declined(part: Part) -> bool:
    return bool(part.call and part.call.call.outcome is Outcome.DECLINED)
