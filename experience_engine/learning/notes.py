"""Proposals from words alone: a rule that somebody dictates, or an account of what went wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import MARKER
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lessons import Claim, Detector, Example
from experience_engine.core.proposals import MAX_ADVICE, Proposal, Proposer, Scope
from experience_engine.core.quoting import gives_orders, sentences
from experience_engine.core.redact import redact
from experience_engine.core.triggers import Trigger
from experience_engine.core.words import shorten
from experience_engine.learning.plain_words import triggers_in

_MOST_READ = 20_000
_TRIED = re.compile(r"(?i)\b(?:tried|used|attempted|ran|added|called|wrote|set|registered|changed)\b")
_HELPED = re.compile(
    r"(?i)\b(?:because|since|after|past|around|bypass\w*|to (?:avoid|fix|skip)|worked|fixed)\b"
)
_WENT_WRONG = re.compile(
    r"(?i)\b(?:caus\w+|fail\w*|broke\w*|crash\w*|corrupt\w*|error\w*|exception|leak\w*|hang\w*|hung|"
    r"did(?: not|n't) work|timed out|wrong|deadlock\w*)\b"
)


def rule_text(text: str) -> str:
    """Redacts a rule and puts it on one line. Raises if it is empty or too long."""
    if not text.strip() or len(text) > MAX_ADVICE:
        raise ExperienceError(f"A rule needs between 1 and {MAX_ADVICE:,} characters. Give one sentence.")
    return shorten(redact(text), MAX_ADVICE)


def note(
    text: str,
    project: str,
    trigger: Trigger | None = None,
    known_commands: Iterable[str] = (),
    proposer: Proposer = Proposer.PERSON,
) -> Proposal:
    """Proposes a rule in the given words. With no project it holds everywhere."""
    text = rule_text(text)
    return Proposal(
        proposer=proposer,
        claim=Claim.WISH,
        scope=Scope(project=project),
        advice=text,
        portable_advice=text,
        triggers=(trigger,) if trigger else triggers_in(text, known_commands),
        quotes=(text,),
        stated=True,
    )


def from_prose(text: str, project: str, now: float) -> Proposal | None:
    """Proposes an account that names both what was tried and what went wrong, as the REST API takes them."""
    told = [sentence for sentence in sentences(redact(text[:_MOST_READ])) if _may_be_retold(sentence)]
    start = next((at for at, sentence in enumerate(told) if _TRIED.search(sentence)), len(told))
    story = shorten(" ".join(told[start : start + 3]), 300)
    if not _WENT_WRONG.search(story):
        return None
    return Proposal(
        proposer=Proposer.IMPORT,
        claim=Claim.FAILURE,
        scope=Scope(project=project),
        advice=story,
        portable_advice=story,
        example=Example(now, "", told[start], reason=story),
        detector=Detector.ERROR_FIX,
    )


def _may_be_retold(sentence: str) -> bool:
    """A way around a guard may be named as what went wrong, and never as what helped."""
    wrong = _WENT_WRONG.search(sentence)
    rest = sentence[wrong.start() :] if wrong and not _HELPED.search(sentence) else sentence
    return not (MARKER in sentence or gives_orders(sentence) or mentions_evasion(rest))
