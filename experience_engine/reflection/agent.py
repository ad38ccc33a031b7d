"""A lesson that the user's own agent proposes during a session, when the user has corrected it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from experience_engine.core.episodes import Episode
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import DAY
from experience_engine.core.lessons import Lesson
from experience_engine.core.proposals import Proposal, Proposer, Result
from experience_engine.core.triggers import Trigger
from experience_engine.learning import notes
from experience_engine.learning.grounding import sources_of
from experience_engine.reflection import permissions, vetting
from experience_engine.reflection.reflector import Reflector

_SHORTEST_QUOTE = 8
"""A word or two can be found in somebody's message whatever the rule is."""


def propose_wish(
    reflector: Reflector, project: str, advice: str, quote: str, triggers: Sequence[Trigger], now: float
) -> Result:
    """It is active only if the person has lately typed `quote`. Raises if it cannot be kept at all."""
    commands = reflector.history.commands(project)
    proposal = notes.note(advice, project, known_commands=commands, proposer=Proposer.AGENT)
    said = message_with(reflector, project, quote, now)
    # What waits for review is read by the person, who can vouch for a command that nobody has run yet.
    vouched = " ".join((*commands, *_typed_in(said))) if said else None
    if fault := vetting.fault_in(proposal.advice, triggers, vouched):
        raise _not_kept(fault)
    proposal = replace(
        proposal,
        triggers=tuple(triggers) or proposal.triggers,
        quotes=(quote,),
        episodes=(said,) if said else (),
        replaces=tuple(draft.id for draft in _drafts_of(reflector, said, quote)),
    )
    result = reflector.learner.propose(proposal, now)
    if result.lesson is None:
        raise _not_kept(result.decision.reason)
    return result


def message_with(reflector: Reflector, project: str, quote: str, now: float) -> Episode | None:
    """The latest of the last day's messages in which a person typed these words."""
    if len(quote.strip()) < _SHORTEST_QUOTE:
        return None
    claimed: Proposal = replace(notes.note("quoted", project), quotes=(quote,))
    recent = (one for one in reversed(reflector.episodes.of_project(project)) if now - one.at < DAY)
    messages = (one for one in recent if one.focus.person_words)
    return next((one for one in messages if sources_of(replace(claimed, episodes=(one,)))), None)


def _typed_in(episode: Episode) -> list[str]:
    calls = (part.call.call.command for part in episode.parts if part.call and not part.dictated)
    return [episode.focus.person_words, *calls]


def _drafts_of(reflector: Reflector, said: Episode | None, quote: str) -> list[Lesson]:
    """What the rules made of the same words. One correction makes one lesson."""
    draft = reflector.lessons.get(said.lesson) if said else None
    if said is None or draft is None or not permissions.is_draft(draft, said.project):
        return []
    quoted = (source.words.lower().strip(". ") for source in draft.sources)
    ours = quote.lower().strip(". ")
    return [draft] if any(ours in words or words in ours for words in quoted) else []


def _not_kept(reason: str) -> ExperienceError:
    return ExperienceError(f"Not kept: {reason.rstrip('.')}. The user can add it with `experience remember`.")
