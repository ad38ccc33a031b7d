"""A person asks for the same thing in several sessions. Whether it is a rule is for them to say.

Catches "add a test for this" said in three sessions.
Ignores "take a look at this", and sessions that only talk about the same subject.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.episodes import Episode
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import quote_person
from experience_engine.core.triggers import StepTrigger
from experience_engine.core.words import stems
from experience_engine.learning.requests import Request
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wishes import wish


def propose(episode: Episode, past: Past) -> Proposal | None:
    groups = [] if episode.after else past.requests.sharing_a_phrase(episode)
    requests = max(groups, key=len, default=[])
    if not _is_repeated(requests) or episode.id not in {request.episode.id for request in requests}:
        return None
    proposal = wish(episode, f'The user keeps having to ask: "{quote_person(_typical(requests))}"')
    known = _known_lesson(requests, past)
    return replace(
        proposal,
        triggers=() if known else _last_check(requests),
        episodes=tuple(request.episode for request in requests),
        quotes=tuple(request.sentence for request in requests),
        confirms=known,
        doubt="you asked for it in several sessions",
        needs_review=True,
    )


def _is_repeated(requests: list[Request]) -> bool:
    """Two sessions are enough if they say much the same. Otherwise it takes three."""
    if len(requests) != 2:
        return len(requests) > 2
    one, other = (stems(request.sentence) for request in requests)
    return 2 * len(one & other) >= len(one | other)


def _typical(requests: list[Request]) -> str:
    """The sentence with the largest share of words that the others have too."""
    counts = Counter(word for request in requests for word in stems(request.sentence))

    def typicality(sentence: str) -> float:
        words = stems(sentence)
        return sum(counts[word] - 1 for word in words) / (len(words) + 2)

    return max((request.sentence for request in requests), key=typicality)


def _known_lesson(requests: list[Request], past: Past) -> str:
    """The wish that already cites most of these messages."""
    said = {(request.episode.session, request.episode.at) for request in requests}
    shared = {
        lesson.id: len(said.intersection((source.session, source.at) for source in lesson.sources))
        for lesson in past.lessons.wishes(requests[0].episode.project, live_only=False)
    }
    best = max(shared, key=shared.__getitem__, default="")
    return best if best and shared[best] > 1 else ""


def _last_check(requests: list[Request]) -> tuple[StepTrigger, ...]:
    """A request that mostly follows edits is about something left undone at the end of a turn."""
    edited = [{glob for path in one.episode.edited for glob in code.kindred(path)} for one in requests]
    counts = Counter(glob for globs in edited for glob in sorted(globs))
    usual = tuple(glob for glob, count in counts.items() if 2 * count > len(requests))
    return (StepTrigger(after_edit=usual),) if usual else ()
