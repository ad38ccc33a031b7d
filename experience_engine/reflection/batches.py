"""Chooses the episodes of one request, and how fully they are shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from experience_engine.core.episodes import Episode, EpisodeKind
from experience_engine.core.failures import Cause
from experience_engine.reflection.excerpts import BRIEF, FULL, Excerpts, write_excerpts

MOST_CHARACTERS = 26_000
"""Of excerpts in one request. With the instructions and the lessons that is about 14,000 tokens."""
_ROUTINE = (Cause.CHECK, Cause.TRANSIENT, Cause.MISSING_PATH, Cause.TOO_LARGE, Cause.SILENT)
_MOST_ALIKE = 2
_MOST_IN_FULL = 120


@dataclass(frozen=True, slots=True)
class Batch:
    episodes: tuple[Episode, ...]
    """All that it deals with, including the routine ones that are not shown."""
    excerpts: Excerpts


def next_batch(waiting: Sequence[Episode]) -> Batch:
    """Shows everything in full if that fits. Otherwise: the oldest, briefly and without the routine."""
    if len(waiting) <= _MOST_IN_FULL:
        excerpts = write_excerpts(waiting, FULL)
        if len(excerpts.text) <= MOST_CHARACTERS:
            return Batch(tuple(waiting), excerpts)
    taken: list[Episode] = []
    shown: list[Episode] = []
    size, errors = 0, Counter[str]()
    for episode in waiting:
        failure = episode.focus.call.failure if episode.focus.call else None
        errors.update([failure.signature] if failure else [])
        if not (failure and errors[failure.signature] > _MOST_ALIKE) and (added := brief_size(episode)):
            size += added
            if shown and size > MOST_CHARACTERS:
                break
            shown.append(episode)
        taken.append(episode)
    return Batch(tuple(taken), write_excerpts(shown, BRIEF))


def brief_size(episode: Episode) -> int:
    """How many characters it adds to a brief batch, at most."""
    return 0 if is_routine(episode) else len(write_excerpts([episode], BRIEF).text)


def is_routine(episode: Episode) -> bool:
    """Whether it is an everyday failure, such as a red test, which seldom teaches anything."""
    failure = episode.focus.call.failure if episode.focus.call else None
    if failure is None:
        return False
    return failure.cause in _ROUTINE or (episode.kind is EpisodeKind.FAILURE and not episode.after)


def in_time_order(episodes: Iterable[Episode]) -> list[Episode]:
    """Ids hash session ids, so they break no tie: the same history must give the same request."""
    return sorted(episodes, key=lambda episode: (episode.at, episode.kind))
