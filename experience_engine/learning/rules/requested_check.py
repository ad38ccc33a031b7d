"""In more than one session, a person has had to ask for a check that the agent then ran.

Catches "lint is failing", answered by `mise run lint`, in two sessions.
Ignores a check that the person never mentioned.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from experience_engine.core import code
from experience_engine.core.episodes import Episode, Part
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import STEPS, StepTrigger
from experience_engine.learning.plain_steps import PROSE, check_named
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wishes import wish

SESSIONS = 2
_LONGEST_REQUEST = 160


def propose(episode: Episode, past: Past) -> Proposal | None:
    check = _asked_check(episode)
    if not check or _check_in(episode, episode.after[:-1]):
        return None
    for lesson in past.lessons.under([STEPS], episode.project):
        if any(isinstance(step, StepTrigger) and step.needs == check for step in lesson.triggers):
            return replace(wish(episode, lesson.advice), confirms=lesson.id, doubt="you asked for it again")
    earlier = [other for other in past.requests.earlier(episode) if _asked_check(other) == check]
    episodes = (*earlier, episode)
    if len({one.session for one in episodes}) < SESSIONS:
        return None
    edited = _usually_edited(episodes)
    step = StepTrigger(edited, needs=check, unless=() if edited else PROSE)
    return replace(
        wish(episode, f"Run {ticked(check)} before you finish, and fix what it finds.", step),
        episodes=episodes,
        quotes=tuple(one.focus.person_words for one in episodes),
        doubt="you asked for it in several sessions",
        needs_review=True,
    )


def _usually_edited(episodes: tuple[Episode, ...]) -> tuple[str, ...]:
    globs = Counter(glob for episode in episodes for path in episode.edited for glob in code.kindred(path))
    return tuple(glob for glob, _ in globs.most_common(3) if glob not in PROSE)


def _asked_check(episode: Episode) -> str:
    return _check_in(episode, episode.after) if len(episode.focus.person_words) <= _LONGEST_REQUEST else ""


def _check_in(episode: Episode, parts: tuple[Part, ...]) -> str:
    """The check that the message names, if the agent ran it before it changed anything."""
    for call in (part.call for part in parts if part.call):
        if call.changes:
            break
        checks = [command.invocation for command in call.acts if command.is_check]
        if checks and (check := check_named(episode.focus.person_words, checks)):
            return check
    return ""
